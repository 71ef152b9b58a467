"""Which layout a header is in, and what each of its columns holds."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from ..unicode import normalize
from ._cells import number
from .layouts import GRADEBOOK, LAYOUTS, PLAIN, SCORES, Layout, QuestionColumns, Role

_MAXIMUM_IN_HEADER = re.compile(r"(?:/|\bof|\bmax\b\W{0,3}|\() ?(\d+(?:[.,]\d+)?)\W{0,3}$", re.I)
_LONGEST_NAME = 80


@dataclass(frozen=True, kw_only=True)
class ScoreColumn:
    """One question's column of scores."""

    column: int
    # What the file calls it, and its wording where the file has that too.
    item: str
    prompt: str | None
    maximum: float | None
    # `item` is only its place in the quiz.
    is_position: bool
    # Where the learner's response is, and the question's id, if each row has them.
    response_column: int | None
    id_column: int | None


@dataclass(frozen=True, kw_only=True)
class Columns:
    layout: Layout
    # For each role, every column that could fill it, the best first.
    candidates: dict[Role, list[int]]
    questions: list[ScoreColumn]

    @property
    def missing(self) -> list[str]:
        missing = []
        if "learner" not in self.candidates and "first name" not in self.candidates:
            missing.append("learner")
        if not self.questions and "correct" not in self.candidates:
            missing.append("correct")
        return missing


def plain(name: str) -> str:
    """Its letters and digits, in lower case and without accents."""
    return normalize("NFC", re.sub(r"[\W_]", "", _without_accents(name.casefold())))


def _without_accents(text: str) -> str:
    return "".join(normalize("NFD", letter)[0] if letter < "\u2000" else letter for letter in text)


def nearest_layout(header: list[str], *, may_be_log: bool = True) -> Columns:
    """The first layout that fits. If none does, the one that lacks least."""
    names: dict[str, list[int]] = {}
    for column, cell in enumerate(header):
        if cell:
            names.setdefault(plain(cell[:_LONGEST_NAME]), []).append(column)
    found = []
    for layout in LAYOUTS:
        if not all(_named(sign, names) for sign in layout.signs):
            continue
        questions = _questions(layout.questions, header) if layout.questions else []
        if layout.questions and not questions:
            continue
        candidates = _candidates(layout, names, questions)
        found.append(Columns(layout=layout, candidates=candidates, questions=questions))
    is_plain = "item" in found[-1].candidates or (may_be_log and not found[-1].missing)
    found = [each for each in found if each.layout is not GRADEBOOK or not (is_plain or each.missing)]
    # A log's own columns say more than a stray header that looks like a question's.
    is_log = {"learner", "topic", "correct", "item"} <= found[-1].candidates.keys()
    fitting = [each for each in found if not (is_log and each.questions)]
    # A tool's questions with no learner are not to be read as a log of total scores.
    return fitting[0] if fitting[0].questions else min(fitting, key=lambda each: len(each.missing))


def _named(wanted: str, names: dict[str, list[int]]) -> list[int]:
    columns: list[int] = []
    for name in wanted.split():
        if name.isalnum():
            columns += names.get(name, ())
        else:
            for each in filter(re.compile(name).fullmatch, names):
                columns += names[each]
    return list(dict.fromkeys(columns))


def _candidates(layout: Layout, names: dict[str, list[int]], questions: list[ScoreColumn]) -> dict[Role, list[int]]:
    candidates = {role: columns for role, wanted in layout.columns.items() if (columns := _named(wanted, names))}
    for role, position in layout.positions.items():
        column = position if position >= 0 else questions[0].column + position
        is_taken = any(column in columns for columns in candidates.values())
        if role not in candidates and column >= 0 and not is_taken:
            candidates[role] = [column]
    if "out of" in candidates and "correct" in candidates and not _is_scored_out_of(candidates, names):
        del candidates["out of"]
    return candidates


def _is_scored_out_of(candidates: dict[Role, list[int]], names: dict[str, list[int]]) -> bool:
    """In `correct,points possible`, a 1 means right. In `correct,out of` and `score,max`, it is one point."""
    scores = _named(SCORES, names)
    if scores:
        return candidates["correct"][0] in scores
    is_verdict = candidates["correct"][0] in _named("correct iscorrect", names)
    return "outof" in names or not is_verdict


def _questions(shape: QuestionColumns, header: list[str]) -> list[ScoreColumn]:
    pattern = re.compile(shape.headers)
    names = ["", *(" ".join(cell.split()) for cell in header)]
    questions = []
    seen: Counter[str] = Counter()
    for column in range(len(header)):
        before, own = names[column : column + 2]
        if match := pattern.fullmatch(f"{before}\0{own}"):
            question = _question(column, match.groupdict(""), shape)
            # A form may word several questions alike.
            seen[question.item] += 1
            if seen[question.item] > 1:
                question = replace(question, item=f"{question.item} ({seen[question.item]})", prompt=None)
            questions.append(question)
    return questions


def _question(column: int, parts: dict[str, str], shape: QuestionColumns) -> ScoreColumn:
    prompt = parts.get("prompt", "").strip()
    is_position = bool(parts.get("position"))
    item = f"Q{parts['position']}" if is_position else parts.get("id", prompt)
    return ScoreColumn(
        column=column,
        item=item or f"Column {column}",
        prompt=prompt or None,
        maximum=number(parts.get("maximum", "")),
        is_position=is_position,
        response_column=None if shape.response_at is None else column + shape.response_at,
        id_column=None if shape.id_at is None else max(column + shape.id_at, 0),
    )


def maximum_in(header: str) -> float | None:
    """5 for `Score / 5`, and 100 for `Score (%)`."""
    if "%" in header or "percent" in header.casefold():
        return 100.0
    match = _MAXIMUM_IN_HEADER.search(header[-_LONGEST_NAME:])
    return number(match[1]) if match else None


def no_header_advice(nearest: Columns | None) -> str:
    missing = nearest.missing if nearest else ["learner", "correct"]
    lacks = f"has no column for {', '.join(missing)}."
    if nearest and nearest.layout is not PLAIN:
        return f"{lacks} It looks like this layout: {nearest.layout.name}. Head a column of learners' ids 'learner'."
    return (
        f"{lacks} Results need a column headed learner, and one headed correct or score, or one for each question, "
        "such as Q1. Also read: "
        "Moodle's grades report, Canvas's student analysis, Google Forms quizzes, Kahoot, DataShop and ASSISTments."
    )
