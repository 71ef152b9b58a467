"""A question bank as a course, with an account of everything that did not come across."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import groupby

from ..courses.course import Course
from ..courses.reading import MAX_COURSE_BYTES
from ..courses.topics import Problem
from ..courses.validation import LANGUAGE_CODE
from ..courses.writing import fits_in_a_file
from ..errors import StudyMateError
from ..files.reading import MIB, FileOrPath, load_file
from ..marking.wildcards import fits
from ._formats import MAX_BANK_BYTES, Format, open_bank
from ._html import without_pictures
from ._markup import as_plain
from ._problems import as_problem
from ._questions import BLANK, GAP, MOST_QUESTIONS, BankQuestion, CannotCarry, Origin, Text, Unusable
from ._topics import as_topics, slug

MOST_ANSWERS_IN_ALL = 60_000
# Of the 5 MiB that a course may have.
MAX_PICTURE_CHARS_IN_ALL = 4 * MIB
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
    """Each question of the bank is either carried, into one or more problems of `course`, or in `left_out`."""

    format: Format
    # None if no question could be carried.
    course: Course | None
    # How many of the bank's questions it holds. A description counts as one.
    carried: int
    left_out: tuple[Remark, ...]
    # What was dropped from, or assumed about, the questions that were carried. One may have several.
    changed: tuple[Remark, ...]
    # About the bank as a whole.
    warnings: tuple[str, ...]

    @property
    def problems(self) -> int:
        return sum(len(topic.problems) for topic in self.course.topics) if self.course else 0


def read_bank(
    source: FileOrPath, *, course_id: str | None = None, title: str | None = None, language: str = "en"
) -> ImportedBank:
    """Read GIFT, Moodle XML, Aiken or a spreadsheet. Nothing is written, and no database or model is needed.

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
    entries = _within_limits(opened.entries, bank.name)
    account = _Account(language)
    for entry in _with_descriptions(entries):
        account.add(entry)
        if account.chars > MAX_COURSE_BYTES:
            raise _too_large(bank.name)
    problems = account.problems
    course = None
    if problems:
        title = title or bank.path.stem
        course_id = course_id or course_id_for(bank.path.stem)
        course = Course(course_id, title, topics=as_topics(problems, title), language=language)
        if not fits_in_a_file(course.to_dict()):
            raise _too_large(bank.name)
    warnings = opened.warnings + _warnings([problem for _, problem in problems])
    return ImportedBank(
        format=opened.format,
        course=course,
        carried=len(entries) - len(account.left_out) if course else 0,
        left_out=tuple(account.left_out),
        changed=tuple(account.changed),
        warnings=warnings,
    )


def course_id_for(name: str) -> str:
    return slug(name) or "course"


def template() -> bytes:
    """A spreadsheet to fill in, as CSV, with one question of each kind."""
    return files(__package__).joinpath("template.csv").read_bytes()


def _too_large(file_name: str) -> StudyMateError:
    return StudyMateError(f"{file_name} makes a course that is larger than a course file may be. Split it.")


def _within_limits(entries: Iterable[BankQuestion | Unusable], file_name: str) -> list[BankQuestion | Unusable]:
    """All are counted before any is converted, which is the slow part."""
    counted, answers = [], 0
    for entry in entries:
        counted.append(entry)
        if isinstance(entry, BankQuestion):
            answers += sum(len(part.answers) for part in entry.parts or [entry])
        if len(counted) > MOST_QUESTIONS:
            raise StudyMateError(f"{file_name} has more than the limit of {MOST_QUESTIONS:,} questions. Split it.")
        if answers > MOST_ANSWERS_IN_ALL:
            raise StudyMateError(f"{file_name} has more than the limit of {MOST_ANSWERS_IN_ALL:,} answers. Split it.")
    return counted


def _with_descriptions(entries: list[BankQuestion | Unusable]) -> Iterator[BankQuestion | Unusable]:
    """A description is shown with each question that follows it in its category, up to the next description."""
    for _, category in groupby(entries, key=lambda entry: entry.origin.category):
        passages: tuple[Text, ...] = ()
        runs = [list(run) for _, run in groupby(category, key=_is_description)]
        for run in runs:
            if not _is_description(run[0]):
                yield from (
                    replace(each, passages=passages) if isinstance(each, BankQuestion) else each for each in run
                )
            elif run is runs[-1]:
                why = "it is a description, and no question follows it"
                yield from (Unusable(origin=each.origin, prompt=each.prompt, why=why) for each in run)
            else:
                passages = tuple(each.prompt for each in run)
                yield from run


def _is_description(entry: BankQuestion | Unusable) -> bool:
    return isinstance(entry, BankQuestion) and entry.kind == "description"


class _Account:
    """What has become of each question so far."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._picture_chars = 0
        # Of the prompts alone, each of which may repeat a long description.
        self.chars = 0
        self.problems: list[tuple[Origin, Problem]] = []
        self.left_out: list[Remark] = []
        self.changed: list[Remark] = []

    def add(self, entry: BankQuestion | Unusable) -> None:
        if isinstance(entry, Unusable):
            self.left_out.append(_remark(entry, entry.why))
        elif entry.kind == "description":
            self.changed.append(_remark(entry, "it is a description, and is shown with each question that follows it"))
        else:
            self._add_question(entry)

    def _add_question(self, question: BankQuestion) -> None:
        origins, problems, notes, faults = [], [], [], []
        for part in question.parts or [question]:
            try:
                problem, its_notes = as_problem(replace(part, passages=question.passages), self._language)
                self._make_room_for(problem)
            except CannotCarry as reason:
                faults.append(str(reason))
                continue
            origins.append(part.origin)
            problems.append(problem)
            notes += its_notes
        if not problems:
            self.left_out.append(_remark(question, faults[0]))
            return
        notes += [f"a gap, pair or set of values is left out: {fault}" for fault in faults]
        self.problems += zip(origins, _giving_nothing_away(problems), strict=True)
        self.changed += [_remark(question, note) for note in dict.fromkeys(notes)]

    def _make_room_for(self, problem: Problem) -> None:
        size = len(problem.image.url) if problem.image and problem.image.is_embedded else 0
        if self._picture_chars + size > MAX_PICTURE_CHARS_IN_ALL:
            raise CannotCarry(f"a course holds {MAX_PICTURE_CHARS_IN_ALL // MIB} MiB of pictures; split the bank")
        self._picture_chars += size
        self.chars += len(problem.prompt)


def _giving_nothing_away(problems: list[Problem]) -> Iterator[Problem]:
    """The problems of one question share its hints and solution. One that names a later answer waits until then."""
    for place, problem in enumerate(problems):
        later = problems[place + 1 :]
        hints = tuple(hint for hint in problem.hints if not _gives_away(hint, later))
        yield replace(problem, hints=hints, solution="" if _gives_away(problem.solution, later) else problem.solution)


def _gives_away(text: str, problems: list[Problem]) -> bool:
    sharing = (problem for problem in problems if text and text in (problem.solution, *problem.hints))
    return any(_names(text, key) for problem in sharing for key in problem.answers)


def _names(text: str, key: str) -> bool:
    if "*" in key:
        return fits(f"*{key}*", text, exact_case=False)
    pattern = re.escape(key).replace(r"\.", "[.,]")  # An author may write 3,6 for the key 3.6.
    return bool(re.search(rf"(?i)(?<!\w){pattern}(?!\w)", text))


def _remark(entry: BankQuestion | Unusable, why: str) -> Remark:
    origin = entry.origin
    name = origin.name
    with suppress(CannotCarry):
        name = name or GAP.sub(BLANK, without_pictures(as_plain(entry.prompt).words))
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
