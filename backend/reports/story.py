"""What happened with one learner in a course: their conversation, their answers and each decision."""

from dataclasses import dataclass
from datetime import datetime

from ..courses.topics import Topic, find_problem
from ..courses.uncharted import AnyCourse
from ..db.store import Store, arun
from ..learning.corrections import corrections, with_correction
from ..learning.policy import explain, what_would_change
from ..learning.state import Answer, Mark, MarkKind
from ..marking.as_asked import AsAsked
from ..marking.checking import chosen_text
from ..school.people import Person
from ..storage.concerns import Concern, open_concerns
from ..storage.events import Decision, Events, load_events
from ..storage.notes import Note, Notebook
from ..storage.transcripts import Line, Transcript, load_transcripts
from ..times import moment
from ._history import LearnerHistory, topics_shown
from .attention import last_seen
from .mastery import Cell, cell_of

MESSAGES_PER_PAGE = 40


@dataclass(frozen=True, kw_only=True)
class GivenAnswer:
    """With its mark as that now stands."""

    number: int
    at: datetime
    topic: str
    question_id: str | None
    # As it was asked.
    question: str | None
    # What the course accepts today.
    key: list[str]
    # None for an imported answer, and once its message has been pruned.
    words: str | None
    # Its message was edited or deleted after it was marked.
    words_changed: bool
    # The choice that a bare letter stands for.
    chose: str | None
    correct: bool
    helped: bool
    misconception: str | None
    # `key`, `model`, `teacher`, `import` or `app`.
    graded_by: str
    # Its first mark, where that has since been changed.
    first_correct: bool | None
    # It was a retry that a false mark forced, and does not count.
    set_aside: bool
    # The learner says that its mark is wrong, and nobody has ruled on that.
    is_disputed: bool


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
    answers: list[GivenAnswer]
    decisions: list[DecisionMade]
    changes: list[TeacherChange]


@dataclass(frozen=True, kw_only=True)
class Story:
    learner: Person
    last_seen: datetime | None
    # The open ones.
    concerns: list[Concern]
    # The id of the topic that the tutor has them on, or that a teacher has sent them to.
    current_topic: str | None
    # Every topic, begun or not.
    topics: list[TopicStory]
    # A page of their conversation with the tutor, oldest first, and the `before` that gives the page above it.
    conversation: list[Line]
    earlier: int | None
    # What is remembered about them. Empty until they have taken part: see `has_taken_part`.
    notes: list[Note]


async def story(store: Store, course: AnyCourse, learner: Person, before: int | None = None) -> Story:
    [events] = await load_events(store, course.id, [learner.id], "all")
    transcript = await _transcript(store, course, learner.id, MESSAGES_PER_PAGE + 1, before)
    latest = transcript if before is None else await _transcript(store, course, learner.id, 2)
    pupil = LearnerHistory.of(events)
    lines = list(transcript.lines[-MESSAGES_PER_PAGE:])
    return Story(
        learner=learner,
        last_seen=last_seen(pupil, latest),
        concerns=[each for each in await arun(store, open_concerns(course.id)) if each.learner == learner.id],
        current_topic=transcript.topic,
        topics=[_topic_story(topic, pupil, events) for topic in topics_shown(course, [pupil])],
        conversation=lines,
        earlier=lines[0].position if len(lines) < len(transcript.lines) else None,
        notes=await arun(store, Notebook(learner.id).notes()) if _has_taken_part(events, latest) else [],
    )


async def has_taken_part(store: Store, course: AnyCourse, user_id: str) -> bool:
    """Notes span courses. A teacher can list or import any id, so only the learner's own work here opens them."""
    [events] = await load_events(store, course.id, [user_id])
    return _has_taken_part(events, await _transcript(store, course, user_id, 0))


def _has_taken_part(events: Events, transcript: Transcript) -> bool:
    return transcript.has_met_tutor or any(answer.graded_by != "import" for answer in events.answers)


async def _transcript(
    store: Store, course: AnyCourse, user_id: str, limit: int, before: int | None = None
) -> Transcript:
    return (await load_transcripts(store, course.id, [user_id], limit, before=before))[user_id]


def _topic_story(topic: Topic, pupil: LearnerHistory, events: Events) -> TopicStory:
    state, corrected_by = pupil.state(topic.id), corrections(events.marks)
    answers = sorted((answer for answer in events.answers if answer.topic == topic.id), key=lambda answer: answer.at)
    return TopicStory(
        id=topic.id,
        title=topic.title,
        standing=cell_of(state),
        reason=explain(state),
        would_change=what_would_change(state),
        misconceptions=state.open_misconceptions,
        pleas=sum(mark.topic == topic.id for mark in pupil.pleas),
        answers=[_given(topic, answer, corrected_by.get(answer.number), pupil, events) for answer in answers],
        decisions=[_decision(decision) for decision in events.decisions if decision.topic == topic.id],
        changes=[_change(mark) for mark in events.marks if mark.topic == topic.id and mark.made_by is not None],
    )


def _given(topic: Topic, first: Answer, correction: Mark | None, pupil: LearnerHistory, events: Events) -> GivenAnswer:
    answer, words = with_correction(first, correction), events.words.get(first.number)
    problem, asking = find_problem(topic, answer.item), events.askings.get(answer.number, AsAsked())
    return GivenAnswer(
        number=answer.number,
        at=moment(answer.at),
        topic=topic.id,
        question_id=answer.item,
        question=asking.text(problem),
        key=list(problem.answers) if problem else [],
        words=words,
        words_changed=first.number in events.changed_words,
        chose=chosen_text(problem, words) if problem and words and asking.asks(problem) else None,
        correct=answer.correct,
        helped=answer.helped,
        misconception=answer.misconception,
        graded_by=answer.graded_by,
        first_correct=None if first.correct == answer.correct else first.correct,
        set_aside=bool(correction and correction.set_aside),
        is_disputed=any(dispute.answer.number == answer.number for dispute in pupil.disputes),
    )


def _decision(stored: Decision) -> DecisionMade:
    return DecisionMade(
        at=moment(stored.at), action=stored.action, reason=stored.reason, last_answer=stored.last_answer
    )


def _change(mark: Mark) -> TeacherChange:
    return TeacherChange(
        at=moment(mark.created_at), change=mark.kind, answer=mark.answer, by=mark.made_by or "", why=mark.why or ""
    )
