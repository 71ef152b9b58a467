"""What `report` returns, for the OpenAPI document. A test holds the two together."""

from datetime import datetime

from pydantic import BaseModel

from ....learning.state import Status
from ....storage.concerns import Concern


class ReportTopic(BaseModel):
    id: str
    title: str


class ReportCell(BaseModel):
    status: Status
    understanding: float | None
    answers: int
    chance: float | None
    misconceptions: list[str]
    next_review: datetime | None


class ReportQuote(BaseModel):
    question: str | None
    words: str
    chose: str | None


class NeedsHelp(ReportCell):
    learner: str
    topic: str
    right: int
    helped: int
    pleas: int
    latest: list[bool]
    evidence: list[ReportQuote]
    also: list[str]


class ReportDispute(ReportQuote):
    learner: str
    topic: str
    answer: int
    at: datetime


class ReportMisconception(BaseModel):
    misconception: str
    topic: str
    learners: int
    open_for: list[str]


class ReportUnaccepted(BaseModel):
    answer: str
    learners: int


class ReportQuestion(BaseModel):
    id: str
    topic: str
    prompt: str | None
    answers: int
    learners: int
    share_right: float
    unaccepted: list[ReportUnaccepted]
    warning: str | None


class ReviewDue(BaseModel):
    learner: str
    topic: str
    since: datetime


class ReportLearner(BaseModel):
    id: str
    name: str
    class_name: str | None
    topics: dict[str, ReportCell]


class Report(BaseModel):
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
    reviews_due: list[ReviewDue]
    learners: list[ReportLearner]
