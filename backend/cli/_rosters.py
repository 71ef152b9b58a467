"""`class list`, `class roster` and `class remove`."""

import sys
from typing import Annotated

import typer

from ._options import AsJson, CourseOption, store, wait_for
from ._output import print_json, say, table

app = typer.Typer(help="A course's classes and their rosters.", no_args_is_help=True)
ClassName = Annotated[str, typer.Argument(metavar="CLASS", help="The class's name, such as 7B.")]
_MOST_LISTED = 10


@app.command("list")
def list_classes(course: CourseOption = None, as_json: AsJson = False) -> None:
    """List a course's classes. With --json, their rosters too."""
    from .. import reports

    classes = wait_for(reports.list_classes(course=course, store=store()))
    if as_json:
        return print_json(classes)
    if not classes:
        return say("This course has no classes. Make one with: studymate class roster CLASS FILE")
    table(("Class", "Learners", "Teachers"), ((c.name, len(c.learners), ", ".join(c.teachers)) for c in classes))


@app.command()
def roster(
    class_name: ClassName,
    file: Annotated[str, typer.Argument(metavar="FILE", help="CSV or XLSX of ids and names, or - to paste them.")],
    course: CourseOption = None,
    add: Annotated[bool, typer.Option("--add", help="Keep those in the class who are not listed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what it would do, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Set who is in a class, which is made if it is new."""
    from .. import reports
    from ..files.reading import InputFile
    from ..languages.english import plural
    from ..school.roster_file import MAX_ROSTER_BYTES, read_roster

    source = InputFile("The pasted list", sys.stdin.buffer.read(MAX_ROSTER_BYTES + 1)) if file == "-" else file
    learners = read_roster(source)
    change = wait_for(
        reports.set_roster(class_name, learners, replace=not add, apply=not dry_run, course=course, store=store())
    )
    if as_json:
        return print_json(change)
    say(f"{'Would put' if dry_run else 'Put'} {plural(len(change.learners), 'learner')} in {class_name}.", style="bold")
    _mention("New to the course's classes", change.added)
    _mention("From another class", [f"{learner} ({former})" for learner, former in change.moved.items()])
    _mention("Leaving, with their progress kept", list(change.removed))
    _mention("With no record yet, so check these ids", change.unknown)


@app.command()
def remove(class_name: ClassName, course: CourseOption = None) -> None:
    """Remove a class's roster and its teachers' rights. Its learners keep their progress."""
    from .. import reports

    wait_for(reports.remove_class(class_name, course=course, store=store()))
    say(f"Removed {class_name}. Its learners keep their progress.")


def _mention(heading: str, learners: list[str]) -> None:
    if learners:
        rest = f" and {len(learners) - _MOST_LISTED:,} more" if learners[_MOST_LISTED:] else ""
        say(f"{heading}: {', '.join(learners[:_MOST_LISTED])}{rest}")
