"""A teacher sends a learner to a topic."""

from dataclasses import replace

from ..checks import check_id, check_text
from ..courses.course import Course
from ..db.store import Store
from ..storage.keys import change_key
from ..storage.learner_record import Enrolment, LearnerRecord
from ..storage.updating import update_record


async def move_learner(store: Store, course: Course, user_id: str, topic: str, *, by: str, why: str) -> None:
    """The tutor takes the topic up at their next message or visit, whatever its prerequisites.

    The topic is opened too, or the tutor would leave one that is mastered or stuck at once.
    """
    topic_id = course.topic_named(check_id(topic, "topic")).id
    made_by, reason, key = check_id(by, "by"), check_text(why, "why"), change_key()

    async def move(record: LearnerRecord) -> None:
        if any(mark.key == key for mark in (await record.stored_events()).marks):
            return  # Only the reply to the commit was lost.
        await record.add_mark(topic_id, "open", made_by=made_by, why=reason, key=key)
        # With a topic and no open problem, the tutor introduces the topic and poses one.
        bookmark = replace(record.bookmark, topic=topic_id, problem=None, shown=None, worked_mistake=None)
        record.set_bookmark(replace(bookmark, detour_left=0, back_to=None, reviewing=False, reviews=()))

    await update_record(lambda: LearnerRecord.load(Enrolment(store, user_id, course)), move)
