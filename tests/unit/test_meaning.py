"""What a learner asks for, by rules; and the words in which the tutor offers it."""

import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend.courses.topics import Problem, Topic
from backend.languages.language import known_codes, texts
from backend.languages.wording import Phrase
from backend.listening.meaning import REQUESTS, Kind
from backend.listening.rules import read_meaning

TOPICS = (Topic("equal", "Equivalent fractions"), Topic("add", "Adding fractions"), Topic("dec", "Los decimales"))
TRANSLATED = [code for code in known_codes() if code != "en"]
ASKED_FOR = {
    (Kind.TOPICS, None): [
        "topics",
        "/topics",
        "can we do something else?",
        "cambiar de tema",
        "un autre sujet",
        "विषय",
    ],
    (Kind.TOPICS, "add"): ["Can we do adding fractions now?", "i want to learn adding", "topic 2", "tema 2", "विषय 2"],
    (Kind.TOPICS, "equal"): ["can we do fraction equivalence?", "क्या हम equivalent fractions कर सकते हैं?"],
    (Kind.TOPICS, "dec"): ["quiero hacer los decimales", "go to topic 3 please"],
    (Kind.GO_BACK, None): ["go back", "can we go back to the last topic", "volver", "retour", "voltar", "वापस जाओ"],
    (Kind.PRACTISE, None): [
        "practice",
        "I want more practice",
        "more questions please",
        "quiero practicar más",
        "अभ्यास",
    ],
    (Kind.DISPUTE, None): [
        "I was right",
        "you marked it wrong!",
        "thats what i said",
        "te equivocas",
        "j'avais raison",
    ],
    (Kind.WHO, None): ["are you a robot?", "r u real", "¿eres una persona?"],
    None: [
        "2",
        "adding fractions",
        "adding",
        "do fractions",
        "the equivalent fractions",
        "try addition",
        "topic 9",
        "is it right?",
        "I was wrong",
        "it is right angled",
    ],
}


def request_in(text, language="en", *, question="What is 2 + 3?", is_choosing=False):
    meaning = read_meaning(text, language, Problem("p", question), topics=TOPICS, is_choosing=is_choosing)
    return (meaning.kind, meaning.topic) if meaning.kind in REQUESTS else None


@pytest.mark.parametrize(
    ("text", "asked_for"), [(text, asked_for) for asked_for, texts in ASKED_FOR.items() for text in texts]
)
def test_a_request_is_read_in_any_of_the_languages(text, asked_for):
    assert request_in(text) == asked_for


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
        "so do i double the 2?",
        "should i times by 2",
        "you multiply by 2?",
        "is it because 3 times 2 is 6?",
        "is this like 1/2 = 2/4?",
        "what about the 3?",
        "which plants?",
        "i dont get where the 6 came from",
        "why is it wrong because i checked it",
        "¿multiplico por 2?",
        "est-ce que je multiplie par 2 ?",
        "tenho que multiplicar por 2?",
        "kya 2 se multiply karna hai?",
    ],
)
def test_real_questions(text):
    assert read_meaning(text, "en", None).kind is Kind.QUESTION


@pytest.mark.parametrize(
    "text",
    [
        "how do I do this?",
        "what's the answer",
        "what?",
        "how about 5",
        "is it 5?",
        "when it rains",
        "porque llueve",
        "can i have a hint",
        "can you help",
        "what now",
        "do i get 5?",
        "which is 5",
        "hay que sumar 3",
        "you double it, so 5?",
        "Why it floats is because it is light.",
        "What happens is that the ice melts",
        "How long the ball rolls.",
        "Which one is harder to scratch.",
    ],
)
def test_pleas_and_answers_are_not_real_questions(text):
    assert read_meaning(text, "en", None).kind is not Kind.QUESTION


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("can we do solving linear equations?", "Use a General Strategy to Solve Linear Equations"),
        ("¿podemos hacer sumar fracciones?", "Suma de fracciones"),
        ("on peut faire additionner les fractions ?", "Addition des fractions"),
        ("podemos fazer somar frações?", "Soma de frações"),
        ("मुझे भिन्न जोड़ना सीखना है", "भिन्नों का जोड़"),
    ],
)
def test_a_topic_is_found_in_other_forms_of_its_words(text, title):
    topics = (Topic("other", "Solve Linear Inequalities"), Topic("wanted", title))
    assert read_meaning(text, "en", Problem("p", "What is 2 + 3?"), topics=topics).topic == "wanted"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["topic", "go", "to", "why", "2", "²", "٣", "0", "adding", "?", "", "\n"]) | st.text()))
def test_any_text_is_read_without_error_and_names_only_a_real_topic(words):
    request = request_in(" ".join(words), is_choosing=True)
    assert request is None or request[1] in (None, "equal", "add", "dec")


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_catalogue_has_every_phrase_with_the_same_gaps(language):
    def gaps(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    catalogue = texts("tutor", language)
    assert {name: gaps(text) for name, text in catalogue.items()} == {each.name: gaps(each.value) for each in Phrase}


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_word_that_the_tutor_tells_a_learner_to_say_is_understood(language):
    catalogue = texts("tutor", language)
    quoted = {word for text in catalogue.values() for word in re.findall(r'["«] ?([^"«»{]+?) ?["»]', text)}
    assert len(quoted) >= 5
    for word in quoted:
        meaning = read_meaning(word, language, None)
        assert (
            meaning.is_command or meaning.is_ready or request_in(word, language) or request_in(f"{word} 1", language)
        ), word


@pytest.mark.parametrize(
    ("text", "question", "is_dispute"),
    [
        ("but that's not fair!", "What is 2 + 2?", True),
        ("it is correct", "What is 2 + 2?", True),
        ("but i put 4", "What is 2 + 3?", True),
        ("no es justo", "¿Cuánto es 2 + 2?", True),
        ("it's not fair", "Is this game fair?", False),
        ("no es justo", "¿Es justo el dado?", False),
        ("it is correct", "Sam wrote 2 + 2 = 5. Is his sum right?", False),
        ("5, that is correct", "What is 2 + 2?", False),
        ("it's not fair because red comes up more", "What do you notice about the spinner?", False),
    ],
)
def test_an_answer_that_sounds_like_a_protest_is_no_dispute(text, question, is_dispute):
    assert (request_in(text, question=question) == (Kind.DISPUTE, None)) is is_dispute


@pytest.mark.parametrize("language", TRANSLATED)
def test_the_word_that_is_said_to_restart_a_stopped_lesson_does(language):
    (word,) = re.findall(r'["«] ?([^"«»]+?) ?["»]', texts("tutor", language)["LESSON_CAN_WAIT"])
    assert read_meaning(word, language, None).asks_to_go_on


@pytest.mark.parametrize(
    ("text", "is_answer"),
    [
        ("I think it's 3/4 but I'm not sure", True),
        ("not sure, but maybe the denominator", True),
        ("I think it's because the air gets warmer, but I don't know", True),
        ("creo que es 3/4 pero no sé", True),
        ("I'm not sure", False),
        ("I really don't know", False),
        ("this one I don't know", False),
        ("I tried but I don't know", False),
        ("I think I need a hint, I'm not sure", False),
        ("I don't know, can you help?", False),
        ("I don't know, sorry", False),
    ],
)
def test_a_guess_with_a_doubt_is_an_answer(text, is_answer):
    assert (read_meaning(text, "en", Problem("p", "What is 1/2 + 1/4?")).kind is Kind.ANSWER) is is_answer


@pytest.mark.parametrize("text", ["2", "2.", "number 2", "#2", "2 please", "Can I do 2?", "el 2", "le numéro 2"])
def test_a_number_from_the_list_of_topics_may_come_with_a_few_words(text):
    language = {"el": "es", "le": "fr"}.get(text[:2], "en")
    assert request_in(text, language, is_choosing=True) == (Kind.TOPICS, "add")
    assert request_in(text, language) is None


@pytest.mark.parametrize("text", ["-2", "2%", "2.5", "2 cm", "it is 2", "x = 2", "1/2"])
def test_an_answer_is_no_number_from_the_list_of_topics(text):
    assert request_in(text, is_choosing=True) is None
