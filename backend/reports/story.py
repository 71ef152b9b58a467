"""What happened with one learner in a course: their conversation, their answers and each decision."""

from dataclasses import dataclass, replace
from datetime import datetime

from ..courses.topics import Topic
from ..courses.uncharted import AnyCourse
from ..db.store import Store, arun
from ..learning.corrections import undoable
from ..learning.policy import explain, what_would_change
from ..learning.state import Mark, MarkKind
from ..school.people import Person, staff_names
from ..school.written import written_topics
from ..storage.concerns import Concern, find_concerns
from ..storage.events import Decision, Events, load_events
from ..storage.notes import Note, Notebook
from ..storage.people import load_identities
from ..storage.transcripts import Line, Transcript, load_transcripts
from ..times import moment
from ._counts import Counts, count_answers
from ._history import LearnerHistory, topics_shown
from .attention import last_seen
from .given_answers import GivenAnswer, given_answers
from .mastery import Cell, cell_of

MESSAGES_PER_PAGE = 40


@dataclass(frozen=True, kw_only=True)
class DecisionMade:
    at: datetime
    action: str
    reason: str
    # It rests on the topic's answers up to this number.
    last_answer: int


@dataclass(frozen=True, kw_only=True)
class TeacherChange:
    at: datetime
    change: MarkKind
    answer: int | None
    by: str
    why: str


@dataclass(frozen=True, kw_only=True)
class TopicStory:
    id: str
    title: str
    standing: Cell
    reason: str
    would_change: str
    misconceptions: list[str]
    # Hints and skips.
    pleas: int
    counts: Counts
    answers: list[GivenAnswer]
    decisions: list[DecisionMade]
    changes: list[TeacherChange]
    # A teacher's move to it, or marking of it as mastered, stands.
    can_undo: bool


@dataclass(frozen=True, kw_only=True)
class Story:
    learner: Person
    last_seen: datetime | None
    # The open ones, and the others.
    concerns: list[Concern]
    resolved_concerns: list[Concern]
    # The positions of the messages in their conversation that raised one.
    concerning_lines: list[int]
    # The id of the topic that the tutor has them on, or that a teacher has sent them to.
    current_topic: str | None
    # Every topic, begun or not.
    topics: list[TopicStory]
    # A page of their conversation with the tutor, oldest first, and the `before` that gives the page above it.
    conversation: list[Line]
    earlier: int | None
    # What is remembered about them. Empty until they have taken part: see `has_taken_part`.
    notes: list[Note]
    # What to call those who made a change or resolved a concern, by id.
    staff: dict[str, str]


async def story(store: Store, course: AnyCourse, learner: Person, before: int | None = None) -> Story:
    [events] = await load_events(store, course.id, [learner.id], "all")
    transcript = await _transcript(store, course, learner.id, MESSAGES_PER_PAGE + 1, before)
    latest = transcript if before is None else await _transcript(store, course, learner.id, 2)
    pupil = LearnerHistory.of(events)
    lines = list(transcript.lines[-MESSAGES_PER_PAGE:])
    concerns = await arun(store, find_concerns(course_id=course.id, user_id=learner.id))
    in_conversation = [each for each in concerns if each.session_id == transcript.session_id]
    adults = [mark.made_by for mark in events.marks if mark.made_by]
    adults += [note.by for concern in concerns for note in concern.resolutions]
    written = (await written_topics(store, course, [learner.id])).get(learner.id, {})
    topics = [written.get(topic.id, topic) for topic in topics_shown(course, [pupil])]
    notes = []
    if await has_taken_part(store, course, learner.id):
        notes = await arun(store, Notebook(learner.id).notes(with_summaries=True))
    return Story(
        learner=learner,
        last_seen=last_seen(pupil, latest),
        concerns=[each for each in concerns if not each.resolutions],
        resolved_concerns=[each for each in concerns if each.resolutions],
        concerning_lines=[each.position for each in in_conversation if each.position],
        current_topic=transcript.topic,
        topics=[_topic_story(each, pupil, events, course.language, is_written=each.id in written) for each in topics],
        conversation=lines,
        earlier=lines[0].position if len(lines) < len(transcript.lines) else None,
        # A teacher cannot read the learner's other conversations, and so not their summaries either.
        notes=[note for note in notes if note.session_id in (None, transcript.session_id)],
        staff=await staff_names(store, adults),
    )


async def has_taken_part(store: Store, course: AnyCourse, user_id: str) -> bool:
    """Notes span courses. A teacher can list or import any id, so only the learner's own work here opens them."""
    return course.id in (await load_identities(store, [user_id]))[user_id].taken_part_in


async def _transcript(
    store: Store, course: AnyCourse, user_id: str, limit: int, before: int | None = None
) -> Transcript:
    return (await load_transcripts(store, course.id, [user_id], limit, before=before))[user_id]


def _topic_story(topic: Topic, pupil: LearnerHistory, events: Events, language: str, *, is_written: bool) -> TopicStory:
    state, answers = pupil.state(topic.id), given_answers(topic, events, language)
    if is_written:  # Nobody else is asked those questions.
        answers = [replace(answer, can_be_ruled_on=False) for answer in answers]
    return TopicStory(
        id=topic.id,
        title=topic.title,
        standing=cell_of(state),
        reason=explain(state),
        would_change=what_would_change(state),
        misconceptions=state.open_misconceptions,
        pleas=sum(mark.topic == topic.id for mark in pupil.pleas),
        counts=count_answers(pupil.answers_on(topic.id)),
        answers=answers,
        decisions=[_decision(decision) for decision in events.decisions if decision.topic == topic.id],
        changes=[_change(mark) for mark in events.marks if mark.topic == topic.id and mark.made_by is not None],
        can_undo=undoable(pupil.marks, topic.id) is not None,
    )


def _decision(stored: Decision) -> DecisionMade:
    return DecisionMade(
        at=moment(stored.at), action=stored.action, reason=stored.reason, last_answer=stored.last_answer
    )


def _change(mark: Mark) -> TeacherChange:
    return TeacherChange(
        at=moment(mark.created_at), change=mark.kind, answer=mark.answer, by=mark.made_by or "", why=mark.why or ""
    )
