"""What a teacher may change in a learner's record."""

from dataclasses import replace
from typing import Any, Literal

from ..checks import check_count, check_flag, check_id, check_text, invalid
from ..courses.course import Course
from ..courses.topics import Topic, find_problem
from ..db.connect import StoreLike, as_store
from ..errors import Remedy, StudyMateError
from ..learning.corrections import not_undone, undoable
from ..learning.misconceptions import same_misconception
from ..learning.policy import decide, explain, status, understanding, what_would_change
from ..learning.state import Answer, MarkKind, TopicState
from ..marking.checking import answer_form
from ..storage.catalogue import CourseLike, resolve_course
from ..storage.keys import change_key
from ..storage.learner_record import Enrolment, LearnerRecord
from ..storage.rosters import load_members
from ..storage.updating import update_record
from .regrading import forget_misses


async def override(
    user_id: str,
    *,
    by: str,
    why: str,
    answer: int | None = None,
    correct: bool | Literal["partly"] | None = None,
    topic: str | None = None,
    close: str | None = None,
    mark: Literal["mastered", "open", "undo"] | None = None,
    course: CourseLike = None,
    store: StoreLike = None,
) -> dict[str, Any]:
    """Correct a grade (`answer`, `correct`), `close` a misconception of a `topic`, or `mark` a `topic`.

    Args:
        user_id: The learner.
        by: Who makes the change.
        why: Their reason.
        answer: The number of the answer to correct, as `why` lists it.
        correct: That answer's right grade. It also covers the same words in their other tries in a row at that problem.
        topic: A topic's id or title.
        close: The wording of one of its open misconceptions.
        mark: `mastered`, or `open`, which also has the tutor move the learner there. `undo` takes back the latest of
            those.
        course: A `Course`, its file or its id. None means `STUDYMATE_COURSE`.
        store: A trusted store; by default the one from settings.

    Returns:
        The topic's standing afterwards. The original stays on record.

    Raises:
        StudyMateError: Unless exactly one change is given; for an unknown course, learner, answer, topic or
            misconception; or for a database fault.
    """
    user_id, database = check_id(user_id, "user_id"), as_store(store)
    signed: dict[str, Any] = {"made_by": check_id(by, "by"), "why": check_text(why, "why").strip(), "key": change_key()}
    if not signed["why"]:
        raise invalid("why", "is required")
    if [answer, close, mark].count(None) != 2 or (answer is None) != (correct is None):
        raise StudyMateError("Give exactly one change: an answer and its right grade, a misconception, or a mark")
    if mark not in (None, "mastered", "open", "undo"):
        raise invalid("mark", "must be mastered, open or undo")
    enrolment = Enrolment(database, user_id, await resolve_course(course, database))

    async def add_mark(record: LearnerRecord) -> str:
        """Returns the id of the topic that it is on."""
        if not record.exists and user_id not in await load_members(database, enrolment.course.id):
            raise StudyMateError(f"{user_id!r} has no record in this course", "NOT_FOUND")
        for stored in (await record.stored_events()).marks:
            if stored.key == signed["key"]:  # Only the reply to the commit was lost.
                return stored.topic
        if answer is not None:
            return await correct_tries(record, check_count(answer, "answer"))
        topic_id = _known_topic(record, topic)
        if mark == "undo" and not undoable(not_undone((await record.stored_events()).marks), topic_id):
            raise StudyMateError("No teacher has moved them to this topic or marked it, so there is nothing to undo")
        wording = None if close is None else await _open_wording(record, topic_id, check_text(close, "close"))
        await record.add_mark(topic_id, mark or "close", misconception=wording, **signed)
        place = record.bookmark
        if mark == "open" and place.topic == topic_id:
            # They may be there only on a detour or a review, which would soon end.
            record.set_bookmark(replace(place.staying(), sent_to=None))
        elif mark == "open" or (mark == "undo" and place.sent_to == topic_id):
            record.set_bookmark(replace(place, sent_to=topic_id if mark == "open" else None))
        return topic_id

    async def correct_tries(record: LearnerRecord, number: int) -> str:
        kind: MarkKind = "partly" if correct == "partly" else "right" if check_flag(correct, "correct") else "wrong"
        tries = await _same_tries(record, number)
        topic_id = tries[0].topic
        if topic is not None and enrolment.course.topic_named(check_id(topic, "topic")).id != topic_id:
            raise invalid("topic", f"does not hold answer {answer}, which is on {topic_id!r}")
        for each in tries:
            await record.add_mark(topic_id, kind, answer=each.number, **signed)
        if kind == "right":
            forget_misses(record, {each.item for each in tries if not each.correct})
        return topic_id

    async def change(record: LearnerRecord) -> dict[str, Any]:
        topic_id = await add_mark(record)
        return standing(enrolment.course.stored_topic(topic_id), await record.load_topic(topic_id))

    return await update_record(lambda: LearnerRecord.load(enrolment), change)


async def _same_tries(record: LearnerRecord, number: int) -> list[Answer]:
    """That answer, and any with the same words among the tries in a row at its problem."""
    events, course = await record.stored_events("all"), record.enrolment.course
    runs: list[list[Answer]] = []
    for answer in events.answers:
        if not (runs and answer.helped and answer.item == runs[-1][-1].item):
            runs.append([])
        runs[-1].append(answer)
    found = [(answer, run) for run in runs for answer in run if answer.number == number]
    if not found:
        raise StudyMateError(f"There is no answer {number}.", "NOT_FOUND", remedy=Remedy.LIST_ANSWERS)
    [(chosen, run)] = found
    problem = find_problem(course.stored_topic(chosen.topic), chosen.item)

    def form(answer: Answer) -> str | int:
        words = events.words.get(answer.number)
        return answer_form(problem, words, course.language) if words and not answer.gave_up else answer.number

    return [answer for answer in run if form(answer) == form(chosen)]


def _known_topic(record: LearnerRecord, name: str | None) -> str:
    course = record.enrolment.course
    topic = course.topic_named(check_id(name, "topic"))
    if not isinstance(course, Course) and record.progress.status(topic.id) == "new":
        raise StudyMateError(f"This learner has no answers on {topic.title!r}", "NOT_FOUND")
    return topic.id


async def _open_wording(record: LearnerRecord, topic_id: str, given: str) -> str:
    held = (await record.load_topic(topic_id)).open_misconceptions
    matching = [given] if given in held else [wording for wording in held if same_misconception(given, wording)]
    if len(matching) != 1:
        raise StudyMateError(
            "That names no one open misconception of this topic.", "NOT_FOUND", remedy=Remedy.LIST_MISCONCEPTIONS
        )
    return matching[0]


def standing(topic: Topic, state: TopicState) -> dict[str, Any]:
    """Describe where a learner stands on a topic, as `override` and `why` return it."""
    return {
        "topic": topic.id,
        "title": topic.title,
        "status": status(state),
        "action": decide(state).value,
        "understanding": understanding(state) if state.answers else None,
        "evidence": state.answers,
        "misconceptions": state.open_misconceptions,
        "reason": explain(state),
        "would_change": what_would_change(state),
    }
