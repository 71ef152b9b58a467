"""`course import` and `course template`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import StudyMateError
from ._options import AsJson, Overwrite
from ._output import print_json, say

if TYPE_CHECKING:
    from ..banks.importing import ImportedBank, Remark

app = typer.Typer()


@app.command("import")
def import_bank(
    bank: Annotated[Path, typer.Argument(metavar="BANK", help="GIFT, Moodle XML, Aiken, CSV or XLSX.")],
    out: Annotated[Path | None, typer.Option(help="The course file to write. Without it, this only previews.")] = None,
    course_id: Annotated[str | None, typer.Option("--id", help="The course's id. Default: the bank's name.")] = None,
    title: Annotated[str | None, typer.Option(help="The course's title. Default: the bank's name.")] = None,
    language: Annotated[str, typer.Option(help="The course's language, such as es.")] = "en",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Make a course file from a question bank, and list what could not be carried."""
    from ..banks.importing import read_bank
    from ..courses.writing import write_course_file

    if out and out.exists() and bank.exists() and out.samefile(bank):
        raise StudyMateError("--out is the bank itself. Name another file.")
    imported = read_bank(bank, course_id=course_id, title=title, language=language)
    summary = _summary(imported)
    if not imported.course:
        if not as_json:
            _show(imported)
        raise StudyMateError(f"{bank} has no question that a course can carry, so nothing was written", details=summary)
    if out:
        write_course_file(imported.course.to_dict(), out, overwrite=overwrite)
    if as_json:
        return print_json(summary | {"out": str(out) if out else None})
    _show(imported)
    say(f"\nWrote {out}." if out else "\nNothing was written. Add --out FILE to write the course.")


@app.command()
def template(
    out: Annotated[Path | None, typer.Option(help="The CSV file to write. Default: standard output.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a spreadsheet of example questions, to fill in and import."""
    from ..banks import importing
    from ..files.writing import write_file

    if out is None:
        sys.stdout.write(importing.template().decode())
        return
    if out.suffix.lower() == ".xlsx":
        raise StudyMateError("The template is CSV. Name a .csv file; a spreadsheet program can save it as XLSX.")
    write_file(out, importing.template(), overwrite=overwrite)
    say(f"Wrote {out}.")


def _summary(imported: "ImportedBank") -> dict[str, object]:
    course = imported.course
    return {
        "format": imported.format,
        "course": course.id if course else None,
        "topics": len(course.topics) if course else 0,
        "carried": imported.carried,
        "problems": imported.problems,
        "left_out": imported.left_out,
        "changed": imported.changed,
        "warnings": imported.warnings,
    }


def _show(imported: "ImportedBank") -> None:
    from ..languages.english import plural

    questions = plural(imported.carried + len(imported.left_out), "question")
    topics = plural(len(imported.course.topics) if imported.course else 0, "topic")
    counts = f"{imported.carried} of {questions} carried, in {topics}; {len(imported.left_out)} left out"
    say(f"{imported.format}: {counts}.", style="bold")
    if imported.problems != imported.carried:
        say(f"They make {plural(imported.problems, 'problem')}.")
    place = "row" if imported.format == "spreadsheet" else "line"
    _show_remarks("Left out", imported.left_out, place)
    _show_remarks("Carried with a change", imported.changed, place)
    for warning in imported.warnings:
        say(f"\n{warning}")


def _show_remarks(heading: str, remarks: "Sequence[Remark]", place: str) -> None:
    names_by_reason: dict[str, list[str]] = {}
    for remark in remarks:
        names_by_reason.setdefault(remark.why, []).append(f"  {remark.name} ({place} {remark.line})")
    for why, names in names_by_reason.items():
        say(f"\n{heading} ({len(names)}): {why}", style="bold")
        say("\n".join(names))
