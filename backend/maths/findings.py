"""What comparing an answer with a key can find, and what each finding means for the mark."""

from collections.abc import Iterable
from enum import Enum, auto


class Outcome(Enum):
    """From the best for the learner to the least informative. Only RIGHT and WRONG are grades."""

    RIGHT = auto()
    UNFINISHED = auto()
    UNCLEAR = auto()
    WRONG = auto()
    NO_ANSWER = auto()


class Finding(Enum):
    """An outcome and its reason. No reason quotes the key or the learner."""

    SAME = Outcome.RIGHT, "It matches the key."
    CLOSE_ENOUGH = Outcome.RIGHT, "It is within the tolerance."
    MISSPELT = Outcome.RIGHT, "It matches the key, apart from a typo."
    RULED_RIGHT = Outcome.RIGHT, "A teacher has called this answer right."

    NOT_WORKED_OUT = Outcome.UNFINISHED, "It is not worked out to the end."
    OTHER_FORM = Outcome.UNFINISHED, "It is not in the form or unit that the question asks for."
    OTHER_PRECISION = Outcome.UNFINISHED, "It is not given to the same precision as the key."
    INCOMPLETE = Outcome.UNFINISHED, "It gives only part of the answer."

    AMBIGUOUS = Outcome.UNCLEAR, "It can be read in more than one way."
    HEDGED = Outcome.UNCLEAR, "It denies an answer, or offers more than one."
    BAD_WORKING = Outcome.UNCLEAR, "The working does not lead to the answer given."
    DOUBTFUL_UNIT = Outcome.UNCLEAR, "Its unit may not be the one that is meant."
    DOUBTFUL_CASE = Outcome.UNCLEAR, "Its capital letters differ from the key's, which can change a symbol's meaning."
    DOUBTFUL_SPELLING = Outcome.UNCLEAR, "It may be a slip in spelling, or another word."
    OTHER_SIGNS = Outcome.UNCLEAR, "Its signs or spelling differ from the key's, where that can change the meaning."
    OTHER_ORDER = Outcome.UNCLEAR, "It has the key's items in another order, which may matter."
    DOUBTFUL_ORDER = Outcome.UNCLEAR, "It names items out of the order that the question asks for."
    OVERLAP = Outcome.UNCLEAR, "It matches the key only in part."
    OTHER_WORDS = Outcome.UNCLEAR, "It is in other words than the key, and may mean the same."

    DIFFERENT = Outcome.WRONG, "It differs from the key."
    WRONG_UNIT = Outcome.WRONG, "Its unit measures something else."
    WRONG_CASE = Outcome.WRONG, "Its capital letters differ from the key's."
    NOT_EXACT = Outcome.WRONG, "It differs from the key, which must be matched exactly."
    WRONG_ORDER = Outcome.WRONG, "It is not in the key's order."
    KNOWN_MISTAKE = Outcome.WRONG, "It is one of the problem's listed mistakes."
    RULED_WRONG = Outcome.WRONG, "A teacher has called this answer wrong."

    NOTHING = Outcome.NO_ANSWER, "No answer could be read in it."
    NO_KEY = Outcome.NO_ANSWER, "The problem has no answer key."

    def __init__(self, outcome: Outcome, reason: str) -> None:
        self.outcome = outcome
        self.reason = reason

    @property
    def is_right(self) -> bool:
        return self.outcome is Outcome.RIGHT

    @property
    def is_wrong(self) -> bool:
        return self.outcome is Outcome.WRONG


def best(findings: Iterable[Finding]) -> Finding:
    """The one that is best for the learner."""
    return min(findings, key=lambda finding: finding.outcome.value, default=Finding.NOTHING)


def worst(findings: Iterable[Finding]) -> Finding:
    """The finding for an answer whose parts must all be right."""
    return max(findings, key=lambda finding: finding.outcome.value, default=Finding.NOTHING)


def same_if(is_same: bool) -> Finding:
    return Finding.SAME if is_same else Finding.DIFFERENT
