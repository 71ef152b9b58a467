"""Checking an answer, as people type it, against a problem's key."""

import re
from typing import NamedTuple

from ..courses.course import Problem, by_letter
from ..maths.comparing import Outcome as Outcome
from ..maths.comparing import compare, read_key
from ..maths.expression import MAX_CHARS
from ..maths.text import as_typed, comparable
from .intent import Intent, read_intent

MAX_ANSWER_CHARS = 1000


class Check(NamedTuple):
    outcome: Outcome
    misconception: str | None = None


_LEAD_IN = re.compile(
    r"^(?:(?:u+m+|h+m+|uh|oh|ok|okay|well|so|maybe|probably|perhaps|definitely|actually|i think(?: that)?|i guess|"
    r"wait|(?:yes|yeah)(?=[ ,]+[-\d])|(?:how|what) about|i (?:got|get) it(?=[,:!.] )|"
    r"(?:idk|dunno|i do ?n'?t know|(?:i'?m )?not sure)(?=,| but\b| maybe\b)|but|sorry|oops|i meant?|"
    r"(?:about|roughly)(?= [-$\d])|"
    r"i believe|i got|i get|i'?d say|i say|i choose|i pick|"
    r"(?:the|my)(?: final)? (?:answer|solution|result)(?: is|'s)?|answer(?: is)?|"
    r"ans|it'?s|it is|it equals|it (?:would|should|must|might) be|that'?s|that is|is it|equals)\b[ ,:.!]*|= ?)+"
)
_TAIL = re.compile(
    r"(?>[ ,]+(?:i think|i guess|i believe|maybe|probably|is (?:that|this|it) (?:right|correct)|right|please|thanks|"
    r"lol|is (?:the|my) answer)|(?<=[a-z] )(?:long|wide|tall|high|deep)|[ .!?]|:\)|[\U0001f300-\U0001faff])++$"
)
_REASON = re.compile(r"(?<=\w),? (because|since|cos|cuz) (?!.*\b(or|not)\b).*")
_AGREEMENT = {
    True: re.compile(r"y|ya+h?|ye+s+(,? it (is|does))?|yeah|yep|yup|t|true|correct"),
    False: re.compile(r"n|no+(,? it (is|does)( not|n'?t)|,? it'?s not)?|nah|nope|f|false|incorrect"),
}
_VERDICTS = ("yes", "no", "true", "false")
_HEDGE = re.compile(r"\b(or|not|no|either|neither|isn'?t)\b|[,;/?]")
_CHAT = re.compile(r"^(i|i'm|im|my|me|we|you|can|could|do|does|are|let'?s|this|that)\b")


def check_answer(problem: Problem, text: str) -> Check:
    if len(text) > MAX_ANSWER_CHARS:
        return Check(Outcome.RIGHT if text.strip() in problem.answers else _unread(text[:MAX_ANSWER_CHARS]))
    whole = as_typed(text)
    typed = _TAIL.sub("", _REASON.sub("", _LEAD_IN.sub("", whole))).strip("\"'` ")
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
        return _in_a_sentence(problem, typed) or Check(_unread(typed))
    return Check(outcome, _misconception(problem, typed, spellings) if outcome is Outcome.WRONG else None)


def _in_a_sentence(problem: Problem, typed: str) -> Check | None:
    """As in "the capital of France is Paris", where all that comes before the answer repeats the question."""
    sentence = re.fullmatch(r"the (.+?) (?:is|are|was|equals) (?!the )(.+)", typed)
    question = as_typed(problem.prompt)
    if not sentence or typed in question or re.search(r"\b(or|not)\b", sentence[1]):
        return None
    if set(re.findall(r"\w+", sentence[1])) - {"the", *re.findall(r"\w+", question)}:
        return None
    check = check_answer(problem, sentence[2])
    # "The question is odd" must not be marked as the answer "odd".
    is_figure = check.outcome is Outcome.WRONG and re.search(r"\d", sentence[2])
    return check if check.outcome is Outcome.RIGHT or is_figure else None


def chosen_text(problem: Problem, text: str) -> str | None:
    """The choice that a bare letter stands for."""
    return by_letter(problem.choices).get(text.strip(" ().").lower())


def is_maths(key: str) -> bool:
    return read_key(key) is not None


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
    labelled = by_letter(problem.choices)
    if text.isupper() and typed in labelled:  # Choices may themselves be letters, and the labels are capitals.
        return labelled[typed]
    if spelling := next((spelling for spelling in spellings if spelling in by_text), None):
        alike = {choice.rstrip(".") for choice in problem.choices if comparable(choice) == spelling}
        return by_text[spelling] if len(alike) == 1 else None
    lettered = re.fullmatch(r"(?:(?:option|choice|letter) )?\(?([a-z])(?:\)|(?:[).:]| -)? (.+))?", typed)
    if lettered and lettered[1] in labelled:
        choice = labelled[lettered[1]]
        if not lettered[2] or comparable(lettered[2]) == comparable(choice):
            return choice
    equal = [
        choice for choice in problem.choices if is_maths(choice) and _against(choice, typed, problem) is Outcome.RIGHT
    ]
    if not equal and _agrees(typed) is not None:
        equal = [choice for name, choice in by_text.items() if name in _VERDICTS and _agrees(name) == _agrees(typed)]
    return equal[0] if len(equal) == 1 else None


def _agrees(typed: str) -> bool | None:
    return next((meaning for meaning, words in _AGREEMENT.items() if words.fullmatch(typed)), None)


def _misconception(problem: Problem, typed: str, spellings: list[str], chosen: str | None = None) -> str | None:
    letter = next((label for label, choice in by_letter(problem.choices).items() if choice == chosen), None)
    spelt = (shows for key, shows in problem.mistakes.items() if comparable(key) in (*spellings, letter))
    equal = (shows for key, shows in problem.mistakes.items() if _against(key, typed, problem) is Outcome.RIGHT)
    return next(spelt, None) or next(equal, None)


def _against(key: str, typed: str, problem: Problem) -> Outcome:
    if quantity := read_key(key):
        return compare(typed, quantity, problem.prompt)
    return Outcome.NO_ANSWER if problem.choices else _against_words(as_typed(key), typed)


def _against_words(key: str, typed: str) -> Outcome:
    """Wrong only when it is one short answer of the key's own kind. Anything more may be chat."""
    typed = _without_article(typed)
    if comparable(typed) == comparable(_without_article(key)):
        return Outcome.RIGHT
    if comparable(key) in _VERDICTS:
        outcomes = {_agrees(comparable(key)): Outcome.RIGHT, None: Outcome.NO_ANSWER}
        return outcomes.get(_agrees(typed), Outcome.WRONG)
    if re.search(r"[^\w\s'.-]|\b\d", key):
        return _against_symbols(comparable(key), comparable(typed))
    hedges = {hedge[0] for hedge in _HEDGE.finditer(typed)} - {hedge[0] for hedge in _HEDGE.finditer(key)}
    is_chat = (
        read_intent(typed) is not Intent.OTHER or _CHAT.match(typed) or typed in ("yes", "no") or len(typed) > MAX_CHARS
    )
    if hedges or is_chat or len(typed.split()) > len(key.split()):
        return Outcome.NO_ANSWER
    return Outcome.WRONG


def _against_symbols(key: str, typed: str) -> Outcome:
    """Symbols can be written in other ways that are just as right, so few differences are surely wrong."""
    wanted, given = _inequality(key), _inequality(typed)
    if wanted and given and wanted[0] == given[0]:
        return Outcome.RIGHT if wanted == given else Outcome.WRONG
    same_shape = re.sub(r"[\d.]+", "0", typed) == re.sub(r"[\d.]+", "0", key)
    same_figures = sorted(re.findall(r"[\d.]+", typed)) == sorted(re.findall(r"[\d.]+", key))
    order_matters = re.fullmatch(r"\([-\d.,]+\)|[\d.:]+", key)
    return Outcome.WRONG if same_shape and (order_matters or not same_figures) else Outcome.NO_ANSWER


def _inequality(text: str) -> tuple[str, str, float] | None:
    """`x>3` and `3<x` alike: the letter, its sign and the number."""
    for spelling in (text, "".join(reversed(re.split(r"([<>≤≥])", text))).translate(str.maketrans("<>≤≥", "><≥≤"))):
        if match := re.fullmatch(r"([a-z])([<>≤≥])(-?\d+(?:\.\d+)?)", spelling):
            return match[1], match[2], float(match[3])
    return None


def as_given(problem: Problem | None, text: str) -> str:
    """The answer within a message, so that the same answer typed in two ways can be counted together."""
    chosen = chosen_text(problem, text) if problem else None
    return chosen or _TAIL.sub("", _REASON.sub("", _LEAD_IN.sub("", as_typed(text[:MAX_ANSWER_CHARS])))) or text
