"""Adding answers to a record so that one which is both in the chat and recorded by the app counts once."""

from ...errors import StudyMateError
from ...learning.learner import may_have_answered
from ...learning.state import Answer
from ...learning.twins import ChatAnswer, find_twin, joined
from ...storage.learner_record import LearnerRecord
from ...storage.twins import possible_twins


async def add_recorded(record: LearnerRecord, recorded: Answer) -> None:
    """Add an answer that the app graded, and that names no message."""
    if recorded.item and may_have_answered(record.progress.state(recorded.topic), recorded.item):
        stored = await possible_twins(record.enrolment, [recorded.item], around=recorded.at)
        if twin := find_twin(recorded, stored.from_chat):
            recorded = joined(recorded, twin.answer)
    await record.add_answer(recorded)


async def add_recorded_for_message(record: LearnerRecord, recorded: Answer, *, has_own_time: bool) -> None:
    """Add an answer that the app graded, and that names its message."""
    stored = await possible_twins(record.enrolment, [], around=recorded.at, message_id=recorded.message_id)
    if stored.said_at is None:
        raise StudyMateError("message_id names no user message in a conversation that this learner owns", "NOT_FOUND")
    if not has_own_time:
        recorded = recorded._replace(at=record.progress.time_for(recorded.topic, stored.said_at))
    if stored.of_message is None:
        return await record.add_answer(recorded)
    earlier, course_id = stored.of_message
    if course_id != record.enrolment.course.id:
        raise StudyMateError("That message counts as an answer in another course already", "CONSTRAINT_VIOLATION")
    if earlier.graded_by != "app":
        # A message that is recorded first is never read, so what a reading adds must not count in this order either.
        return await record.add_answer(joined(recorded, earlier._replace(helped=False, retry=None)))
    if (earlier.topic, earlier.item, earlier.correct) != (recorded.topic, recorded.item, recorded.correct):
        raise StudyMateError("Another answer has been recorded for that message already", "CONSTRAINT_VIOLATION")


async def add_from_chat(record: LearnerRecord, topic_id: str, found: list[ChatAnswer]) -> None:
    """Add the answers that were read from a conversation, oldest first."""
    state = record.progress.state(topic_id)
    items = {each.answer.item for each in found if each.answer.item and may_have_answered(state, each.answer.item)}
    answers = {each.answer.message_id: each.answer for each in found}
    if items:
        stored = await possible_twins(record.enrolment, items, around=found[0].asked_at or found[0].answer.at)
        unmatched = list(found)
        for recorded in stored.recorded:
            if twin := find_twin(recorded, unmatched):
                unmatched.remove(twin)
                answers[twin.answer.message_id] = joined(recorded, twin.answer)
    for answer in answers.values():
        await record.add_answer(answer)
