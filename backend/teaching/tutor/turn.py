"""What the tutor hands back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...learning.policy import Action
from ...learning.state import Status
from ..lesson import Lesson
from ..selector import ActionName


@dataclass(frozen=True)
class OpenProblem:
    id: str
    prompt: str
    choices: list[str]


@dataclass(frozen=True)
class Turn:
    reply: str
    action: ActionName
    lesson: Lesson | None
    correct: bool | None
    problem: OpenProblem | None
    complete: bool
    stuck: bool
    session_id: str


@dataclass(frozen=True)
class TopicProgress:
    topic: str
    title: str
    status: Status
    understanding: float
    evidence: int
    misconceptions: list[str]
    next_review: datetime | None


def stored_result(turn: Turn) -> dict[str, Any]:
    """Everything but the reply, which is a message of the conversation."""
    result = vars(turn) | {"lesson": turn.lesson and vars(turn.lesson), "problem": turn.problem and vars(turn.problem)}
    del result["reply"]
    return result


def from_stored(result: dict[str, Any], reply: str) -> Turn:
    lesson, problem = result["lesson"], result["problem"]
    parts: dict[str, Any] = {
        "reply": reply,
        "lesson": lesson and Lesson(**lesson | {"action": Action(lesson["action"])}),
        "problem": problem and OpenProblem(**problem),
    }
    return Turn(**result | parts)
