"""Answers as they now stand. An answer is never altered: a teacher, or a regrade, adds a mark that corrects it."""

from collections.abc import Iterable, Iterator

from .state import Answer, Mark


def corrections(marks: Iterable[Mark]) -> dict[int, Mark]:
    """The mark that stands for each corrected answer: a teacher's latest, or else the latest regrade's."""
    correcting = (mark for mark in marks if mark.answer is not None)
    teachers_last = sorted(correcting, key=lambda mark: mark.made_by is not None)
    return {mark.answer: mark for mark in teachers_last if mark.answer is not None}


def with_correction(answer: Answer, mark: Mark | None) -> Answer:
    if mark is None:
        return answer
    answer = answer._replace(correct=mark.kind == "right", partly=None)
    if mark.made_by is None:
        return answer._replace(graded_by="key", misconception=mark.misconception)
    return answer._replace(graded_by="teacher", gave_up=None)


def corrected(answers: Iterable[Answer], marks: Iterable[Mark]) -> Iterator[Answer]:
    """Those that were set aside are left out."""
    standing = corrections(marks)
    for answer in answers:
        mark = standing.get(answer.number)
        if mark is None:
            yield answer
        elif not mark.set_aside:
            yield with_correction(answer, mark)
