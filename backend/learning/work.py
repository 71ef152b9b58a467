"""A learner's work on one problem, turn by turn, and the one piece of evidence that it gives."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

from ..kinds import MarkOutcome

MOST_FOLLOW_UPS = 2
# This many wrong steps or "don't know"s in a row fail a problem.
SETBACKS_TO_FAIL = 2
_MOST_TURNS_KEPT = 12


class Move(Enum):
    """What one message does about its problem."""

    # A final answer.
    RIGHT = auto()
    PARTLY = auto()
    WRONG = auto()
    # Working on the way to one. Where only a key has seen it, it is UNFINISHED, and may be right or wrong.
    RIGHT_STEP = auto()
    WRONG_STEP = auto()
    UNFINISHED = auto()
    DONT_KNOW = auto()
    GIVE_UP = auto()


@dataclass(frozen=True, kw_only=True)
class Work:
    """Stored as JSON, so a new field needs a default. It holds none of the learner's words."""

    # The ids of their messages on it that no result rests on yet.
    turns: tuple[str, ...] = ()
    # The ids of answers to it that nothing could mark. Its result rests on them too, so a ruling can reach them.
    unmarked: tuple[str, ...] = ()
    # What the turns amount to, if the problem is left now.
    standing: Literal["partly", "wrong", "lost"] | None = None
    follow_ups: int = 0
    setbacks: int = 0
    # Their latest turn was "don't know", or giving up.
    had_no_answer: bool = False
    # It has given its piece of evidence. Whatever is marked after that is a retry.
    is_counted: bool = False

    @property
    def is_under_way(self) -> bool:
        """Whether they are getting somewhere, or have begun on a problem that has yet to count."""
        return self.standing == "partly" or (self.standing == "wrong" and not self.is_counted)


@dataclass(frozen=True, kw_only=True)
class Result:
    """What is stored when a problem is solved, failed or left, or is tried again after that."""

    outcome: MarkOutcome
    # The ids of the messages that it rests on, oldest first.
    turns: tuple[str, ...]
    is_retry: bool
    # It is wrong because no answer came.
    gave_up: bool = False


def after_move(work: Work, move: Move, message_id: str) -> tuple[Work, Result | None]:
    """The work with one more turn in it, and the result if that turn gives one."""
    is_setback = move in (Move.WRONG, Move.WRONG_STEP, Move.DONT_KNOW, Move.GIVE_UP)
    setbacks = work.setbacks + 1 if is_setback else 0
    turns = (*work.turns, message_id)[-_MOST_TURNS_KEPT:]
    work = replace(work, turns=turns, setbacks=setbacks, had_no_answer=move in (Move.DONT_KNOW, Move.GIVE_UP))
    match move:
        case Move.RIGHT:
            return _closed(work, "right")
        case Move.WRONG:
            return _closed(work, "wrong")
        case Move.GIVE_UP:
            return _closed(work, "wrong", gave_up=True)
        case Move.PARTLY if work.follow_ups >= MOST_FOLLOW_UPS:
            return _closed(work, "partly")
        case Move.PARTLY:
            return replace(work, standing="partly", follow_ups=work.follow_ups + 1), None
        case Move.WRONG_STEP | Move.DONT_KNOW if setbacks >= SETBACKS_TO_FAIL:
            # Not knowing the rest takes nothing from the part that was right.
            if move is Move.DONT_KNOW and work.follow_ups and work.standing == "partly":
                return _closed(work, "partly")
            return _closed(work, "wrong", gave_up=move is Move.DONT_KNOW)
        case Move.WRONG_STEP:
            return replace(work, standing="wrong"), None
        case Move.DONT_KNOW:
            return replace(work, standing=work.standing or "lost"), None
    return replace(work, standing="partly"), None


def after_unmarked(work: Work, message_id: str) -> Work:
    return replace(work, unmarked=(*work.unmarked, message_id)[-_MOST_TURNS_KEPT:])


def on_leaving(work: Work) -> Result | None:
    """The result of a problem that is left unfinished. None if it was never tried, or has counted already."""
    if work.is_counted or work.standing is None:
        return None
    outcome: MarkOutcome = "partly" if work.standing == "partly" else "wrong"
    return _closed(work, outcome, gave_up=work.standing == "lost")[1]


def on_next_problem(work: Work) -> Work:
    """A run of "don't know"s goes on from one problem to the next."""
    return Work(setbacks=work.setbacks if work.had_no_answer else 0)


def _closed(work: Work, outcome: MarkOutcome, *, gave_up: bool = False) -> tuple[Work, Result]:
    result = Result(outcome=outcome, turns=(*work.unmarked, *work.turns), is_retry=work.is_counted, gave_up=gave_up)
    return Work(is_counted=True, setbacks=work.setbacks, had_no_answer=work.had_no_answer), result
