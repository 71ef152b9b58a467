"""Typed answers with the mark that each should get, and how the rules fare on them."""

import gzip
import json
from dataclasses import dataclass

import yaml

from backend import check_answer

from .helpers import DATA

MARKS_ALLOWED = {
    "right": {True},
    "wrong": {False},
    "unmarked": {None},
    "not right": {False, None},
    "not wrong": {True, None},
}


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def table_rows(path=DATA / "typed_answers.yaml"):
    """The same rows from a table that lists each problem's answers under the mark that they should get."""
    rows = []
    for kind, entries in yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader).items():
        for entry in entries:
            language = entry.pop("language", "en")
            answers = {expect: entry.pop(expect).split(" | ") for expect in MARKS_ALLOWED if expect in entry}
            for expect, texts in answers.items():
                row = {"kind": kind, "problem": entry, "expect": expect, "language": language}
                rows += [row | {"text": text} for text in texts]
    return rows


def mathdial_rows(path):
    """The last sentence of each different solution, as an answer to its question. The line after it is its number."""
    rows = {}
    for dialogue in read_rows(path):
        key = dialogue["ground_truth"].split("\n")[-1].strip()
        for solution in (dialogue["ground_truth"], dialogue["student_incorrect_solution"]):
            sentence, number = solution.split("\n")[-2:]
            is_right = float(number.replace(",", "")) == float(key.replace(",", ""))
            problem = {"prompt": dialogue["question"], "answer": key}
            rows[key, sentence] = {"problem": problem, "text": sentence, "expect": "right" if is_right else "wrong"}
    return [row for row in rows.values() if row["text"].strip()]


def mark(row):
    return check_answer(row["problem"], row["text"], language=row.get("language", "en")).correct


@dataclass(frozen=True, kw_only=True)
class Fairness:
    """Shares in percent. An answer that must not be marked wrong counts as right there, and likewise the reverse."""

    right_accepted: float
    right_marked_wrong: float
    wrong_passed: float
    wrong_marked_wrong: float
    unmet: list


def fairness(rows):
    marks = [(row, mark(row)) for row in rows]

    def share(correct, *expected):
        among = [given for row, given in marks if row["expect"] in expected]
        return 100 * among.count(correct) / len(among)

    return Fairness(
        right_accepted=share(True, "right"),
        right_marked_wrong=share(False, "right", "not wrong"),
        wrong_passed=share(True, "wrong", "not right"),
        wrong_marked_wrong=share(False, "wrong"),
        unmet=[row for row, given in marks if given not in MARKS_ALLOWED[row["expect"]]],
    )
