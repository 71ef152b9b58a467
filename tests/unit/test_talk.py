"""What plain rules make of a message, and of a tutor's question."""

import pytest

from backend.courses.topics import Problem, Topic
from backend.languages.language import load_language
from backend.listening.meaning import Kind
from backend.listening.talk import kind_of_talk
from backend.storage.unread import TranscriptLine
from backend.teaching.deciding._questions import problem_asked

MEANINGS = {
    Kind.HINT: [
        *["none of this makes sense", "nothing makes sense", "that doesnt make sense", "i barely get it"],
        *["i hardly understand", "this is hard", "clue please", "no, help me", "no, hint please"],
    ],
    Kind.CLAIM: ["that makes sense", "i totally get it", "move on"],
    Kind.SMALL_TALK: ["no hints please", "i dont need help", "i dont want to move on", "how am i doing"],
    Kind.PUZZLED: ["what is the question?", "?"],
    Kind.DISCOURAGED: ["im stupid"],
    Kind.DONT_KNOW: ["i forgot", "idk", "I don't know"],
    Kind.GIVE_UP: ["i give up", "i cant do this"],
    Kind.LEAVING: ["gtg"],
    Kind.EXPLAIN: ["can you explain it"],
    None: ["carbon dioxide", "7"],
}


@pytest.mark.parametrize(("text", "kind"), [(text, kind) for kind, texts in MEANINGS.items() for text in texts])
def test_what_a_message_is_doing(text, kind):
    assert kind_of_talk(text, load_language("en")) is kind


@pytest.mark.parametrize(
    ("language", "plea", "skip", "claim", "thanks"),
    [
        ("en", "stuck", "sikp", "I got it", "I got it wrong"),
        ("es", "no lo entiendo", "otra pregunta", "ya lo entiendo", "muchas gracias"),
        ("fr", "je n'ai pas compris", "question suivante", "j'ai compris", "merci"),
        ("pt-BR", "não entendi", "pular", "já entendi", "muito obrigada"),
        ("hi", "मुझे समझ नहीं आया", "अगला सवाल", "समझ गया", "धन्यवाद"),
        ("hi", "madad", "agla sawal", "samajh gaya", "shukriya"),
        ("de", "help", "skip", "too easy", "thanks"),
    ],
)
def test_each_language_is_understood_and_so_is_english(language, plea, skip, claim, thanks):
    kinds = [kind_of_talk(text, load_language(language)) for text in (plea, skip, "hint please", claim)]
    assert kinds == [Kind.HINT, Kind.SKIP, Kind.HINT, Kind.CLAIM]
    assert kind_of_talk(thanks, load_language(language)) in (Kind.SMALL_TALK, Kind.DISCOURAGED)


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("What is 2 + 3?", "sum"),
        ("Well done on 7 + 1. Now try 2 + 3 - take your time!", "sum"),
        ("Pick the prime.\nA) 4\nB) 5", "pick"),
        ("2 + 3 was easy. Pick the prime. 4 or 5", "pick"),
        ("What is 12 + 3?", None),
        ("What is 1.2 + 3?", None),
        ("What is 2 + 35?", None),
        ("What is 10 - 2 + 3?", None),
        ("What is 2 + 3 + x?", None),
        ("Yes, 2 + 3 is 5. Now work out 7 + 8.", None),
        ("You did 2 + 3. What is double that?", None),
    ],
)
def test_a_problem_is_asked_only_where_it_is_whole_and_last(message, asked):
    topic = Topic("t", "T", problems=(Problem("sum", "2 + 3"), Problem("pick", "Pick the prime.", choices=("4", "5"))))
    problem = problem_asked(TranscriptLine(id="m", position=1, role="assistant", content=message, at=0), topic)
    assert (problem and problem.id) == asked
