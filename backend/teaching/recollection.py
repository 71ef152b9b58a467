"""What is remembered of a learner, within a fixed budget, for a model that writes for them."""

from dataclasses import asdict, dataclass

from ..courses.topics import Topic
from ..db.steps import arun_steps
from ..db.store import Store, arun
from ..learning.misconceptions import was_pruned
from ..llm.models import excerpt
from ..recall.about import recall_for_prompt
from ..safety.concerns import find_concern
from ..storage.conversations import Conversation
from ..storage.learner_record import LearnerRecord
from ..storage.profile import load_profile

_MOST_NOTES = 10
_MOST_COURSES = 5
_MOST_MASTERED = 12
_OPENING_MESSAGES = 3
_RECENT_MESSAGES = 6
_MOST_RECALLED = 3
_CHARS_OF_A_NOTE = 200
_CHARS_OF_A_MESSAGE = 400


@dataclass(frozen=True)
class Slip:
    """An answer that has just gone wrong."""

    question: str
    answer: str
    misconception: str | None


def quotable(text: str, most: int) -> str:
    """Both ends of a text; or nothing, if it is a disclosure, since that is for an adult and not for a lesson."""
    shortened = excerpt(text, most)
    return "" if find_concern(shortened) else shortened


async def notes_and_mastery(store: Store, user_id: str) -> dict[str, object]:
    profile = await arun_steps(store, load_profile(user_id))
    # Goals come last, so that they are the last to be left out.
    notes = sorted(profile.notes, key=lambda note: note.kind == "goal")[-_MOST_NOTES:]
    mastered = []
    for course in sorted(profile.courses, key=lambda course: course.active_at)[-_MOST_COURSES:]:
        topics = sorted((state.last_at, topic) for topic, state in course.states.items() if state.mastered)
        if titles := [course.titles.get(topic, topic) for _, topic in topics[-_MOST_MASTERED:]]:
            mastered.append({"course": course.title, "topics": titles})
    return {
        "notes_on_the_learner": [text for note in notes if (text := quotable(note.text, _CHARS_OF_A_NOTE))],
        "mastered": mastered,
    }


@dataclass(frozen=True)
class Recollection:
    """Call it with the topic that is to be written on. Nothing is fetched before that."""

    record: LearnerRecord
    # The conversation in which they are being taught, if there is one yet.
    session_id: str | None
    slip: Slip | None = None

    async def __call__(self, topic: Topic) -> dict[str, object]:
        enrolment = self.record.enrolment
        known = await notes_and_mastery(enrolment.store, enrolment.user_id)
        misconceptions = self.record.progress.state(topic.id).open_misconceptions
        known["misconceptions"] = [wording for wording in misconceptions if not was_pruned(wording)]
        # What this call has marked is not in the store yet.
        progress, course = self.record.progress, enrolment.course
        just_mastered = [each for each in sorted(progress.changed_topics) if progress.status(each) == "mastered"]
        known["just_mastered"] = [course.stored_topic(each).title for each in just_mastered[-_MOST_MASTERED:]]
        if self.slip:
            slip = {name: quotable(text or "", _CHARS_OF_A_MESSAGE) for name, text in asdict(self.slip).items()}
            known["went_wrong"] = slip
        return known | await self._said(topic)

    async def _said(self, topic: Topic) -> dict[str, object]:
        """The recent turns; and from before them, how the conversation opened and what bears on the topic."""
        if self.session_id is None:
            return {}
        store, user_id = self.record.enrolment.store, self.record.enrolment.user_id
        conversation = Conversation(self.session_id)
        recent = (await arun(store, conversation.page(_RECENT_MESSAGES))).rows
        opening = (await arun(store, conversation.page(_OPENING_MESSAGES, after=0))).rows
        opening = [row for row in opening if row.role == "user" and row not in recent]
        shown = [row.position for row in (*opening, *recent)]
        search = recall_for_prompt(user_id, topic.title, limit=_MOST_RECALLED, session_id=self.session_id, shown=shown)
        earlier = [row.content for row in opening]
        earlier += [message.content for message in await arun_steps(store, search) if message.role == "user"]
        turns = [(row.role, quotable(row.content, _CHARS_OF_A_MESSAGE)) for row in recent]
        return {
            "said_earlier": [text for each in earlier if (text := quotable(each, _CHARS_OF_A_MESSAGE))],
            "recent_turns": [{"role": role, "text": text} for role, text in turns if text],
        }
