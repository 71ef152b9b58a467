"""Questions with gaps or pairs, each of which becomes a question of its own."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace

from ..courses.validation import MOST_CHOICES
from ._questions import (
    FULL_CREDIT,
    MOST_ANSWERS,
    TOO_MANY_ANSWERS,
    BankAnswer,
    BankQuestion,
    CannotCarry,
    Kind,
    Text,
    gap_mark,
    in_parts,
)

# Moodle's embedded answers, such as {1:SHORTANSWER:=Berlin~Bonn#No longer}. Braces that pair up may be LaTeX.
CLOZE = re.compile(r"(?s)\{ ?[\d.]{0,8}:([A-Z_]{2,20}):((?:\\.|\{[^{}]{0,200}\}|[^\\{}])*+)\}")
_NUMBERED_GAP = re.compile(r"\[\[([0-9]{1,3})\]\]")
_ANSWER = re.compile(r"(?s)\s*(?:(=)|%(-?\d{1,3}(?:[.,]\d+)?)%)?((?:\\.|&#|[^\\#])*)#?(.*)")
_KINDS: dict[str, Kind] = {
    "SHORTANSWER|SA|MW": "short answer",
    "NUMERICAL|NM": "number",
    "MULTICHOICE|MC": "choice",
    "MULTIRESPONSE|MR": "select all",
}
_CASE_MATTERS = ("SHORTANSWER_C", "SAC", "MWC")


def with_cloze_gaps(question: BankQuestion) -> BankQuestion:
    question, gaps = _with_gaps_marked(question, CLOZE)
    parts = []
    for number, gap in enumerate(gaps):
        kind = next((kind for names, kind in _KINDS.items() if re.match(names, gap[1])), None)
        if kind is None:
            raise CannotCarry("a gap is of an unknown type")
        entries = [entry for entry in re.split(r"(?<!\\)~", gap[2]) if entry.strip()]
        answers = tuple(_cloze_answer(entry, kind, question.prompt) for entry in entries)
        if len(answers) == 1 and not answers[0].credit:  # Its author left out the =.
            answers = (replace(answers[0], credit=FULL_CREDIT),)
        case = "exact" if gap[1] in _CASE_MATTERS else ""
        parts.append(replace(question, kind=kind, gap=number, answers=answers, case=case))
    return in_parts(question, parts)


def with_numbered_gaps(question: BankQuestion, options: Sequence[tuple[Text, str]]) -> BankQuestion:
    """`[[2]]` is a gap for the second option. Each option comes with its group, which is the gap's choices."""
    question, gaps = _with_gaps_marked(question, _NUMBERED_GAP)
    parts = [replace(_choosing_option(question, int(gap[1]), options), gap=place) for place, gap in enumerate(gaps)]
    return in_parts(question, parts)


def with_spots(
    question: BankQuestion, spots: Sequence[tuple[tuple[int, int], int]], options: Sequence[tuple[Text, str]]
) -> BankQuestion:
    """Each spot on the picture comes with the number of the option that belongs there."""
    return in_parts(question, [replace(_choosing_option(question, right, options), spot=spot) for spot, right in spots])


def with_pairs(question: BankQuestion, pairs: Sequence[tuple[Text, Text]]) -> BankQuestion:
    """A pair with no item only adds a wrong choice."""
    if len(pairs) > MOST_ANSWERS:
        raise CannotCarry(TOO_MANY_ANSWERS)
    matches: dict[Text, list[Text]] = {}
    for item, match in pairs:
        if re.sub(r"(?i)</?(p|br|span)\b[^<>]*>|&nbsp;", "", item.source).strip():
            matches.setdefault(item, []).append(match)
    pool = [match for _, match in pairs]
    return in_parts(question, [replace(_choosing(question, right, pool), item=item) for item, right in matches.items()])


def _with_gaps_marked(question: BankQuestion, gap: re.Pattern[str]) -> tuple[BankQuestion, list[re.Match[str]]]:
    gaps: list[re.Match[str]] = []

    def marked(found: re.Match[str]) -> str:
        gaps.append(found)
        if len(gaps) > MOST_ANSWERS:
            raise CannotCarry(TOO_MANY_ANSWERS)
        return gap_mark(len(gaps) - 1)

    source = gap.sub(marked, question.prompt.source)
    if not gaps:
        raise CannotCarry("it has no gap to fill")
    return replace(question, prompt=replace(question.prompt, source=source)), gaps


def _choosing_option(question: BankQuestion, number: int, options: Sequence[tuple[Text, str]]) -> BankQuestion:
    if not 1 <= number <= len(options):
        raise CannotCarry("a gap names an option that it does not have")
    right, group = options[number - 1]
    return _choosing(question, [right], [text for text, its_group in options if its_group == group])


def _choosing(question: BankQuestion, right: list[Text], pool: list[Text]) -> BankQuestion:
    """The choices are sorted, since in the bank's order the first gap's answer is A and the second's B."""
    wrong = [text for text in dict.fromkeys(pool) if text not in right and text.source]
    choices = list(dict.fromkeys(right + wrong))
    if len(choices) == 1:
        return replace(question, kind="short answer", answers=(BankAnswer(text=right[0], credit=FULL_CREDIT),))
    notes = [f"only {MOST_CHOICES} of its choices are offered at once"] if len(choices) > MOST_CHOICES else []
    in_order = sorted(choices[:MOST_CHOICES], key=lambda text: text.source.casefold())
    answers = tuple(BankAnswer(text=text, credit=FULL_CREDIT * (text in right)) for text in in_order)
    return replace(question, kind="choice", answers=answers, notes=(*question.notes, *notes))


def _cloze_answer(written: str, kind: Kind, prompt: Text) -> BankAnswer:
    parts = _ANSWER.match(written)
    assert parts, "Every part of the pattern is optional."
    text, feedback = (re.sub(r'\\([}#~/"\\])', r"\1", part).strip() for part in parts.group(3, 4))
    tolerance = ""
    if kind == "number":
        text, _, tolerance = html.unescape(re.sub(r"<[^<>]*>", "", text)).strip().partition(":")
    return BankAnswer(
        text=replace(prompt, source=text),
        credit=FULL_CREDIT if parts[1] else float((parts[2] or "0").replace(",", ".")),
        feedback=replace(prompt, source=feedback),
        tolerance=tolerance,
    )
