"""Who needs their teacher today, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from ..courses.topics import find_problem
from ..languages.english import plural
from ..learning.policy import status
from ..learning.state import Answer
from ..marking.checking import chosen_text
from ..school.people import Group, Person, person
from ..storage.concerns import Concern
from ..storage.transcripts import Transcript, load_transcripts
from ._disputes import Dispute
from ._history import LearnerHistory, load_histories
from .questions import QuestionResult, suspect_questions
from .wording import CONCERN_KINDS

# The most urgent first.
Reason = Literal["concern", "stuck", "dispute", "pleading", "hints", "quiet", "not_started"]
QUIET_AFTER = timedelta(days=7)
# Three may be no more than one question's hints.
FEWEST_PLEAS = 4
# Leaning on hints is taking one before half of the latest answers, and before three at least.
_LATEST_ANSWERS = 8
_FEWEST_HINTED = 3
_MOST_QUOTED = 3
_MOST_CHARS_QUOTED = 500


@dataclass(frozen=True, kw_only=True)
class Quote:
    words: str
    # What they were answering. None for a message that is quoted only because it is among their latest.
    question: str | None = None
    question_id: str | None = None
    # What the course accepts.
    key: tuple[str, ...] = ()
    # The choice that a bare letter stands for.
    chose: str | None = None


@dataclass(frozen=True, kw_only=True)
class Need:
    reason: Reason
    learner: Person
    # When it last showed; for one who has not started, when they were put on the roster.
    at: datetime | None
    summary: str
    # Its title, and its id.
    topic: str | None = None
    topic_id: str | None = None
    quotes: tuple[Quote, ...] = ()
    misconception: str | None = None
    # The concern to resolve, or the number of the disputed answer.
    concern_id: str | None = None
    answer: int | None = None


@dataclass(frozen=True, kw_only=True)
class Today:
    learners: int
    # How many of them have done anything in the last seven days.
    active: int
    # By reason, and then the latest first. Besides concerns and disputes, a learner has only their most urgent.
    needs: list[Need]
    # Those whose key looks wrong, which may be why some of these learners are here.
    suspect_questions: list[QuestionResult]


async def today(group: Group) -> Today:
    pupils, now = await load_histories(group, "wrong words"), datetime.now(UTC)
    transcripts = await load_transcripts(group.store, group.course.id, list(group.people), _MOST_QUOTED, role="user")
    cases = [_Case(group, pupil, transcripts[pupil.id], now) for pupil in pupils]
    needs = [need for case in cases for need in case.needs()]
    needs += [_concern(group, concern) for concern in await group.concerns()]
    needs.sort(key=lambda need: need.at or now, reverse=True)
    needs.sort(key=lambda need: get_args(Reason).index(need.reason))
    suspects = [result for result in suspect_questions(group.course, pupils) if result.prompt]
    active = sum(case.is_active for case in cases)
    return Today(learners=len(cases), active=active, needs=needs, suspect_questions=suspects)


def last_seen(pupil: LearnerHistory, transcript: Transcript) -> datetime | None:
    times = [line.at for line in transcript.lines if line.role == "user"]
    times += [moment(answer.at) for answer in pupil.answers[-1:]]
    times += [moment(mark.at) for mark in pupil.pleas[-1:]]
    return max(times, default=None)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _concern(group: Group, concern: Concern) -> Need:
    return Need(
        reason="concern",
        learner=group.people.get(concern.learner) or person(concern.learner, None),
        at=concern.at,
        summary=CONCERN_KINDS[concern.kind],
        quotes=() if concern.text is None else (Quote(words=concern.text),),
        concern_id=concern.id,
    )


class _Case:
    """One learner, looked at for each reason in turn."""

    def __init__(self, group: Group, pupil: LearnerHistory, transcript: Transcript, now: datetime) -> None:
        self._group, self._course, self._pupil, self._transcript = group, group.course, pupil, transcript
        self._learner = group.people[pupil.id]
        self._last_seen = last_seen(pupil, transcript)
        self._absence = now - self._last_seen if self._last_seen else None
        self.is_active = self._absence is not None and self._absence < QUIET_AFTER

    def needs(self) -> Iterator[Need]:
        yield from map(self._disputing, self._pupil.disputes)
        for look in (self._stuck, self._pleading, self._stuck_by_pleas, self._leaning, self._quiet, self._not_started):
            if need := look():
                yield need
                return

    def _disputing(self, dispute: Dispute) -> Need:
        answer = dispute.answer
        return Need(
            reason="dispute",
            learner=self._learner,
            at=moment(dispute.at),
            summary="Says that this answer should not have been marked wrong.",
            topic=self._title(answer.topic),
            topic_id=answer.topic,
            quotes=(self._quote(answer),) if answer.number in self._pupil.words else (),
            answer=answer.number,
        )

    def _stuck(self) -> Need | None:
        topics = [topic for topic in self._stuck_topics() if self._pupil.state(topic).tries >= FEWEST_PLEAS]
        if not topics:
            return None
        topic, *others = topics
        answers = [answer for answer in self._pupil.answers if answer.topic == topic]
        summary = f"{sum(answer.correct for answer in answers)} of {len(answers)} answers right."
        if others:
            summary += f" Also stuck on {plural(len(others), 'other topic')}."
        wrong = [answer for answer in answers if not answer.correct and answer.number in self._pupil.words]
        return Need(
            reason="stuck",
            learner=self._learner,
            at=moment(answers[-1].at),
            summary=summary,
            topic=self._title(topic),
            topic_id=topic,
            quotes=tuple(map(self._quote, wrong[-_MOST_QUOTED:])),
            misconception=next(reversed(self._pupil.state(topic).open_misconceptions), None),
        )

    def _pleading(self) -> Need | None:
        last_answer = max((answer.number for answer in self._pupil.answers), default=0)
        pleas = [mark for mark in self._pupil.pleas if mark.after_answer >= last_answer and mark.at > self._seen_to]
        if len(pleas) < FEWEST_PLEAS:
            return None
        summary = f"Asked for help or skipped {len(pleas)} times in a row, without trying an answer."
        return self._with_latest_words("pleading", moment(pleas[-1].at), summary, pleas[0].topic)

    def _stuck_by_pleas(self) -> Need | None:
        """They have answered since, on another topic."""
        for topic in self._stuck_topics():
            state = self._pupil.state(topic)
            summary = (
                f"Asked for help or skipped {state.pleas} times in a row, and the tutor left this topic for later."
            )
            return self._with_latest_words("pleading", moment(state.last_at), summary, topic)
        return None

    def _leaning(self) -> Need | None:
        after_a_hint = {mark.after_answer + 1 for mark in self._pupil.marks if mark.kind == "hint"}
        latest = self._pupil.answers[-_LATEST_ANSWERS:]
        hinted = [answer for answer in latest if answer.number in after_a_hint]
        if len(hinted) < _FEWEST_HINTED or 2 * len(hinted) < len(latest):
            return None
        summary = f"Took a hint before {len(hinted)} of their last {len(latest)} answers."
        return self._with_latest_words("hints", moment(hinted[-1].at), summary, hinted[-1].topic)

    def _quiet(self) -> Need | None:
        if self._absence is None or self.is_active or self._has_finished():
            return None
        summary = f"Nothing for {self._absence.days} days."
        return self._with_latest_words("quiet", self._last_seen, summary, self._transcript.topic)

    def _not_started(self) -> Need | None:
        if self._last_seen or self._has_finished():
            return None
        member = self._group.members.get(self._pupil.id)
        summary = (
            "Opened the course, and has said nothing."
            if self._transcript.has_met_tutor
            else "Has not opened the course."
        )
        return Need(
            reason="not_started", learner=self._learner, at=member.added_at if member else None, summary=summary
        )

    @property
    def _seen_to(self) -> float:
        """When a teacher last set one of their topics. What came before that has been dealt with."""
        return max((mark.at for mark in self._pupil.marks if mark.kind in ("open", "mastered")), default=0)

    def _stuck_topics(self) -> list[str]:
        """The one that they worked on last comes first."""
        states = self._pupil.learner.topics
        topics = [topic for topic, state in states.items() if status(state) == "stuck"]
        return sorted(topics, key=lambda topic: -states[topic].last_at)

    def _has_finished(self) -> bool:
        statuses = {status(self._pupil.state(topic.id)) for topic in self._course.teaching_order}
        return bool(statuses) and statuses <= {"mastered", "read"}

    def _with_latest_words(self, reason: Reason, at: datetime | None, summary: str, topic: str | None) -> Need:
        quotes = tuple(Quote(words=line.text[:_MOST_CHARS_QUOTED]) for line in self._transcript.lines)
        title = self._title(topic) if topic else None
        return Need(
            reason=reason, learner=self._learner, at=at, summary=summary, topic=title, topic_id=topic, quotes=quotes
        )

    def _quote(self, answer: Answer) -> Quote:
        problem = find_problem(self._course.stored_topic(answer.topic), answer.item)
        words = self._pupil.words[answer.number][:_MOST_CHARS_QUOTED]
        if problem is None:
            return Quote(words=words)
        chose = chosen_text(problem, words)
        return Quote(words=words, question=problem.prompt, question_id=problem.id, key=problem.answers, chose=chose)

    def _title(self, topic_id: str) -> str:
        return self._course.stored_topic(topic_id).title
