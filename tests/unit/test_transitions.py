"""The tutor's transitions, with no database and no model."""

from copy import deepcopy
from dataclasses import replace

import pytest

from backend.courses.course import Course
from backend.courses.topics import Problem, Topic
from backend.languages.wording import Phrase, in_words, paragraphs
from backend.learning.progress import Progress
from backend.learning.state import Answer
from backend.learning.work import Result
from backend.listening.meaning import Kind, Meaning
from backend.listening.rules import read_meaning
from backend.storage.bookmark import Bookmark
from backend.storage.turns import WaitingMessage
from backend.teaching.tutor import arrival, responses, routing
from backend.teaching.tutor.after_answer import after_answer
from backend.teaching.tutor.classroom import Classroom, Preparation, Unprepared
from backend.teaching.tutor.state import TutorState

DAY = 86_400
ANSWER = Meaning(Kind.ANSWER)
NEW = TutorState(bookmark=Bookmark())


def classroom(course, **options):
    in_hand = frozenset((topic.id, Preparation.RECORD) for topic in course.topics)
    return Classroom(course=course, progress=Progress(now=0), prepared=in_hand, **options)


@pytest.fixture
def room(course):
    return classroom(course)


@pytest.fixture
def begun(room):
    return afresh(routing.resume(NEW, room, told=False))


def result(outcome):
    return Result(outcome=outcome, turns=("m",), is_retry=False)


def afresh(state):
    """The state in which the next exchange begins."""
    return TutorState(bookmark=state.bookmark)


def answer(state, room, pattern):
    for outcome in pattern:
        topic, problem = room.current(state.bookmark)
        helped = problem.id in state.bookmark.helped
        room.progress.apply(Answer(topic.id, problem.id, outcome == "R", room.progress.now, helped))
        state = after_answer(afresh(state), room, topic, problem, result("right" if outcome == "R" else "wrong"))
    return state


def respond(state, room, kind):
    return responses.respond(afresh(state), room, *room.current(state.bookmark), Meaning(kind))


def message(state, **changes):
    return replace(WaitingMessage(message_id="m", position=1, text="5", at=0, posed=state.bookmark.posed), **changes)


def test_a_new_learner_starts_on_the_first_topic(room):
    state = routing.resume(NEW, room, told=False)
    assert state.said == (Phrase.TOPIC.of(topic="Counting"), "Each number is one more than the last.")
    assert routing.question(state, room) == ["What comes after 4?"]


def test_a_transition_changes_nothing_that_it_was_given(room, begun):
    topic, problem = room.current(begun.bookmark)
    room.progress.apply(Answer(topic.id, problem.id, False, 0))
    before = deepcopy((begun, room.progress))
    first, second = (after_answer(begun, room, topic, problem, result("wrong")) for _ in range(2))
    assert first == second != begun
    assert (begun, room.progress) == before


def test_mastery_moves_to_the_next_topic(room, begun):
    state = answer(begun, room, "RR")
    assert state.said[0] == Phrase.MASTERED.of(topic="Counting")
    assert (state.bookmark.topic, state.bookmark.problem) == ("addition", "add-1")


def test_a_first_miss_gets_one_retry_which_counts_as_helped(room, begun):
    state = answer(begun, room, "W")
    assert (state.said, state.bookmark.problem, state.bookmark.helped) == ((Phrase.TRY_AGAIN,), "count-1", ("count-1",))
    assert answer(state, room, "R").bookmark.helped == ()


def test_simplifying_explains_then_steps_back_then_returns(room, begun):
    state = answer(begun, room, "RR" + "WW")
    assert state.said[0] is Phrase.MORE_SIMPLY
    state = answer(state, room, "W")
    assert (state.said[0], state.bookmark.topic, state.bookmark.back_to) == (Phrase.STEP_BACK, "counting", "addition")
    state = answer(state, room, "R")
    assert (state.said[0], state.bookmark.topic, state.bookmark.back_to) == (Phrase.BACK_AGAIN, "addition", None)


def test_a_stuck_learner_is_moved_to_another_ready_topic(room, begun):
    state = answer(begun, room, "W" * 10)
    assert (state.said[0], state.bookmark.topic) == (Phrase.LEAVE_TOUGH.of(topic="Counting"), "shapes")


def test_a_due_review_comes_first_and_then_the_place_that_was_left(room, begun):
    state = answer(begun, room, "RR")
    room.progress.now += 30 * DAY
    state = routing.resume(afresh(state), room, told=False)
    assert state.said == (Phrase.REVIEW.of(topic="Counting"),)
    state = answer(state, room, "R")
    assert (state.said[0], state.bookmark.topic) == (Phrase.STILL_MASTERED, "addition")


def test_hints_come_in_order_and_then_the_simpler_explanation(room, begun):
    state, said = begun, []
    for _ in range(3):
        state = respond(state, room, Kind.HINT)
        said.append(in_words(state.said[0]))
    assert said == ["Hint 1 of 2: Start at four.", "Hint 2 of 2: Add one more.", "Count on your fingers."]


def test_a_claim_to_understand_is_challenged(room, begun):
    state = respond(begun, room, Kind.CLAIM)
    assert (state.action, state.said, state.bookmark.problem) == ("inject_failure", (Phrase.HARDER,), "count-hard")


def test_only_a_message_that_followed_the_question_can_answer_it(room, begun):
    assert arrival.out_of_step(begun, room, message(begun), ANSWER, told=False) is None
    assert Phrase.TOO_EARLY in arrival.out_of_step(begun, room, message(begun, posed=0), ANSWER, told=False).said
    assert (
        Phrase.HAVE_IT_ALREADY
        in arrival.out_of_step(begun, room, message(begun, is_resent=True), ANSWER, told=False).said
    )


def test_a_problem_whose_shown_wording_is_unknown_is_shown_again(room, begun):
    edited = begun.noting(shown="another digest")
    room = replace(room, prepared=room.prepared | {("counting", Preparation.OTHER_WORDINGS)})
    assert arrival.out_of_step(edited, room, message(edited), ANSWER, told=False).said == (Phrase.QUESTION_CHANGED,)


def test_a_topic_with_nothing_to_ask_is_read_or_else_a_model_is_asked_for_problems():
    thin = Course("thin", "Thin", topics=(Topic("t", "T"),))
    shown = routing.resume(NEW, classroom(thin), told=False)
    marks = [
        arrival.with_nothing_asked(shown, classroom(thin), thin.topics[0], read_meaning(text, "en", None)).mark
        for text in ("asdf", "next")
    ]
    assert marks == [None, ("t", "read")]
    with pytest.raises(Unprepared) as missing:
        routing.resume(NEW, classroom(thin, has_model=True), told=False)
    assert (missing.value.topic_id, missing.value.need) == ("t", Preparation.PROBLEMS)


def test_course_text_stays_text_in_a_phrase():
    assert paragraphs([Phrase.MASTERED.of(topic="{sets}"), "", "{0}"]) == "You have mastered {sets}.\n\n{0}"


def test_a_solution_counts_as_showing_the_answer():
    problems = tuple(Problem(f"p{n}", f"What is {n} + 1?", (str(n + 1),), solution=f"Count {n}.") for n in range(6))
    room = classroom(Course("c", "C", topics=(Topic("t", "T", problems=problems),)))
    state = answer(afresh(routing.resume(NEW, room, told=False)), room, "R")
    assert (state.said[0], list(state.bookmark.answers_shown)) == ("Count 0.", ["p0"])
