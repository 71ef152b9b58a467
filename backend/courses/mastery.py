"""The `mastery` setting: what a course or a topic asks of a learner before ADVANCE."""

from dataclasses import dataclass
from typing import Self

from ..errors import StudyMateError

MOST_QUESTIONS = 20


@dataclass(frozen=True, kw_only=True)
class Mastery:
    """Exactly one of the two is set."""

    # Different questions that must be right without help.
    questions: int | None = None
    # The predicted chance of a right answer, averaged over the topic's questions.
    chance: float | None = None

    def __post_init__(self) -> None:
        if (self.questions is None) == (self.chance is None):
            raise StudyMateError("mastery takes either questions or chance, as in {questions: 4} or {chance: 0.8}")
        if self.questions is not None and (
            type(self.questions) is not int or not 1 <= self.questions <= MOST_QUESTIONS
        ):
            raise StudyMateError(f"mastery's questions must be a whole number from 1 to {MOST_QUESTIONS}")
        if self.chance is not None and (not isinstance(self.chance, float) or not 0 < self.chance < 1):
            raise StudyMateError("mastery's chance must be between 0 and 1, as in 0.8 or 80%")

    @classmethod
    def from_text(cls, name: str, value: str) -> Self:
        """As a person writes it: `questions` and `4`, or `chance` and `0.8` or `80%`."""
        name, figure = name.strip().lower(), value.strip().replace(",", ".")
        try:
            if name == "questions":
                return cls(questions=int(figure))
            if name == "chance":
                return cls(chance=float(figure[:-1]) / 100 if figure.endswith("%") else float(figure))
        except ValueError:
            raise StudyMateError(f"mastery's {name} must be a number, not {value[:40]!r}") from None
        return cls()
