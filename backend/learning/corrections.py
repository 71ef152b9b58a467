"""Answers as they now stand. An answer is never altered: a teacher, or a regrade, adds a mark that corrects it."""

from collections.abc import Iterable, Sequence

from .state import Answer, Mark

# A false mark is taken to mislead a learner for the rest of that sitting.
_MISLEADS_FOR = 12 * 3600


def corrections(marks: Iterable[Mark]) -> dict[int, Mark]:
    """The mark that stands for each corrected answer: a teacher's latest, or else the latest regrade's."""
    correcting = (mark for mark in marks if mark.answer is not None)
    teachers_last = sorted(correcting, key=lambda mark: mark.made_by is not None)
    return {mark.answer: mark for mark in teachers_last if mark.answer is not None}


def with_correction(answer: Answer, mark: Mark | None) -> Answer:
    # A regrade that is undone leaves the answer as it was, with its marker and its misconception.
    if mark is None or (mark.made_by is None and mark.kind == answer.outcome):
        return answer
    answer = answer._replace(correct=mark.kind == "right", partly=mark.kind == "partly" or None, gave_up=None)
    if mark.made_by is None:
        return answer._replace(graded_by="key", misconception=mark.misconception)
    return answer._replace(graded_by="teacher")


def set_aside(answers: Iterable[Answer], marks: Iterable[Mark]) -> set[int]:
    """The numbers of the answers that a false mark led to, before it was put right.

    Those are its retries. A faulty key also misleads, so after a regrade they include wrong and helped answers.
    """
    standing = corrections(marks)
    aside: set[int] = set()
    # By question: when a right answer was last marked otherwise, and the correction.
    false_marks: dict[tuple[str, str | None], tuple[float, Mark]] = {}
    for first in sorted(answers if standing else (), key=lambda answer: answer.at):
        mark, question = standing.get(first.number), (first.topic, first.item)
        now = with_correction(first, mark)
        if question in false_marks:
            since, correction = false_marks[question]
            was_misled = first.helped or not (now.correct or now.graded_by == "teacher")
            if correction.made_by and not first.retry:
                del false_marks[question]
            elif was_misled and first.number <= correction.after_answer and first.at - since < _MISLEADS_FOR:
                aside.add(first.number)
        if mark and first.item and now.correct and not first.correct:
            false_marks[question] = first.at, mark
    return aside


def corrected(answers: Iterable[Answer], marks: Sequence[Mark]) -> list[Answer]:
    """Those that were set aside are left out."""
    answers, standing = list(answers), corrections(marks)
    if not standing:
        return answers
    aside = set_aside(answers, marks)
    return [with_correction(answer, standing.get(answer.number)) for answer in answers if answer.number not in aside]


def not_undone(marks: Iterable[Mark]) -> list[Mark]:
    """An `undo` takes back the latest `mastered` or `open` that stands on its topic."""
    kept: list[Mark] = []
    for mark in marks:
        if mark.kind == "undo" and (latest := undoable(kept, mark.topic)):
            kept.remove(latest)
        kept.append(mark)
    return kept


def undoable(standing: Sequence[Mark], topic: str) -> Mark | None:
    """`standing` are the marks that have not been undone."""
    of_topic = (mark for mark in reversed(standing) if mark.topic == topic)
    return next((mark for mark in of_topic if mark.kind in ("mastered", "open")), None)
