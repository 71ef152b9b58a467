"""What a model wrote for one learner, to fill the gaps of one topic. It holds answer keys."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WrittenProblem:
    id: str
    prompt: str
    reference: str = ""
    hint: str = ""
    # The answer, where the whole of it is one exact number.
    number: str = ""


@dataclass(frozen=True, kw_only=True)
class Material:
    """Stored as JSON, so a new field needs a default."""

    explanation: str = ""
    simpler: str = ""
    problems: tuple[WrittenProblem, ...] = ()
