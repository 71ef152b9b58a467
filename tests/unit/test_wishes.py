"""What a learner asks for, by rules; and the words in which the tutor offers it."""

import re
import string
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend.courses.course import Topic
from backend.grading.intent import asks_for_a_hint, is_eager, wants_another
from backend.grading.wishes import Wish, is_real_question, read_wish
from backend.teaching.wording import Phrase
from tests.support.programs import ROOT

TOPICS = (Topic("equal", "Equivalent fractions"), Topic("add", "Adding fractions"), Topic("dec", "Los decimales"))
CATALOGUES = sorted((ROOT / "backend" / "teaching" / "phrases").glob("*.toml"))
WISHES = {
    Wish("topics"): ["topics", "/topics", "can we do something else?", "cambiar de tema", "un autre sujet", "विषय"],
    Wish("topics", "add"): ["Can we do adding fractions now?", "i want to learn adding", "topic 2", "tema 2", "विषय 2"],
    Wish("topics", "dec"): ["quiero hacer los decimales", "go to topic 3 please"],
    Wish("go_back"): ["go back", "can we go back to the last topic", "volver", "retour", "voltar", "वापस जाओ"],
    Wish("practise"): ["practice", "I want more practice", "more questions please", "quiero practicar más", "अभ्यास"],
    Wish("dispute"): ["I was right", "you marked it wrong!", "thats what i said", "te equivocas", "j'avais raison"],
    Wish("who"): ["are you a robot?", "r u real", "¿eres una persona?"],
    None: [
        "2",
        "adding fractions",
        "adding",
        "do fractions",
        "topic 9",
        "is it right?",
        "I was wrong",
        "it is right angled",
    ],
}


@pytest.mark.parametrize(("text", "wish"), [(text, wish) for wish, texts in WISHES.items() for text in texts])
def test_a_wish_is_read_in_any_of_the_languages(text, wish):
    assert read_wish(text, TOPICS, "en") == wish


@pytest.mark.parametrize(
    "text",
    [
        "why do we flip the sign?",
        "but what is a denominator",
        "how does that work?",
        "¿Por qué se cambia el signo?",
        "pourquoi on inverse ?",
        "o que é um denominador?",
        "चिह्न क्यों बदलते हैं?",
    ],
)
def test_real_questions(text):
    assert is_real_question(text, "en")


@pytest.mark.parametrize(
    "text",
    ["how do I do this?", "what's the answer", "what?", "how about 5", "is it 5?", "when it rains", "porque llueve"],
)
def test_pleas_and_answers_are_not_real_questions(text):
    assert not is_real_question(text, "en")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["topic", "go", "to", "why", "2", "²", "٣", "0", "adding", "?", "", "\n"]) | st.text()))
def test_any_text_is_read_without_error_and_names_only_a_real_topic(words):
    wish = read_wish(" ".join(words), TOPICS, "en", is_choosing=True)
    assert wish is None or wish.topic in (None, "equal", "add", "dec")


@pytest.mark.parametrize("file", CATALOGUES, ids=lambda file: file.stem)
def test_a_catalogue_has_every_phrase_with_the_same_gaps(file):
    def gaps(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    catalogue = tomllib.loads(file.read_text())
    assert {name: gaps(text) for name, text in catalogue.items()} == {each.name: gaps(each.value) for each in Phrase}


@pytest.mark.parametrize("file", CATALOGUES, ids=lambda file: file.stem)
def test_every_word_that_the_tutor_tells_a_learner_to_say_is_understood(file):
    catalogue, language = tomllib.loads(file.read_text()), file.stem
    quoted = {word for text in catalogue.values() for word in re.findall(r'["«] ?([^"«»{]+?) ?["»]', text)}
    assert len(quoted) >= 5
    for word in quoted:
        is_command = any(rule(word, language) for rule in (asks_for_a_hint, wants_another, is_eager))
        assert is_command or read_wish(word, TOPICS, language) or read_wish(f"{word} 1", TOPICS, language), word
