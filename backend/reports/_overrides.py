"""What a teacher may change, and who is a teacher."""

import re
from typing import Any, Literal

from ..checks import check_count, check_flag, check_id, check_text, invalid
from ..courses.course import Course
from ..db.connect import StoreLike, as_store
from ..db.store import Call, arun
from ..errors import StudyMateError
from ..learning.misconceptions import same_misconception
from ..learning.state import MarkKind
from ..storage.catalogue import CourseLike, as_course, as_topic, stored_course
from ..storage.conversations import change_key
from ..storage.learner_record import Contention, Record
from ._why import named_topic, standing


async def override(
    user_id: str,
    *,
    by: str,
    why: str,
    answer: int | None = None,
    correct: bool | None = None,
    topic: str | None = None,
    close: str | None = None,
    mark: Literal["mastered", "open"] | None = None,
    course: CourseLike = None,
    store: StoreLike = None,
) -> dict[str, Any]:
    """Correct a grade (`answer`, `correct`), `close` a misconception of a `topic`, or `mark` a `topic`.

    The original stays on record. Returns the topic's standing afterwards.
    """
    user_id, database = check_id(user_id, "user_id"), as_store(store)
    signed = {"made_by": check_id(by, "by"), "why": check_text(why, "why").strip(), "key": change_key()}
    if not signed["why"]:
        raise invalid("why", "is required")
    if [answer, close, mark].count(None) != 2 or (answer is None) != (correct is None):
        raise StudyMateError("Give exactly one change: an answer and its right grade, a misconception, or a mark")
    if mark not in (None, "mastered", "open"):
        raise invalid("mark", "must be mastered or open")
    course = await stored_course(course, database)
    contention = Contention()
    while True:
        record = await Record.load(database, user_id, course.id)
        if not record.loaded["version"]:
            raise StudyMateError(f"{user_id!r} has no record in this course", "NOT_FOUND")
        done = next((each for each in (await record.stored_events()).marks if each.key == signed["key"]), None)
        if done:  # Only the reply to the commit was lost.
            return standing(named_topic(course, done.topic), await record.state(done.topic))
        kind: MarkKind
        if answer is not None:
            topic_id, kind = await _topic_of(record, answer), "right" if check_flag(correct, "correct") else "wrong"
            if topic is not None and as_topic(course, topic).id != topic_id:
                raise invalid("topic", f"does not hold answer {answer}, which is on {topic_id!r}")
        else:
            topic_id, kind = _known_topic(record, course, topic), mark or "close"
        wording = None if close is None else await _open_wording(record, topic_id, check_text(close, "close"))
        await record.add_mark(topic_id, kind, answer=answer, misconception=wording, **signed)
        if await record.commit():
            return standing(named_topic(course, topic_id), await record.state(topic_id))
        await contention.pause()


async def _topic_of(record: Record, number: int) -> str:
    check_count(number, "answer")
    for answer in (await record.stored_events()).answers:
        if answer.number == number:
            return answer.topic
    raise StudyMateError(f"There is no answer {number}. `studymate why` lists their numbers.", "NOT_FOUND")


def _known_topic(record: Record, course: Course, name: str | None) -> str:
    topic = as_topic(course, name)
    if not course.topics and record.standing(topic.id).status == "new":
        raise StudyMateError(f"This learner has no answers on {topic.title!r}", "NOT_FOUND")
    return topic.id


async def _open_wording(record: Record, topic_id: str, given: str) -> str:
    held = (await record.state(topic_id)).open_misconceptions
    matching = [given] if given in held else [wording for wording in held if same_misconception(given, wording)]
    if len(matching) != 1:
        raise StudyMateError(
            "That names no one open misconception of this topic. `studymate why` lists them.", "NOT_FOUND"
        )
    return matching[0]


async def set_teacher(
    user_id: str, *, teaches: bool = True, course: CourseLike = None, store: StoreLike = None
) -> list[str]:
    """Let a signed-in Supabase user read a course's progress and conversations, or stop them. Returns its teachers."""
    user_id = check_id(user_id, "user_id")
    if re.fullmatch(r"[^@|]+@[^@]+\.\w+", user_id):
        raise invalid("user_id", "must be the teacher's Supabase user id, not their email address")
    if re.fullmatch(r"[\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12}", user_id):
        user_id = user_id.lower()  # As access tokens spell it.
    arguments = {"user_id": user_id, "teaches": check_flag(teaches, "teaches")}
    course_id = check_id(as_course(course).id, "course")
    call = Call("set_teacher", arguments | {"course_id": course_id}, lambda got: list(got["teachers"]), writes=True)
    return await arun(as_store(store), call)
