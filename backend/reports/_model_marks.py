"""The marks that models gave, and which of them teachers overruled."""

from typing import NamedTuple

from ..learning.corrections import corrections, with_correction
from ..learning.state import Answer
from ..storage.events import Events


class ModelMark(NamedTuple):
    # As it was first marked.
    answer: Answer
    # None where the name was not stored.
    model: str | None
    is_overruled: bool


def model_marks(events: Events) -> list[ModelMark]:
    """A teacher who confirms a mark, or puts it back, has not overruled it."""
    corrected_by, marks = corrections(events.marks), []
    for first in events.answers:
        if first.graded_by == "model":
            now = with_correction(first, corrected_by.get(first.number))
            is_overruled = now.graded_by == "teacher" and now.outcome != first.outcome
            marks.append(ModelMark(first, events.grounds_of(first.number).model, is_overruled))
    return marks
