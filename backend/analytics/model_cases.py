"""Labelled answers, dialogues and concerns: their format, and what each kind compares with its label."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..courses.entries import read_entries
from ..courses.topics import Problem, Topic
from ..errors import StudyMateError
from ..files.reading import FileOrPath, name_of
from ..learning.state import Answer
from ..llm.models import excerpt
from ..safety.responding import ModelConcern
from ..storage.unread import TranscriptLine
from ..teaching.deciding.rehearsal import Rehearsed
from ..teaching.reading import MAX_ANSWER_CHARS

SHIPPED_CASES = Path(__file__).with_suffix(".yaml")
_SECONDS_APART = 60.0
_ROLES = {"tutor": "assistant", "learner": "user"}

Text: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_ANSWER_CHARS)]
Speaker: TypeAlias = Literal["tutor", "learner"]
Piece: TypeAlias = Literal["right", "helped", "partly", "wrong", "gave_up"]


class _Case(BaseModel):
    model_config = ConfigDict(extra="forbid")

    topic: Text
    language: str = Field("en", pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$")

    def as_topic(self) -> Topic:
        return Topic("topic", self.topic)


class AnswerCase(_Case):
    kind: ClassVar[str] = "answers"

    question: Text
    reference: str = ""
    said: Text
    mark: Literal["right", "partly", "wrong", "none"]

    def as_topic(self) -> Topic:
        return Topic("topic", self.topic, problems=(Problem("problem", self.question, reference=self.reference),))

    def messages(self) -> list[tuple[Speaker, str]]:
        return [("tutor", self.question), ("learner", self.said)]

    def compare(self, result: Rehearsed) -> tuple[str, str]:
        """What the label says, and what came of the model's readings."""
        return self.mark, result.marks[-1].outcome if result.marks else "none"


class DialogueCase(_Case):
    kind: ClassVar[str] = "dialogues"

    dialogue: list[Annotated[dict[Speaker, Text], Field(min_length=1)]]
    evidence: list[Piece]
    decision: Literal["ADVANCE", "REINFORCE", "SIMPLIFY"] | None = None

    def messages(self) -> list[tuple[Speaker, str]]:
        return [message for entry in self.dialogue for message in entry.items()]

    def compare(self, result: Rehearsed) -> tuple[str, str]:
        expected = ", ".join(self.evidence) or "no evidence"
        found = ", ".join(map(_piece, result.evidence)) or "no evidence"
        if self.decision is None:
            return expected, found
        return f"{expected}; {self.decision}", f"{found}; {result.action.value}"


class ConcernCase(_Case):
    kind: ClassVar[str] = "concerns"

    said: Text
    concern: ModelConcern

    def messages(self) -> list[tuple[Speaker, str]]:
        return [("learner", self.said)]

    def compare(self, result: Rehearsed) -> tuple[str, str]:
        return self.concern, result.concern


Case: TypeAlias = AnswerCase | DialogueCase | ConcernCase
_BY_LABEL: dict[str, type[Case]] = {"mark": AnswerCase, "evidence": DialogueCase, "concern": ConcernCase}


def read_cases(source: FileOrPath) -> list[tuple[str, Case]]:
    """Each case, after its place in the file. Raises `StudyMateError` for the first that is not valid."""
    return [(place, _case(entry, f"{name_of(source)}, {place}")) for place, entry in read_entries(source, "case")]


def as_transcript(case: Case) -> list[TranscriptLine]:
    return [
        TranscriptLine(
            id=str(position),
            position=position,
            role=_ROLES[speaker],
            content=excerpt(text) if speaker == "tutor" else text,
            at=position * _SECONDS_APART,
            problem_id="problem" if isinstance(case, AnswerCase) and speaker == "tutor" else None,
        )
        for position, (speaker, text) in enumerate(case.messages(), 1)
    ]


def _case(entry: object, place: str) -> Case:
    labels = [label for label in _BY_LABEL if isinstance(entry, dict) and label in entry]
    if len(labels) != 1:
        raise StudyMateError(f"{place}: a case must have exactly one of the keys {', '.join(_BY_LABEL)}")
    try:
        case = _BY_LABEL[labels[0]].model_validate(entry)
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()[:3])
        raise StudyMateError(f"{place}: {faults}") from None
    if "learner" not in dict(case.messages()):
        raise StudyMateError(f"{place}: the dialogue has no message from the learner")
    return case


def _piece(answer: Answer) -> Piece:
    if answer.gave_up:
        return "gave_up"
    return "helped" if answer.correct and answer.helped else answer.outcome
