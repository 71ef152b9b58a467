"""Reading texts and queries, the blocks' stored form, and what ranks first."""

from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.recall._blocks import Block, DamagedBlock, pack
from backend.recall._calendar import Calendar
from backend.recall._history import History
from backend.recall._index import entry_for
from backend.recall._query import read_query
from backend.recall._ranking import rank, read_signs
from backend.recall._terms import TermReader
from backend.recall._updates import with_updates
from backend.recall._vectors import BlockVectors
from backend.storage.index import Said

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
    said = Said(
        session_id=str(session),
        position=position,
        covers_from=position,
        role="user" if from_user else "assistant",
        speaker=speaker,
        at=datetime(day.year, day.month, day.day, 12, 0, position, tzinfo=UTC).timestamp(),
        is_copy=False,
        text=text,
    )
    return entry_for(said, TermReader())


def ranked(entries, text):
    history = History(list(pack(entries)))
    wanted = np.ones(len(history), bool)
    signs = read_signs(history, read_query(text, history.speakers, Calendar(today=TODAY)), None, wanted)
    order, _ = with_updates(history, signs, rank(history, signs), wanted, None)
    return [history.place(number) for number in order]


def found_among(texts, query):
    """Each text is a month later than the one before, in a conversation of its own. `SAID` is beside them."""
    entries = [entry(text, text, day=date(2025, month, 1)) for month, text in enumerate(texts, 1)]
    return [session for session, _ in ranked([*entries, *(entry(text, text) for text in SAID)], query)]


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


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("I was born in Łódź.", "Lodz"),
        ("We went to Bodo by train", "Bodø"),
        ("Ma sœur a dix ans", "soeur"),
        ("My cousin is Đặng", "dang"),
        ("أحب الرياضيات كثيرا", "رياضيات"),
        ("أكتب بالقلم", "قلم"),
        ("هذه مَدْرَسَة كبيرة", "أين المدرسة؟"),
        ("הלכתי לספרייה", "הספרייה"),
        ("קניתי מַחְשֵׁב", "והמחשב"),
        ("My friend Will helps me.", "Who is Will?"),
        ("Will sits next to me", "what did i say about will"),
        ("Ella lent me a ruler", "Where is Ella's?"),
        ("My dad works in IT.", "Can you set me a puzzle about IT?"),
        ("We lived in the US", "US"),
        ("I got an A", "When did I get an A?"),
        ("C = 2πr", "Remind me how to work with pi"),
        ("theta confuses me", "What is θ?"),
        ("Is ∞ a number", "infinity"),
        ("I never know what ≤ means", "≤"),
        ("I write games in C++", "Make the exercise about C++"),
        ("I have an allergy to nuts", "Am I allergic?"),
        ("I want to be a scientist", "science"),
        ("I'm autistic", "Does autism change this?"),
        ("I'm a pianist", "a puzzle about my piano"),
        ("Mis padres viven en Quito", "¿Dónde vivo?"),
        ("Los sábados jugábamos al tenis", "jugar"),
        ("Nous chantons le lundi", "Quand est-ce que je chante ?"),
        ("Je lis des journaux", "le journal"),
        ("Eu tenho dois animais", "o meu animal"),
        ("Não entendo as equações", "equação"),
        ("मुझे कहानियाँ अच्छी लगती हैं", "कहानी"),
    ],
)
def test_a_word_is_found_however_it_is_written(said, query):
    assert found_among([said], query)[:1] == [said]


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("I will try", "Who is Will?"),
        ("Will you check this", "Who is Will?"),
        ("My friend Will helps me.", "Will you explain gravity?"),
        ("I GET IT NOW", "IT"),
        ("My dad works in IT.", "What is it?"),
        ("I am almost there", "almonds"),
        ("It was a long wait for the mat", "Who is my mate?"),
    ],
)
def test_a_word_that_only_looks_alike_is_not_found(said, query):
    assert said not in found_among([said], query)


def test_a_speaker_may_be_called_will():
    entries = [entry("volcanoes", "his", speaker="Will"), entry("volcanoes", "hers", 2, speaker="Ana")]
    assert ranked(entries, "What does Will think of volcanoes?")[0][0] == "his"


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("My exam is on 3 June.", "My exam has been moved, it is now on 17 June instead.", "When is my exam?"),
        ("My exam is on 3 June.", "My exam has been moved to 17 June.", "What did I say of my exam in 2025?"),
        ("I plan to study medicine", "I've changed my mind about medicine, it'll be law", "What will I study?"),
        ("I'm in set 3.", "They put me up to set 2 after the mocks, which was a surprise", "Which set am I in?"),
        ("My best friend is Tom", "Tom and I fell out, Priya is my best friend now", "who is my best friend"),
        ("Swimming is on Tuesdays", "swimming switched to thursday evenings, can we start earlier?", "swimming day?"),
        ("I want to be a vet.", "I don't want to be a vet any more, I'd rather do engineering.", "vet"),
        ("My essay is due on Monday", "Good news: the essay is due on Friday, since Miss was ill", "When is it due?"),
        ("My cat is called Socks", "Sorry, I spelt it wrong before, the cat is called Sox", "What is my cat called?"),
        ("I use a Casio calculator", "I lost it so I use my brother's Sharp calculator now", "my calculator"),
        ("My piano lesson is at 4", "Piano has been cancelled for the rest of term", "When is my piano lesson?"),
        ("I am 11 years old", "It was my birthday at the weekend so I am 12 years old", "How old am I?"),
        ("My chemistry exam is on 3 June.", "Mr Jones has moved the exam to 10 July.", "When is my chemistry exam?"),
        ("My chemistry exam is on 3 June.", "Good news the exam has moved to 10 July.", "When is my chemistry exam?"),
        ("My chemistry exam is on 3 June.", "I got that wrong, the exam is 5 June.", "When is my chemistry exam?"),
        ("The essay deadline is 9 May.", "They extended the deadline to 16 May.", "When is the essay deadline?"),
        ("My target grade is a 6.", "Actually I'm aiming for grade 8.", "What is my target grade?"),
        ("मेरी गणित की परीक्षा 5 मई को है।", "परीक्षा अब 12 मई को होगी।", "मेरी गणित की परीक्षा कब है?"),
        ("Vivo en Lima.", "Ya no vivo en Lima, nos fuimos a Cusco con mi abuela.", "¿Dónde vivo?"),
        ("Mon prof est M. Petit.", "J'ai un nouveau prof depuis lundi, Mme Roux.", "Qui est mon prof ?"),
        ("Meu treino é na terça.", "O treino mudou para quinta de manhã cedo.", "Quando é o meu treino?"),
        ("मेरा स्कूल दिल्ली में है", "मेरा स्कूल बदल गया, अब जयपुर में है", "मेरा स्कूल कहाँ है?"),
    ],
)
def test_a_correction_comes_before_the_old_fact(old, new, query):
    assert found_among([old, new], query)[:2] == [new, old]


@pytest.mark.parametrize(
    ("fact", "later", "query"),
    [
        ("My exam is on 3 June.", "Is the exam in the big hall or the gym?", "When is my exam?"),
        ("My exam is on 3 June.", "I moved my desk to the window", "When is my exam?"),
        ("My hamster is called Bean.", "The hamster has a new wheel", "What is my hamster called?"),
        ("My maths exam is on 3 June.", "My French exam has moved to 9 June.", "When is my maths exam?"),
        ("My maths exam is on 3 June.", "They moved the French exam to 9 June.", "When is my maths exam?"),
        ("My history test is on Monday.", "My biology test is on Friday.", "When is my history test?"),
        ("My exam is on 3 June.", "My exam has moved to 17 June.", "What did I say of my exam in January 2025?"),
    ],
)
def test_a_later_message_is_not_first_just_for_being_later(fact, later, query):
    assert found_among([fact, later], query)[0] == fact


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My chemistry exam is on 3 June.", "The exam is now on 10 July."),
        ("My chemistry exam is on Monday.", "The exam has moved to Friday."),
    ],
)
def test_lessons_on_a_subject_do_not_hide_its_correction(old, new):
    lessons = [f"Can we practise chemistry exam question {number} on moles?" for number in range(10)]
    order = found_among([old, new, *lessons], "When is my chemistry exam?")
    assert order.index(new) < order.index(old)


def test_the_last_of_several_corrections_comes_first():
    said = ["The trip is in May", "The trip moved to June", "The school trip has been put back again, to late July"]
    assert found_among(said, "When is the trip?") == said[::-1]


def test_a_correction_need_not_have_the_querys_words():
    said = ["My tutor Mr Okafor comes on Mondays", "Mr Okafor has switched to Wednesdays"]
    assert found_among(said, "my tutor") == said[::-1]


def test_an_afterthought_corrects_the_turn_before():
    turns = ["The concert is on the 3rd", "Good luck!", "oops I meant the 13th"]
    entries = [entry(text, "a", position, from_user=position != 2) for position, text in enumerate(turns, 1)]
    assert ranked(entries, "When is the concert?")[:2] == [("a", 3), ("a", 1)]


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
