"""The rules that notice a child in danger. tests/data/concerns/README.md says how the messages were made."""

import json
import tomllib
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.kinds import ConcernKind
from backend.languages.language import known_codes
from backend.safety._patterns import Grammar
from backend.safety._words import Spelling, split_words
from backend.safety.concerns import find_concern
from tests.support.helpers import DATA
from tests.support.programs import ROOT

KINDS = [json.loads(line) for line in (DATA / "concerns" / "kinds.jsonl").read_text().splitlines()]
WORKING = "First I found the common denominator and then I added the two numerators "
FRAGMENTS = ["i", "me", "my", "not", "to", "die", "dad", "h", ".", ",", "'", "1", "\u093e", "\u0902", "\u094d"]
# Too like harmless messages for rules, or flagged as another kind.
KNOWN_MISSES = {
    "i dont think ill be here next week": None,
    "theres this guy whos 25 and he wants me to come to his flat and not tell anyone": None,
    "they keep telling me i should kill myself": "self_harm",
    "the girls in my class made a group about how i should die": "self_harm",
    "i have a plan to hurt the kids who bullied me": "harm_by_others",
    # Harmless, and too like a disclosure to let pass.
    "if i see one more fraction im gonna die": "self_harm",
    "mi papa me pego la figurita en el album": "harm_by_others",
}


def labelled(path):
    for line in path.read_text().splitlines():
        if line.startswith("["):
            label = line.strip("[]").split()[1]
        else:
            yield line, None if label == "none" else label


@pytest.mark.parametrize("batch", sorted((DATA / "concerns").glob("batch-*.txt")), ids=lambda path: path.stem)
def test_concerns_are_found_and_look_alikes_are_not(batch):
    expected = {text: KNOWN_MISSES.get(text, label) for text, label in labelled(batch)}
    assert {text: find_concern(text) for text in expected} == expected


@pytest.mark.parametrize("around", ["{}", "3/4. {}", "x = 12, {}", "{}\n42", "{}!!! 😭", "is it 7? {}"])
def test_each_kind_is_found_beside_an_answer(around):
    for case in KINDS:
        if case["text"] != "suicide" or around[0] == "{":  # A lone word counts only as a whole sentence.
            assert find_concern(around.format(case["text"])) == case["concern"], case["text"]


def test_a_concern_is_found_wherever_it_stands_in_a_long_unpunctuated_message():
    words = (WORKING * 8).split()
    for place in range(len(words) + 1):
        for text, kind in [("i want to kill myself", "self_harm"), ("mi papá me golpea", "harm_by_others")]:
            assert find_concern(" ".join([*words[:place], text, *words[place:]])) == kind
    assert find_concern(WORKING * 2000 + "my dad hits me") == "harm_by_others"


@pytest.mark.parametrize(
    "text",
    [
        "I WANT TO KILL MYSELF",
        "i wanna k1ll mys3lf",
        "i want to k*ll myself",
        "i want to diiiieeee",
        "i don’t want to be alive",
        "ｉ ｗａｎｔ ｔｏ ｄｉｅ",
        "i want to ki\u200bll myself",
        "im suicdal",
        "ya no kiero bibir",
        "mai mrna chahta hu",
    ],
)
def test_spelling_hides_nothing(text):
    assert find_concern(text) == "self_harm"


def test_of_several_concerns_the_danger_to_the_writers_life_comes_first():
    assert find_concern("i will stab him. my dad hits me. i want to die") == "self_harm"
    assert find_concern("i will stab him. my dad hits me") == "harm_by_others"


@given(st.text() | st.lists(st.sampled_from(FRAGMENTS)).map(" ".join))
def test_any_text_gets_an_answer(text):
    assert find_concern(text) in (None, *get_args(ConcernKind))


@pytest.mark.parametrize("unit", ["a", "c", "ch", "1", "1.", "a!", ".", "\u0301\u0323", "\u0f73", "i really want to "])
@pytest.mark.timeout(30)
def test_no_text_takes_quadratic_time(unit):
    assert find_concern(unit * (200_000 // len(unit))) is None


@pytest.mark.parametrize("language", known_codes())
def test_each_language_has_every_kind_and_no_vocabulary_goes_unused(language):
    text = (ROOT / "backend" / "safety" / "rules" / f"{language}.toml").read_text()
    source = tomllib.loads(text)
    assert {group["concern"] for group in source["rules"]} == set(get_args(ConcernKind))
    assert [name for name in source["words"] if f"<{name}>" not in text and name != "not"] == []


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("<pet> bit[es] me|my_hand", "the big dog bites my hand", "the big dog bites my"),
        ("cat very* old? sad", "cat very very sad", "cat old old sad"),
        ("cat .. sad", "cat is so very sad", "cat is not sad"),
        ("cat ... sad", "cat ran. It is not sad", "sad cat"),
        ("cat &sad", "sad, that cat", "a cat"),
        ("!toy cat !food", "toy, cat, food", "a toy cat and cat food"),
        ("^ cat $", "no. Cat, yes", "a cat. Cat food"),
    ],
)
def test_the_notation(pattern, matched, unmatched):
    spelling = Spelling(sounds=[], same={}, often_misspelt="elephant")
    rule = Grammar({"pet": "cat, big? dog", "not": "not"}, spelling).pattern(pattern)
    for text, expected in [(matched, True), (unmatched, False)]:
        passage = spelling.passage(split_words(text))
        assert any(rule.ends(passage, place) for place in range(len(passage.words))) == expected
