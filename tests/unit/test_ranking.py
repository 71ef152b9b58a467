"""Reading texts and queries, the blocks' stored form, and what ranks first."""

from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.recall._blocks import Block, DamagedBlock, Entry, pack
from backend.recall._calendar import Calendar
from backend.recall._history import History
from backend.recall._query import read_query
from backend.recall._ranking import rank, read_signs
from backend.recall._terms import TermReader
from backend.recall._vectors import BlockVectors

TODAY = date(2026, 3, 18)  # A Wednesday.
SAID = [
    "I bought a telescope",
    "We visited the aquarium in Lisbon",
    "photosynthesis is confusing",
    "my favorite dinasaur is the stegosaurus",
    "is 1/2+1/4 the same as 2/6",
    "I solved 2x + 3 = 7",
    r"try \frac{5}{8} next",
    "Las fracciones me cuestan",
    "un café près de l'école",
    "我的小狗叫豆豆",
    "私は猫が好きです",
    "저는 축구를 좋아해요",
    "ฉันชอบเล่นฟุตบอล",
    "मुझे क्रिकेट पसंद है",
    "I want help with my dog",
]


def entry(text, session, position=1, *, from_user=True, speaker="", day=TODAY):
    return Entry(
        session_id=str(session),
        position=position,
        covers_from=position,
        from_user=from_user,
        speaker=speaker,
        at=datetime(day.year, day.month, day.day, 12, tzinfo=UTC).timestamp(),
        asks="?" in text,
        is_copy=False,
        checksum=0,
        tokens=10,
        terms=TermReader().read(text),
    )


def ranked(entries, text):
    history = History(list(pack(entries)))
    signs = read_signs(
        history, read_query(text, history.speakers, Calendar(today=TODAY)), None, np.ones(len(history), bool)
    )
    return [history.place(number) for number in rank(history, signs)]


def found(query):
    return [session for session, _ in ranked([entry(text, text) for text in SAID], query)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("what did I buy", "telescope"),
        ("visiting aquariums", "Lisbon"),
        ("fotosynthesis", "confusing"),
        ("aquarim", "Lisbon"),
        ("ilsbon", "Lisbon"),
        ("dinosaur", "stegosaurus"),
        ("1/4", "2/6"),
        ("2x+3=7", "solved"),
        ("5/8", "next"),
        ("fracción", "cuestan"),
        ("ECOLE", "café"),
        ("cafe\u0301", "école"),
        ("小狗叫什么", "豆豆"),
        ("猫", "好き"),
        ("축구", "저는"),
        ("ฟุตบอล", "ชอบ"),
        ("क्रिकेट", "पसंद"),
        ("Could you invent a long puzzle about my dog, for practice?", "dog"),
    ],
)
def test_what_a_query_finds_first(query, expected):
    assert expected in found(query)[0]


@pytest.mark.parametrize(
    "query", ["quantum chromodynamics", "what is the", "I want help with trigonometry", "?!", "量子力学", "7/9"]
)
def test_nothing_is_found_where_nothing_is_relevant(query):
    assert found(query) == []


def test_a_word_inside_another_counts_in_part():
    entries = [entry("preschool art", "inside"), entry("modern art", "neither"), entry("school art", "whole")]
    assert [session for session, _ in ranked(entries, "school art")] == ["whole", "inside", "neither"]


def test_an_answer_is_found_by_its_question_but_not_across_conversations():
    entries = [entry("What is your pet called?", "a", 1, from_user=False), entry("Biscuit", "a", 2), entry("Rex", "b")]
    assert ranked(entries, "pet") == [("a", 1), ("a", 2)]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("What did I say about volcanoes?", "mine"),
        ("Can you remind me what I said about volcanoes?", "mine"),
        ("What did you say about volcanoes?", "yours"),
        ("What does Ana think of volcanoes?", "mine"),
        ("What does Okafor think of volcanoes?", "yours"),
    ],
)
def test_the_speaker_that_is_named_comes_first(query, first):
    entries = [
        entry("volcanoes", "mine", speaker="Ana"),
        entry("volcanoes", "yours", from_user=False, speaker="Mr Okafor"),
    ]
    assert ranked(entries, query)[0][0] == ranked(entries[::-1], query)[0][0] == first


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("yesterday", "2026-03-17"),
        ("ayer", "2026-03-17"),
        ("last week", "2026-03-10"),
        ("three weeks ago", "2026-02-25"),
        ("in January", "2026-01-09"),
        ("on 3 May 2025", "2025-05-03"),
        ("on May 3rd", "2025-05-03"),
        ("on 2025-05-03", "2025-05-03"),
        ("on 03.05.2025", "2025-05-03"),
        ("on 3/5/2025", "2025-05-03"),
        ("on 5/3/2025", "2025-05-03"),
        ("today", "2026-03-18"),
    ],
)
def test_the_time_that_is_named_comes_first(words, day):
    days = ("2025-05-03", "2026-01-09", "2026-02-25", "2026-03-10", "2026-03-17", "2026-03-18")
    entries = [entry("angles", each, day=date.fromisoformat(each)) for each in days]
    assert ranked(entries, f"What did we do on angles {words}?")[0][0] == day
    assert ranked(entries, f"What did we cover {words}?")[0][0] == day


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("before October", ["09-30"]),
        ("since October", ["11-01", "10-31", "10-01"]),
        ("after October", ["11-01"]),
        ("between 1 and 30 October", ["10-01"]),
        ("the week before 1 October", ["09-30", "10-01"]),
    ],
)
def test_a_range_finds_what_is_in_it(words, days):
    every_day = ("09-30", "10-01", "10-31", "11-01")
    entries = [entry("angles", each, day=date.fromisoformat(f"2025-{each}")) for each in every_day]
    assert [day for day, _ in ranked(entries, f"What did we do {words}?")] == days
    assert ranked(entries, f"What did we do on angles {words}?")[0][0] == days[0]


def test_the_next_morning_does_not_win_by_saying_more():
    that_day = entry("angles", "that day", day=date(2026, 3, 1))
    next_day = entry("long division with remainders, decimals and ratios", "next day", day=date(2026, 3, 2))
    entries = [that_day, replace(next_day, at=next_day.at - 11 * 3600)]
    assert ranked(entries, "¿Qué hicimos el 1 de marzo?")[0][0] == "that day"


def test_a_plan_for_today_does_not_ask_for_todays_messages():
    entries = [entry("angles", "old", day=date(2026, 1, 1)), entry("lunch", "new")]
    assert ranked(entries, "Today I want angles") == [("old", 1)]


DATE_WORDS = ("31", "february", "last", "week", "ago", "999", "years", "in", "2024", "-", "00", "may", "past", "the")


@given(st.text() | st.lists(st.sampled_from(DATE_WORDS)).map(" ".join), st.text(max_size=10))
def test_any_query_and_any_name_can_be_read(text, name):
    assert set(ranked([entry(text, "a", speaker=name), entry("", "b")], text)) <= {("a", 1), ("b", 1)}


@given(st.lists(st.text(), min_size=1, max_size=5), st.data())
def test_a_block_comes_back_from_its_bytes_and_damage_is_noticed(texts, data):
    entries = [entry(text, number) for number, text in enumerate(texts)]
    stored = Block.of(entries).to_bytes()
    assert Block.from_bytes(stored).entries() == [replace(each, terms=sorted(each.terms)) for each in entries]
    damaged = bytearray(stored)
    damaged[data.draw(st.integers(0, len(stored) - 1))] ^= 1
    with pytest.raises(DamagedBlock):
        Block.from_bytes(bytes(damaged))


@pytest.mark.parametrize("dimensions", [384, 1535])
def test_stored_vectors_keep_their_cosines(dimensions):
    vectors = np.random.default_rng(0).standard_normal((20, dimensions), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    held = BlockVectors.empty(21)
    for row, vector in enumerate(vectors):
        held = held.with_row(row, vector)
    stored = BlockVectors.from_bytes(held.to_bytes(), 21)
    assert stored.missing(dimensions).tolist() == [20]
    assert stored.cosines(vectors[0]) == pytest.approx([*vectors @ vectors[0], np.nan], abs=0.02, nan_ok=True)
