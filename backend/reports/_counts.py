"""Counting answers as the policy does, where a retry is no further answer."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..learning.state import Answer


@dataclass(frozen=True, kw_only=True)
class Counts:
    """The answers that are none of these three were wrong."""

    answers: int
    right: int
    partly: int
    gave_up: int


def count_answers(answers: Iterable[Answer]) -> Counts:
    evidence = [answer for answer in answers if not answer.retry]
    return Counts(
        answers=len(evidence),
        right=sum(answer.correct for answer in evidence),
        partly=sum(bool(answer.partly) for answer in evidence),
        gave_up=sum(bool(answer.gave_up) for answer in evidence),
    )
