"""Marks that learners say are wrong."""

from dataclasses import dataclass

from ..learning.corrections import set_aside
from ..learning.state import Answer
from ..storage.events import Events


@dataclass(frozen=True, kw_only=True)
class Dispute:
    answer: Answer
    # When the learner last objected.
    at: float


def open_disputes(events: Events) -> list[Dispute]:
    """A dispute is about the latest answer on its topic that was not right. It is open until that is ruled on."""
    disputes: dict[int, Dispute] = {}
    marked_right: set[int] = set()
    for mark in events.marks:
        if mark.answer is not None:
            disputes.pop(mark.answer, None)
            (marked_right.add if mark.kind == "right" else marked_right.discard)(mark.answer)
        elif mark.kind == "dispute":
            answer = _latest_wrong(events.answers, mark.topic, mark.after_answer)
            if answer and answer.number not in marked_right:
                disputes[answer.number] = Dispute(answer=answer, at=mark.created_at)
    aside = set_aside(events.answers, events.marks) if disputes else ()
    return [dispute for number, dispute in disputes.items() if number not in aside]


def _latest_wrong(answers: list[Answer], topic: str, up_to: int) -> Answer | None:
    for answer in reversed(answers):
        if answer.number <= up_to and answer.topic == topic and not (answer.correct or answer.gave_up):
            return answer
    return None
