"""One learner's decisions in plain words, with the answers that they rested on."""

from dataclasses import asdict
from typing import Any

from ..checks import check_id
from ..courses.topics import Topic, find_problem
from ..db.connect import StoreLike, as_store
from ..errors import StudyMateError
from ..learning.corrections import corrections, set_aside, with_correction
from ..learning.learner import rebuild
from ..learning.state import Answer, Mark, TopicState
from ..marking.as_asked import AsAsked
from ..school.overrides import standing
from ..storage.catalogue import CourseLike, resolve_course
from ..storage.events import Events, load_events
from ..times import iso

_MOST_CHARS_QUOTED = 500


async def why(
    user_id: str, *, topic: str | None = None, course: CourseLike = None, store: StoreLike = None
) -> dict[str, Any]:
    """For each topic: where the learner stands, their answers and who graded them, overrides, and each decision.

    Args:
        user_id: The learner.
        topic: One topic's id or title; by default all.
        course: A `Course`, its file or its id. None means `STUDYMATE_COURSE`.
        store: A trusted store, or a teacher's own client; by default the one from settings.

    Returns:
        `{"learner", "course", "topics"}`.

    Raises:
        StudyMateError: For bad input, an unknown course or topic, a learner with nothing on record, or a
            database fault.
    """
    user_id, database = check_id(user_id, "user_id"), as_store(store)
    course = await resolve_course(course, database)
    [events] = await load_events(database, course.id, [user_id], "all")
    states = rebuild(events.answers, events.marks, events.predictors).topics
    names = list(dict.fromkeys([*states, *(decision.topic for decision in events.decisions)]))
    wanted = None if topic is None else course.topic_named(check_id(topic, "topic"))
    if wanted:
        names = [name for name in names if name == wanted.id]
    if not names:
        about = f"on {wanted.title!r}" if wanted else "in this course"
        raise StudyMateError(f"{user_id!r} has no answers or decisions {about}", "NOT_FOUND")
    topics = [_topic_story(course.stored_topic(name), states[name], events) for name in names]
    return {"learner": user_id, "course": course.id, "topics": topics}


def _topic_story(topic: Topic, state: TopicState, events: Events) -> dict[str, Any]:
    answers = sorted((answer for answer in events.answers if answer.topic == topic.id), key=lambda answer: answer.at)
    marks = [mark for mark in events.marks if mark.topic == topic.id and mark.made_by is not None]
    corrected_by, aside = corrections(events.marks), set_aside(answers, events.marks)
    return standing(topic, state) | {
        "answers": [_answer(topic, each, corrected_by.get(each.number), aside, events) for each in answers],
        "overrides": [
            {
                "change": mark.kind,
                "answer": mark.answer,
                "misconception": mark.misconception,
                "by": mark.made_by,
                "why": mark.why,
                "at": iso(mark.created_at),
            }
            for mark in marks
        ],
        "decisions": [
            asdict(decision) | {"at": iso(decision.at)} for decision in events.decisions if decision.topic == topic.id
        ],
    }


def _answer(topic: Topic, first: Answer, correction: Mark | None, aside: set[int], events: Events) -> dict[str, Any]:
    answer = with_correction(first, correction)
    words = events.changed_words.get(first.number, events.words.get(first.number))
    grounds = events.grounds_of(first.number)
    return {
        "number": answer.number,
        "at": iso(answer.at),
        "item": answer.item,
        "question": events.askings.get(answer.number, AsAsked()).text(find_problem(topic, answer.item)),
        "words": words and words[:_MOST_CHARS_QUOTED],
        "words_changed": first.number in events.changed_words,
        "correct": answer.correct,
        "outcome": answer.outcome,
        "gave_up": bool(answer.gave_up),
        "retry": bool(answer.retry),
        "helped": answer.helped,
        "misconception": answer.misconception,
        "graded_by": answer.graded_by,
        "model": grounds.model,
        "reasoning": grounds.reasoning,
        "turns": [turn[:_MOST_CHARS_QUOTED] for turn in grounds.turns],
        "original": {"correct": first.correct, "graded_by": first.graded_by} if correction else None,
        "first_outcome": None if first.outcome == answer.outcome else first.outcome,
        "set_aside": first.number in aside,
    }
