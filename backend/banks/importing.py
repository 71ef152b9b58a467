"""A question bank as a course, with an account of everything that did not come across."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files

from ..courses.course import Course
from ..courses.topics import Problem
from ..courses.validation import LANGUAGE_CODE
from ..courses.writing import fits_in_a_file
from ..errors import StudyMateError
from ..files.reading import FileOrPath, load_file
from ._formats import MAX_BANK_BYTES, Format, open_bank
from ._markup import as_plain
from ._problems import as_problem
from ._questions import MOST_QUESTIONS, BankQuestion, CannotCarry, Origin, Unusable
from ._topics import as_topics, slug

MOST_ANSWERS_IN_ALL = 60_000
_MAX_NAME_CHARS = 80
# With fewer, it may be chance that the right choice comes first.
_FEWEST_FOR_A_PATTERN = 5


@dataclass(frozen=True, kw_only=True)
class Remark:
    """What happened to one question of a bank."""

    # Its name in the bank, or else its first words.
    name: str
    # Where it starts in the file; in a spreadsheet, its row.
    line: int
    # The last name in its category, if it has one.
    topic: str
    why: str


@dataclass(frozen=True, kw_only=True)
class ImportedBank:
    """Each question of the bank is either a problem of `course` or in `left_out`."""

    format: Format
    # None if no question could be carried.
    course: Course | None
    left_out: tuple[Remark, ...]
    # What was dropped from, or assumed about, the questions that were carried. One may have several.
    changed: tuple[Remark, ...]
    # About the bank as a whole.
    warnings: tuple[str, ...]

    @property
    def carried(self) -> int:
        return sum(len(topic.problems) for topic in self.course.topics) if self.course else 0


def read_bank(
    source: FileOrPath, *, course_id: str | None = None, title: str | None = None, language: str = "en"
) -> ImportedBank:
    """Read GIFT, Moodle XML or a spreadsheet. Nothing is written, and no database or model is needed.

    Args:
        source: The bank. Its content says which format it is in.
        course_id: By default, it is made from the file's name.
        title: By default, the file's name.
        language: The course's. Keys are written and checked by its conventions.

    Raises:
        StudyMateError: If the file cannot be read, is in another format or is past a limit. A fault in one question
            raises nothing: that question is left out.
    """
    if not LANGUAGE_CODE.fullmatch(language):
        raise StudyMateError("language must be a code such as en, es or pt-BR")
    bank = load_file(source, MAX_BANK_BYTES)
    opened = open_bank(bank)
    problems: list[tuple[Origin, Problem]] = []
    left_out, changed = [], []
    for entry in _within_limits(opened.entries, bank.name):
        if isinstance(entry, Unusable):
            left_out.append(_remark(entry, entry.why))
            continue
        try:
            problem, notes = as_problem(entry, language)
        except CannotCarry as reason:
            left_out.append(_remark(entry, str(reason)))
            continue
        problems.append((entry.origin, problem))
        changed += [_remark(entry, note) for note in notes]
    course = None
    if problems:
        title = title or bank.path.stem
        course_id = course_id or course_id_for(bank.path.stem)
        course = Course(course_id, title, topics=as_topics(problems, title), language=language)
        if not fits_in_a_file(course.to_dict()):
            raise StudyMateError(f"{bank.name} makes a course that is larger than a course file may be. Split it.")
    warnings = opened.warnings + _warnings([problem for _, problem in problems])
    return ImportedBank(
        format=opened.format, course=course, left_out=tuple(left_out), changed=tuple(changed), warnings=warnings
    )


def course_id_for(name: str) -> str:
    return slug(name) or "course"


def template() -> bytes:
    """A spreadsheet to fill in, as CSV, with one question of each kind."""
    return files(__package__).joinpath("template.csv").read_bytes()


def _within_limits(entries: Iterable[BankQuestion | Unusable], file_name: str) -> list[BankQuestion | Unusable]:
    """All are counted before any is converted, which is the slow part."""
    counted, answers = [], 0
    for entry in entries:
        counted.append(entry)
        if isinstance(entry, BankQuestion):
            answers += len(entry.answers)
        if len(counted) > MOST_QUESTIONS:
            raise StudyMateError(f"{file_name} has more than the limit of {MOST_QUESTIONS:,} questions. Split it.")
        if answers > MOST_ANSWERS_IN_ALL:
            raise StudyMateError(f"{file_name} has more than the limit of {MOST_ANSWERS_IN_ALL:,} answers. Split it.")
    return counted


def _remark(entry: BankQuestion | Unusable, why: str) -> Remark:
    origin = entry.origin
    name = origin.name
    with suppress(CannotCarry):
        name = name or as_plain(entry.prompt).text
    name = " ".join(name.split()) or "(no name)"
    if len(name) > _MAX_NAME_CHARS:
        name = name[: _MAX_NAME_CHARS - 1] + "…"
    return Remark(name=name, line=origin.line, topic="".join(origin.category[-1:]), why=why)


def _warnings(problems: list[Problem]) -> tuple[str, ...]:
    """Moodle shuffles choices, so authors often put the right one first. A course keeps their order."""
    with_choices = [problem for problem in problems if len(problem.choices) > 2 and not problem.select]
    first = sum(problem.choices[0] in problem.answers for problem in with_choices)
    if first < _FEWEST_FOR_A_PATTERN or first < 0.8 * len(with_choices):
        return ()
    return (
        f"The right choice is A in {first} of {len(with_choices)} questions. Choices are not shuffled: reorder some.",
    )
