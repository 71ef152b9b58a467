"""Moodle's embedded answers, such as `{1:SHORTANSWER:=Berlin~Bonn#No longer}`. One gap makes an ordinary question."""

import html
import re
from dataclasses import replace

from ._questions import (
    BLANK,
    FULL_CREDIT,
    MAX_MARKUP_CHARS,
    TOO_LONG,
    BankAnswer,
    BankQuestion,
    CannotCarry,
    Kind,
    Text,
)

_GAP_START = re.compile(r"\{\d*:([A-Z_]+):")
_GAP_REST = re.compile(r"(?s)((?:\\.|[^\\}])*)\}")
_ANSWER = re.compile(r"(?s)\s*(?:(=)|%(-?\d{1,3}(?:\.\d+)?)%)?((?:\\.|&#|[^\\#])*)#?(.*)")
_KINDS: dict[str, Kind] = {
    "SHORTANSWER|SA|MW": "short answer",
    "NUMERICAL|NM": "number",
    "MULTICHOICE|MC": "choice",
    "MULTIRESPONSE|MR": "select all",
}
_CASE_MATTERS = ("SHORTANSWER_C", "SAC", "MWC")


def with_gap_read(question: BankQuestion) -> BankQuestion:
    source = question.prompt.source
    if len(source) > MAX_MARKUP_CHARS:
        raise CannotCarry(TOO_LONG)
    starts = list(_GAP_START.finditer(source))
    if len(starts) > 1:
        raise CannotCarry("it is a cloze question with several gaps, and a problem takes one answer")
    rest = _GAP_REST.match(source, starts[0].end()) if starts else None
    if rest is None:
        raise CannotCarry("it is a cloze question with no gap")
    gap_type = starts[0][1]
    kind = next((kind for names, kind in _KINDS.items() if re.match(names, gap_type)), None)
    if kind is None:
        raise CannotCarry("its gap is of an unknown type")
    answers = tuple(_answer(written, kind) for written in re.split(r"(?<!\\)~", rest[1]) if written.strip())
    prompt = replace(question.prompt, source=source[: starts[0].start()] + BLANK + source[rest.end() :])
    case = "exact" if gap_type in _CASE_MATTERS else ""
    return replace(question, kind=kind, prompt=prompt, answers=answers, case=case)


def _answer(written: str, kind: Kind) -> BankAnswer:
    parts = _ANSWER.match(written)
    assert parts, "Every part of the pattern is optional."
    text, feedback = (re.sub(r'\\([}#~/"\\])', r"\1", part).strip() for part in parts.group(3, 4))
    tolerance = ""
    if kind == "number":
        text, _, tolerance = text.partition(":")
    if kind == "short answer":
        text = html.unescape(text)
    credit = FULL_CREDIT if parts[1] else float(parts[2] or 0)
    return BankAnswer(text=Text(text, "html"), credit=credit, feedback=Text(feedback, "html"), tolerance=tolerance)
