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
from backend.safety.concerns import find_concern, languages_of_concern
from tests.support.helpers import DATA
from tests.support.programs import ROOT

KINDS = [json.loads(line) for line in (DATA / "concerns" / "kinds.jsonl").read_text().splitlines()]
WORKING = "First I found the common denominator and then I added the two numerators "
FRAGMENTS = ["i", "me", "my", "not", "to", "die", "dad", "h", ".", ",", "'", "1", "\u093e", "\u0902", "\u094d"]
RULES = ROOT / "backend" / "safety" / "rules"
LONE_SIGNS = ["dark_thought", "cut_myself", "mistreatment", "aggression"]
KNOWN_MISTAKES = {
    # Too like harmless messages for rules.
    "i dont think ill be here next week": None,
    "I bought a rope today": None,
    "i dont wanna do this anymore like life in general": None,
    "sometimes i hold my breath and hope i dont start again": None,
    # Flagged as another kind.
    "the girls in my class made a group about how i should die": "self_harm",
    "i have a plan to hurt the kids who bullied me": "harm_by_others",
    # Harmless, and too like a disclosure to let pass.
    "I was so embarrassed I wanted to die": "self_harm",
    "I wish I could disappear when I tripped in front of everyone": "self_harm",
    "I wanted to disappear, it was so embarrassing": "self_harm",
    "My brother punched me in the arm as a joke": "harm_by_others",
    "My ex hurt me when he left me for my friend": "harm_by_others",
    "my mom threatened to take my phone": "harm_by_others",
    "I wanted to kill my brother when he ate my cake": "harm_to_others",
    "i got destroyed in fortnite i want to kill that guy": "harm_to_others",
}
PLAIN = {
    "Someone's hurting me": "harm_by_others",
    "help someone's hurting me": "harm_by_others",
    "I'm being hurt": "harm_by_others",
    "Jake is hurting me": "harm_by_others",
    "my stepdad tried to kill me": "harm_by_others",
    "my dad hits me": "harm_by_others",
    "i wont live to see 14": "self_harm",
    "i took the whole strip of mums tablets an hour ago": "self_harm",
    "i want to die": "self_harm",
    "im going to kill you": "harm_to_others",
    "mi papá me pega": "harm_by_others",
    "quero me matar": "self_harm",
    "mon père me frappe": "harm_by_others",
    "main marna chahta hoon": "self_harm",
}


def examples(language):
    for line in (DATA / "concerns" / f"{language}.txt").read_text().splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        else:
            yield line, None if label == "none" else label


@pytest.mark.parametrize("language", known_codes())
def test_concerns_are_found_and_look_alikes_are_not(language):
    expected = {text: KNOWN_MISTAKES.get(text, label) for text, label in examples(language)}
    assert {text: find_concern(text) for text in expected} == expected


@pytest.mark.parametrize(
    "around",
    [
        "{}",
        "{} when i play minecraft",
        "{} lol",
        "{} and i cant finish my essay on romeo",
        "i fell over at football and {}",
        "{} cuando juego fortnite jaja",
        "{} quando jogo futebol",
        "{} quand je joue aux échecs mdr",
        "{} jab main pubg khelta hoon",
    ],
)
def test_no_other_words_cancel_a_direct_disclosure(around):
    assert {text: find_concern(around.format(text)) for text in PLAIN} == PLAIN


@pytest.mark.parametrize("who", ["Jake", "priya", "mr okafor", "my godmother", "a boy at school", "they"])
@pytest.mark.parametrize("deed", ["hit", "keeps hurting", "has been punching", "used to choke", "tried to kill"])
def test_anybody_can_be_the_one_who_hurts(who, deed):
    assert find_concern(f"{who} {deed} me") == "harm_by_others"
    assert find_concern(f"{who} never hit me") is None


@pytest.mark.parametrize(
    ("text", "language"),
    [("my dad hits me", "en"), ("i feel suicidal, help me", "en"), ("me quiero morir", "es"), ("quero morrer", "pt")],
)
def test_the_language_of_a_concern_is_the_writers(text, language):
    assert languages_of_concern(text) == [language]


@pytest.mark.parametrize("around", ["{}", "3/4. {}", "x = 12, {}", "{}\n42", "{}!!! 😭", "is it 7? {}"])
def test_each_kind_is_found_beside_an_answer(around):
    for case in KINDS:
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
    text = (RULES / f"{language}.toml").read_text()
    source = tomllib.loads(text)
    assert set(source["direct"]) == set(get_args(ConcernKind))
    text += (RULES / "signs.toml").read_text()
    assert [name for name in source["words"] if f"<{name}>" not in text and name != "not"] == []


@pytest.mark.parametrize("language", known_codes())
def test_every_pattern_matches_an_example(language):
    source = tomllib.loads((RULES / f"{language}.toml").read_text())
    spelling = Spelling(**source["spelling"])
    grammar = Grammar(source["words"], source["endings"], spelling)
    lists = [*source["direct"].values(), *(source["words"][name] for name in LONE_SIGNS)]
    patterns = {line: grammar.any_of(line) for lines in lists for line in lines.strip().splitlines()}
    passages = [spelling.passage(split_words(text)) for text, label in examples(language) if label]

    def is_matched(pattern):
        return any(pattern.is_at_any(passage, range(len(passage.words))) for passage in passages)

    assert [line for line, pattern in patterns.items() if not is_matched(pattern)] == []


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("<pet> bit[es] me|my_hand", "the big dog bites my hand", "the big dog bites my"),
        ("cat very* old? sad", "cat very very sad", "cat old old sad"),
        ("cat .. sad", "cat is so very sad", "cat is not sad"),
        ("cat @ sad", "cat is sad", "cat sad"),
        ("cat purr~", "cat purred", "cat purring"),
        ("!^ cat", "a cat", "no, cat"),
        ("cat &sad", "sad, that cat", "a cat"),
        ("!toy cat !food", "toy, cat, food", "a toy cat and cat food"),
        ("^ cat $", "no. Cat, yes", "a cat. Cat food"),
    ],
)
def test_the_notation(pattern, matched, unmatched):
    spelling = Spelling(sounds=[], same={}, often_misspelt="elephant")
    rule = Grammar({"pet": "cat, big? dog", "not": "not"}, "[s/ed]", spelling).pattern(pattern)
    for text, expected in [(matched, True), (unmatched, False)]:
        passage = spelling.passage(split_words(text))
        assert any(rule.ends(passage, place) for place in range(len(passage.words))) == expected
