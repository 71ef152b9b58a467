"""Checking an answer, as people type it, against a problem's key."""

import math
import re
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from . import _expression as maths
from ._course import Problem
from ._intent import Intent, read_intent
from ._maths_text import as_typed, comparable
from ._quantity import Quantity, read_quantity

MAX_ANSWER_CHARS = 1000


class Outcome(Enum):
    """From the best for the learner to the least informative. Only RIGHT and WRONG are grades."""

    RIGHT = auto()
    UNFINISHED = auto()
    UNCLEAR = auto()
    WRONG = auto()
    NO_ANSWER = auto()


class Check(NamedTuple):
    outcome: Outcome
    misconception: str | None = None


_LEAD_IN = re.compile(
    r"^(?:(?:u+m+|h+m+|uh|oh|ok|okay|well|so|maybe|probably|perhaps|definitely|actually|i think(?: that)?|i guess|"
    r"i believe|i got|i get|i'?d say|i say|i choose|i pick|"
    r"(?:the|my)(?: final)? (?:answer|solution|result)(?: is|'s)?|answer(?: is)?|"
    r"ans|it'?s|it is|it equals|it (?:would|should|must|might) be|that'?s|that is|is it|equals)\b[ ,:.]*|= ?)+"
)
_TAIL = re.compile(
    r"(?>[ ,]+(?:i think|i guess|i believe|maybe|probably|right|please|thanks)|[ .!?]|:\)|[\U0001f300-\U0001faff])++$"
)
_YES_OR_NO = {"y": "yes", "yeah": "yes", "yep": "yes", "n": "no", "nope": "no", "t": "true", "f": "false"}
_HEDGE = re.compile(r"\b(or|not|no|either|neither|isn'?t)\b|[,;/?]")
_CHAT = re.compile(r"^(i|i'm|im|my|me|we|you|can|could|do|does|are|let'?s|this|that)\b")


def check_answer(problem: Problem, text: str) -> Check:
    if len(text) > MAX_ANSWER_CHARS:
        return Check(Outcome.RIGHT if text.strip() in problem.answers else _unread(text[:MAX_ANSWER_CHARS]))
    whole = as_typed(text)
    typed = _TAIL.sub("", _LEAD_IN.sub("", whole)).strip("\"'` ")
    spellings = [comparable(whole), comparable(typed), comparable(_without_article(typed))]
    if problem.choices and (chosen := _choice(problem, text.strip(), typed, spellings)) is not None:
        # Letter case can be all that tells two choices apart; a full stop cannot.
        if chosen.rstrip(".") in (answer.rstrip(".") for answer in problem.answers):
            return Check(Outcome.RIGHT)
        return Check(Outcome.WRONG, _misconception(problem, as_typed(chosen), [comparable(chosen)], chosen))
    if problem.choices and _spelt_as(spellings, problem.choices):
        return Check(Outcome.UNCLEAR)
    if _spelt_as(spellings, problem.answers):
        return Check(Outcome.RIGHT)
    if _spelt_as(spellings, tuple(problem.mistakes)):
        return Check(Outcome.WRONG, _misconception(problem, typed, spellings))
    outcome = min((_against(key, typed, problem) for key in problem.answers), key=lambda each: each.value)
    if outcome is Outcome.NO_ANSWER:
        return Check(_unread(typed))
    return Check(outcome, _misconception(problem, typed, spellings) if outcome is Outcome.WRONG else None)


def chosen_text(problem: Problem, text: str) -> str | None:
    """The choice that a bare letter stands for."""
    return dict(zip(ascii_lowercase, problem.choices, strict=False)).get(text.strip(" ().").lower())


def is_maths(key: str) -> bool:
    return _key(key) is not None


def _without_article(typed: str) -> str:
    return re.sub(r"^(an?|the) (?=[^\W\d]{2})", "", typed)


def _spelt_as(spellings: list[str], keys: tuple[str, ...]) -> bool:
    return any(comparable(key) in spellings for key in keys)


def _unread(typed: str) -> Outcome:
    """Figures and signs with no sentence around them were meant as an answer."""
    words = set(re.findall(r"[^\W\d]{2,}", typed)) - {"or", "not", "and", "either", "maybe"}
    return Outcome.UNCLEAR if not words and re.search(r"[\d(\[=]", typed) else Outcome.NO_ANSWER


def _choice(problem: Problem, text: str, typed: str, spellings: list[str]) -> str | None:
    if text in problem.choices:
        return text
    by_text = {comparable(choice): choice for choice in problem.choices}
    by_letter = dict(zip(ascii_lowercase, problem.choices, strict=False))
    if spelling := next((spelling for spelling in spellings if spelling in by_text), None):
        alike = {choice.rstrip(".") for choice in problem.choices if comparable(choice) == spelling}
        return by_text[spelling] if len(alike) == 1 else None
    lettered = re.fullmatch(r"(?:(?:option|choice|letter) )?\(?([a-z])(?:\)|(?:[).:]| -)? (.+))?", typed)
    if lettered and lettered[1] in by_letter:
        choice = by_letter[lettered[1]]
        if not lettered[2] or comparable(lettered[2]) == comparable(choice):
            return choice
    equal = [choice for choice in problem.choices if _key(choice) and _against(choice, typed, problem) is Outcome.RIGHT]
    return equal[0] if len(equal) == 1 else by_text.get(_YES_OR_NO.get(typed, ""))


def _misconception(problem: Problem, typed: str, spellings: list[str], chosen: str | None = None) -> str | None:
    letter = ascii_lowercase[problem.choices.index(chosen)] if chosen else None
    spelt = (shows for key, shows in problem.mistakes.items() if comparable(key) in (*spellings, letter))
    equal = (shows for key, shows in problem.mistakes.items() if _against(key, typed, problem) is Outcome.RIGHT)
    return next(spelt, None) or next(equal, None)


@lru_cache(maxsize=4096)
def _key(key: str) -> Quantity | None:
    """None for a key that is words, or maths beyond the grammar. Those are compared as text."""
    text = as_typed(key).rstrip(".")
    readings = read_quantity(text)
    if not readings:
        return None
    used = maths.letters(readings[0].expression)
    # The grammar would read any word as a product of letters, so letters need figures or signs beside them.
    is_words = re.search(r"^[a-z]+$|^[a-z -]*[a-z]{2}[a-z -]*$|[a-z]{4}|[a-z]\d|sin|cos|tan|log|pi", text)
    return None if used and is_words else readings[0]


def _against(key_text: str, typed: str, problem: Problem) -> Outcome:
    key = _key(key_text)
    if key is None:
        return Outcome.NO_ANSWER if problem.choices else _against_words(as_typed(key_text), typed)
    readings = read_quantity(typed, maths.letters(key.expression))
    if not readings:
        return Outcome.NO_ANSWER
    outcomes = [_compare(reading, key, problem.prompt) for reading in readings]
    if readings[0].decimal_comma:
        # Where a whole number is wanted, "3,4" is more likely two guesses than 3.4.
        value = maths.values(key.expression)[0]
        maybe_list = value is not None and value.denominator == 1 and not re.match(r"-?0,", typed)
        return Outcome.UNCLEAR if maybe_list and outcomes[0] is Outcome.WRONG else outcomes[0]
    if any(r.decimal_comma and o is Outcome.RIGHT for r, o in zip(readings, outcomes, strict=True)):
        return Outcome.UNCLEAR  # 1,200 for 1.2
    return Outcome.RIGHT if Outcome.RIGHT in outcomes else outcomes[0]


def _against_words(key: str, typed: str) -> Outcome:
    """Wrong only when it is one short answer of the key's own kind. Anything more may be chat."""
    typed = _without_article(typed)
    if _YES_OR_NO.get(typed) == key or comparable(typed) == comparable(_without_article(key)):
        return Outcome.RIGHT
    if {_YES_OR_NO.get(typed, typed), key} in ({"yes", "no"}, {"true", "false"}):
        return Outcome.WRONG
    hedges = {hedge[0] for hedge in _HEDGE.finditer(typed)} - {hedge[0] for hedge in _HEDGE.finditer(key)}
    is_chat = read_intent(typed) is not Intent.OTHER or _CHAT.match(typed) or len(typed) > maths.MAX_CHARS
    if hedges or is_chat or len(typed.split()) > len(key.split()):
        return Outcome.NO_ANSWER
    return Outcome.WRONG


def _compare(given: Quantity, key: Quantity, prompt: str) -> Outcome:
    if given.subject and key.subject and given.subject != key.subject:
        return Outcome.UNCLEAR
    typed, wanted = given.expression, key.expression
    numeric = maths.is_plain_number(wanted)
    # Whatever its value: saying that unfinished working is right would give the answer away.
    if numeric and not maths.is_plain_number(typed):
        return Outcome.UNFINISHED
    if not maths.equal(typed, wanted) and not _same_share(given, key):
        return Outcome.UNFINISHED if numeric and _is_rounded(typed, wanted) else Outcome.WRONG
    if given.unit and key.unit and given.unit != key.unit:
        return Outcome.UNCLEAR
    if (typed, given.unit == "%") == (wanted, key.unit == "%"):
        return Outcome.RIGHT
    if (typed, given.unit == "%") in _in_prompt(prompt) and maths.unsigned(typed) != maths.unsigned(wanted):
        return Outcome.UNFINISHED
    finished = _is_reduced(typed, prompt) if numeric else _has_form_of(typed, wanted)
    return Outcome.RIGHT if finished else Outcome.UNFINISHED


def _same_share(given: Quantity, key: Quantity) -> bool:
    """75% and 0.75."""
    share, plain = (given, key) if given.unit == "%" else (key, given)
    hundredths = ("div", share.expression, ("number", Fraction(100)))
    return share.unit == "%" and plain.unit is None and maths.equal(hundredths, plain.expression)


def _is_rounded(typed: maths.Expression, wanted: maths.Expression) -> bool:
    """0.33 for 1/3."""
    given, exact = maths.values(typed)[0], maths.values(wanted)[0]
    if given is None or exact is None or maths.whole_fraction(typed) or 10**12 % exact.denominator == 0:
        return False
    return any(given in (round(exact, n), Fraction(math.trunc(exact * 10**n), 10**n)) for n in range(2, 13))


def _is_reduced(typed: maths.Expression, prompt: str) -> bool:
    """6/8 will do for 3/4, unless reducing is the task. 27/3 will not do for 9."""
    top, bottom = maths.whole_fraction(typed) or (1, 1)
    is_the_task = re.search(r"simplif|simplest|lowest terms|reduce", prompt, re.I)
    return math.gcd(top, bottom) == 1 or not (is_the_task or top % bottom == 0)


def _has_form_of(typed: maths.Expression, wanted: maths.Expression) -> bool:
    if not maths.letters(wanted):  # A product of primes, say.
        return maths.length(typed) == maths.length(wanted)
    same_brackets = maths.brackets_to_expand(typed) == maths.brackets_to_expand(wanted)
    return same_brackets and maths.length(typed) <= maths.length(wanted)


@lru_cache(maxsize=1024)
def _in_prompt(prompt: str) -> frozenset[tuple[maths.Expression, bool]]:
    """The expressions that stand alone in the question, and whether each is a percentage."""
    pieces = (p for line in prompt.splitlines() for p in re.split(r"[^\W\d]{2,}|[:;?]|[.,](?!\d)", as_typed(line)))
    found = (reading for piece in pieces for reading in read_quantity(piece.strip().strip("="))[:1])
    return frozenset((reading.expression, reading.unit == "%") for reading in found)
