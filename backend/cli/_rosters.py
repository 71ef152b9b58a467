"""`class list`, `class roster`, `class match` and `class remove`."""

import sys
from functools import partial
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
    from ..school.people import staff_names

    classes = wait_for(reports.list_classes(course=course, store=store()))
    if as_json:
        return print_json(classes)
    if not classes:
        return say("This course has no classes. Make one with: studymate class roster CLASS FILE")
    called = wait_for(staff_names(store(), [teacher for each in classes for teacher in each.teachers]))
    rows = [(each.name, len(each.learners), ", ".join(called[one] for one in each.teachers)) for each in classes]
    table(("Class", "Learners", "Teachers"), rows)


@app.command()
def roster(
    class_name: ClassName,
    file: Annotated[str, typer.Argument(metavar="FILE", help="Names, addresses or ids, or - to paste them.")],
    course: CourseOption = None,
    add: Annotated[bool, typer.Option("--add", help="Keep those in the class who are not listed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what it would do, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Set who is in a class, which is made if it is new."""
    from ..files.reading import InputFile
    from ..languages.english import plural
    from ..school.classes import arrange, check_class_name
    from ..school.roster_file import MAX_ROSTER_BYTES, read_roster
    from ..storage.catalogue import resolve_course

    source = InputFile("The pasted list", sys.stdin.buffer.read(MAX_ROSTER_BYTES + 1)) if file == "-" else file
    lines, name, database = read_roster(source), check_class_name(class_name), store()
    course_id = wait_for(resolve_course(course, database)).id
    put = partial(arrange, database, course_id, lines=lines, replace=not add, teacher=None)
    if file != "-" and sys.stdin.isatty() and not as_json:
        similar = wait_for(put(name, apply=False)).similar_class
        if similar and typer.confirm(f"There is a class called {similar} already. Did you mean that one?"):
            name = similar
    change = wait_for(put(name, apply=not dry_run))
    if as_json:
        return print_json(change)
    called = {learner: known_as or learner for learner, known_as in (change.learners | change.removed).items()}
    say(f"{'Would put' if dry_run else 'Put'} {plural(len(change.learners), 'learner')} in {name}.", style="bold")
    if change.similar_class:
        say(f"This is a separate class from {change.similar_class}. Did you mean that one?", style="yellow")
    _mention("New to the course's classes", [called[learner] for learner in change.added])
    _mention("From another class", [f"{called[learner]} ({former})" for learner, former in change.moved.items()])
    _mention("Renamed", [f"{called[learner]} (was {former})" for learner, former in change.renamed.items()])
    _mention("Kept apart from a namesake", [f"{called[new]} ({other})" for new, other in change.namesakes.items()])
    _mention("Given stray results", [f"{called[learner]} ({stray})" for stray, learner in change.joined.items()])
    _mention("Leaving, with their progress kept", [called[learner] for learner in change.removed])
    given = {line.id for line in lines}
    _mention("With no record yet, so check these ids", [learner for learner in change.unknown if learner in given])


@app.command()
def match(
    stray: Annotated[str, typer.Argument(help="The id that is really the pupil's.")],
    pupil: Annotated[str, typer.Argument(help="The id of someone in a class.")],
    course: CourseOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, it only says what would happen.")] = False,
    as_json: AsJson = False,
) -> None:
    """Join a stray id's records to a pupil's. It cannot be undone."""
    from .. import reports
    from ..languages.english import plural

    done = wait_for(reports.match_learner(stray, pupil, apply=yes, course=course, store=store()))
    if as_json:
        return print_json(done)
    answers = f"{stray}'s {plural(done.stray_answers, 'answer')} to {pupil}'s {done.pupil_answers:,}"
    say(f"{'Joined' if yes else 'Would join'} {answers}, under the id {done.learner}.", style="bold")
    if not done.is_whole:
        say(f"That is only this course's imported results. Whatever else {stray} has stays as it is.")
    if not yes:
        say("Add --yes to do it. It cannot be undone.")


@app.command()
def cards(
    class_name: ClassName,
    course: CourseOption = None,
    learners: Annotated[list[str] | None, typer.Option("--learner", help="Only this pupil's, by their id.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make new sign-in cards for the pupils who have no account. Their old cards stop working."""
    from ..service.caller import Caller
    from ..service.cards import CardService
    from ..storage.catalogue import resolve_course

    found = wait_for(resolve_course(course, store()))
    made = wait_for(CardService(Caller.trusted(), store(), [found]).make(found.id, class_name, learners or None))
    if as_json:
        return print_json(made)
    if not made:
        return say(f"Nobody in {class_name} needs a card.")
    table(("Name", "Code"), ((card.name, card.code) for card in made))
    say("These codes cannot be shown again. The console prints cards, and replaces one at a time.")


@app.command()
def remove(class_name: ClassName, course: CourseOption = None) -> None:
    """Remove a class's roster and its teachers' rights. Its learners keep their progress."""
    from .. import reports

    wait_for(reports.remove_class(class_name, course=course, store=store()))
    say(f"Removed {class_name}. Its learners keep their progress.")


def _mention(heading: str, learners: list[str]) -> None:
    if learners:
        rest = f" and {len(learners) - _MOST_LISTED:,} more" if learners[_MOST_LISTED:] else ""
        separator = "; " if any("," in name for name in learners) else ", "
        say(f"{heading}: {separator.join(learners[:_MOST_LISTED])}{rest}")
