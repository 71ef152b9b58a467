"""The class report as typed data. `report` returns it as dicts, and the OpenAPI document takes its schema from it."""

from collections import Counter
from dataclasses import dataclass, is_dataclass
from datetime import datetime
from typing import Any, Literal

from ..kinds import MarkOutcome
from ..learning.policy import status, understanding
from ..learning.state import Status
from ..storage.concerns import Concern
from ..times import iso, moment
from ._counts import count_answers
from ._history import LearnerHistory, topics_shown
from ._mistakes import held_misconceptions
from ._trouble import Trouble, TroubleKind, weak_topics
from .class_picture import ClassPicture, Quote
from .questions import QuestionResult, question_results

_UNACCEPTED_SHOWN = 3
_LATEST_SHOWN = 10


@dataclass
class ReportTopic:
    id: str
    title: str


@dataclass
class ReportCell:
    status: Status
    understanding: float | None
    answers: int
    chance: float | None
    misconceptions: list[str]
    next_review: datetime | None


@dataclass
class ReportQuote:
    question: str | None
    words: str
    chose: str | None


@dataclass
class NeedsHelp(ReportCell):
    learner: str
    topic: str
    reason: TroubleKind
    summary: str
    right: int
    helped: int
    partly: int
    gave_up: int
    pleas: int
    # Of their latest answers: whether each was right, and how it was marked.
    latest: list[bool]
    latest_marks: list[MarkOutcome | Literal["gave_up"]]
    evidence: list[ReportQuote]
    also: list[str]


@dataclass
class ReportDispute(ReportQuote):
    learner: str
    topic: str
    answer: int
    at: datetime


@dataclass
class ReportMisconception:
    misconception: str
    topic: str
    learners: int
    open_for: list[str]


@dataclass
class ReportUnaccepted:
    answer: str
    learners: int


@dataclass
class ReportQuestion:
    id: str
    topic: str
    prompt: str | None
    answers: int
    learners: int
    share_right: float
    partly: int
    gave_up: int
    unaccepted: list[ReportUnaccepted]
    warning: str | None


@dataclass
class ReportModel:
    # None for marks that were stored without the name.
    name: str | None
    marks: int
    overruled: int


@dataclass
class ReviewDue:
    learner: str
    topic: str
    since: datetime


@dataclass
class ReportLearner:
    id: str
    name: str
    class_name: str | None
    topics: dict[str, ReportCell]


@dataclass
class Report:
    concerns: list[Concern]
    course: str
    title: str
    credit: str
    made_at: datetime
    answers: int
    topics: list[ReportTopic]
    needs_help: list[NeedsHelp]
    disputes: list[ReportDispute]
    misconceptions: list[ReportMisconception]
    questions: list[ReportQuestion]
    models: list[ReportModel]
    reviews_due: list[ReviewDue]
    learners: list[ReportLearner]


def class_report(picture: ClassPicture) -> Report:
    course, pupils, troubles = picture.group.course, picture.pupils, picture.troubles
    topics = [ReportTopic(topic.id, topic.title) for topic in topics_shown(course, pupils)]
    needs_help = [_needs_help(picture, pupil, troubles[pupil.id]) for pupil in pupils if pupil.id in troubles]
    return Report(
        concerns=picture.concerns,
        course=course.id,
        title=course.title or "Learners with no course",
        credit=course.credit,
        made_at=picture.now,
        answers=sum(pupil.evidence for pupil in pupils),
        topics=topics,
        needs_help=sorted(needs_help, key=lambda each: _urgency(each, troubles[each.learner])),
        disputes=_disputes(picture),
        misconceptions=_misconceptions(pupils),
        questions=[_question(result) for result in question_results(course, pupils)],
        models=_models(pupils),
        reviews_due=_reviews_due(picture),
        learners=[_learner(picture, pupil, topics) for pupil in pupils],
    )


def as_plain(value: Any) -> Any:
    """Turn dataclasses into dicts, and times into text, at any depth."""
    if isinstance(value, datetime):
        return iso(value.timestamp())
    if isinstance(value, list):
        return [as_plain(each) for each in value]
    if isinstance(value, dict):
        return {name: as_plain(each) for name, each in value.items()}
    return as_plain(vars(value)) if is_dataclass(value) else value


def _learner(picture: ClassPicture, pupil: LearnerHistory, topics: list[ReportTopic]) -> ReportLearner:
    person = picture.group.people[pupil.id]
    cells = {topic.id: _cell(pupil, topic.id) for topic in topics}
    return ReportLearner(person.id, person.name, person.class_name, cells)


def _cell(pupil: LearnerHistory, topic: str) -> ReportCell:
    state = pupil.state(topic)
    return ReportCell(
        status=status(state),
        understanding=understanding(state) if state.answers else None,
        answers=state.answers,
        chance=pupil.chances.get(topic),
        misconceptions=state.open_misconceptions,
        next_review=moment(state.next_review) if state.next_review else None,
    )


def _needs_help(picture: ClassPicture, pupil: LearnerHistory, trouble: Trouble) -> NeedsHelp:
    answers = [answer for answer in pupil.answers_on(trouble.topic) if not answer.retry]
    counts, latest = count_answers(answers), answers[-_LATEST_SHOWN:]
    return NeedsHelp(
        **vars(_cell(pupil, trouble.topic)),
        learner=pupil.id,
        topic=trouble.topic,
        reason=trouble.kind,
        summary=trouble.summary,
        right=counts.right,
        helped=sum(answer.correct and answer.helped for answer in answers),
        partly=counts.partly,
        gave_up=counts.gave_up,
        pleas=pupil.state(trouble.topic).pleas,
        latest=[answer.correct for answer in latest],
        latest_marks=["gave_up" if answer.gave_up else answer.outcome for answer in latest],
        evidence=[_quote(quote) for quote in picture.latest_mistakes(pupil, trouble.topic)],
        also=[topic for topic in weak_topics(pupil) if topic != trouble.topic],
    )


def _urgency(each: NeedsHelp, trouble: Trouble) -> tuple[bool, float]:
    """A sort key, with the most urgent lowest."""
    return each.status != "stuck", trouble.standing


def _quote(quote: Quote) -> ReportQuote:
    return ReportQuote(quote.question, quote.words, quote.chose)


def _disputes(picture: ClassPicture) -> list[ReportDispute]:
    return [
        ReportDispute(
            **vars(_quote(picture.quote(pupil, dispute.answer))),
            learner=pupil.id,
            topic=dispute.answer.topic,
            answer=dispute.answer.number,
            at=moment(dispute.at),
        )
        for pupil in picture.pupils
        for dispute in pupil.disputes
    ]


def _models(pupils: list[LearnerHistory]) -> list[ReportModel]:
    """The one with most marks first."""
    marks = [mark for pupil in pupils for mark in pupil.model_marks]
    overruled = Counter(mark.model for mark in marks if mark.is_overruled)
    given = Counter(mark.model for mark in marks)
    return [ReportModel(name, count, overruled[name]) for name, count in given.most_common()]


def _reviews_due(picture: ClassPicture) -> list[ReviewDue]:
    return [
        ReviewDue(pupil.id, topic, moment(state.next_review))
        for pupil in picture.pupils
        for topic, state in pupil.learner.topics.items()
        if state.next_review and state.next_review <= picture.now.timestamp()
    ]


def _question(result: QuestionResult) -> ReportQuestion:
    commonest = result.unaccepted[:_UNACCEPTED_SHOWN]
    return ReportQuestion(
        id=result.id,
        topic=result.topic,
        prompt=result.prompt,
        answers=result.answers,
        learners=result.learners,
        share_right=result.share_right,
        partly=result.partly,
        gave_up=result.gave_up,
        unaccepted=[ReportUnaccepted(each.answer, len(each.learners)) for each in commonest],
        warning=result.warning,
    )


def _misconceptions(pupils: list[LearnerHistory]) -> list[ReportMisconception]:
    """List them, the commonest first."""
    found = [
        ReportMisconception(held.wording, held.topic, len(held.holders), open_for=held.open_for)
        for held in held_misconceptions(pupils)
    ]
    return sorted(found, key=lambda each: (-each.learners, -len(each.open_for)))
