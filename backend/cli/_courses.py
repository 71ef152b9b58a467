"""`course check`, `save`, `list`, `access` and `show`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ._options import AsJson, store, wait_for, whole_course
from ._output import print_json, say, table, text

if TYPE_CHECKING:
    from ..courses.traps import Trap

app = typer.Typer()

CourseFile = Annotated[Path, typer.Argument(metavar="COURSE", help="A course file, YAML or JSON.")]


@app.command()
def check(
    course: Annotated[str, typer.Argument(metavar="COURSE", help="A course file, YAML or JSON; or a saved id.")],
    as_json: AsJson = False,
) -> None:
    """Check a course, warn of what YAML would lose, and list what it lacks."""
    from ..courses.checking import check_file
    from ..languages.english import plural
    from ..marking.gaps import find_gaps
    from ..storage.catalogue import names_a_file

    if names_a_file(course):
        loaded, traps = check_file(Path(course))
    else:
        loaded, traps = whole_course(course), []
    gaps, problems = find_gaps(loaded), sum(len(topic.problems) for topic in loaded.topics)
    if as_json:
        counts = {"topics": len(loaded.topics), "problems": problems}
        return print_json({"course": loaded.id, **counts, "gaps": gaps, "warnings": traps})
    say(f"{loaded.title}: {plural(len(loaded.topics), 'topic')}, {plural(problems, 'problem')}.", style="bold")
    _warn(list(map(_in_words, traps)))
    places: dict[str, list[str]] = {}
    for gap in gaps:
        places.setdefault(gap.gap, []).append(gap.problem or gap.topic)
    if not gaps:
        return say("No gaps.")
    table(
        ("Gap", "Count", "Where"), ((g, len(p), ", ".join(p[:6]) + (", …" if p[6:] else "")) for g, p in places.items())
    )


@app.command()
def save(
    course: CourseFile,
    expect_version: Annotated[
        int | None, typer.Option(min=0, help="Save only if this is still the latest version; 0 for a new course.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what it would do, and save nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save a course file in the store as its next version, and say what that does to learners."""
    from ..agents.courses import preview_course, save_with_preview
    from ..courses.checking import check_file
    from ..errors import StudyMateError
    from ..languages.english import plural

    loaded, traps = check_file(course)
    if dry_run:
        preview = wait_for(preview_course(loaded, store()))
        if preview.changed and expect_version not in (None, preview.latest_version):
            conflict = f"Someone has changed the course, which is now at version {preview.latest_version}"
            raise StudyMateError(f"{conflict}, so it would not be saved.", "CONSTRAINT_VIOLATION")
        version = preview.latest_version + preview.changed
    else:
        version, preview = wait_for(save_with_preview(loaded, expect_version, store()))
    warnings = [*map(_in_words, traps), *preview.warnings]
    if as_json:
        outcome = {"course": loaded.id, "version": version, "saved": not dry_run}
        return print_json(outcome | asdict(preview) | {"warnings": warnings})
    if preview.changed:
        say(f"{'Would save' if dry_run else 'Saved'} {loaded.id!r} as version {version}.", style="bold")
    else:
        say(f"{loaded.id!r} is unchanged, at version {version}.", style="bold")
    for old_id, learners in preview.carried.items():
        heir = repr(loaded.heirs[old_id]) if old_id in loaded.heirs else "where it was before"
        say(f"The progress of {plural(learners, 'learner')} moves from {old_id!r} to {heir}.")
    _warn(warnings)


@app.command("list")
def list_courses(
    course_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="List this course's versions.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the saved courses, or every version of one."""
    from ..checks import check_optional_id
    from ..errors import StudyMateError
    from ..storage.saved_courses import saved_versions

    versions = wait_for(saved_versions(store(), check_optional_id(course_id, "ID")))
    if course_id and not versions:
        raise StudyMateError(f"There is no saved course {course_id!r} that you may read", "NOT_FOUND")
    if as_json:
        return print_json(versions)
    if not versions:
        return say("No course is saved. Save one with: studymate course save FILE")
    table(
        ("Course", "Version", "Title", "Saved"),
        ((each.id, each.version, each.title, f"{each.saved_at.astimezone():%Y-%m-%d %H:%M %Z}") for each in versions),
    )


@app.command()
def access(
    course: Annotated[str, typer.Argument(metavar="COURSE", help="A course file, or a course's id.")],
    is_open_to_all: Annotated[
        bool | None, typer.Option("--everyone/--classes", help="Anyone who signs in may take it, or only its classes.")
    ] = None,
    is_archived: Annotated[
        bool | None, typer.Option("--archive/--unarchive", help="Close it to every learner.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say which signed-in learners may take a course, or change that."""
    from ..reports.wording import who_may_take
    from ..storage.admissions import load_admission, set_course_access
    from ..storage.catalogue import resolve_course

    found = wait_for(resolve_course(course, store()))
    if (is_open_to_all, is_archived) != (None, None):
        wait_for(set_course_access(store(), found.id, is_open_to_all=is_open_to_all, is_archived=is_archived))
    now = wait_for(load_admission(store(), found.id))
    if as_json:
        settings = {"is_open_to_all": now.is_open_to_all, "is_archived": now.is_archived, "is_draft": now.is_draft}
        return print_json({"course": found.id, **settings})
    say(f"{found.title}: {who_may_take(now).lower()}.")


@app.command()
def show(
    course_id: Annotated[str, typer.Argument(metavar="ID", help="A saved course's id.")],
    version: Annotated[int | None, typer.Option(min=1, help="By default the latest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a saved course as a course file, answer keys included."""
    from ..agents.courses import load_course
    from ..courses.writing import course_text

    course = wait_for(load_course(course_id, version, store()))
    if as_json:
        return print_json(course.to_dict())
    # As bytes, so that what is redirected to a file is UTF-8 and unwrapped. YAML escapes control characters.
    typer.echo(f"# Version {course.version}\n{course_text(course.to_dict())}".encode(), nl=False)


def _in_words(trap: "Trap") -> str:
    return f"Line {trap.line} ({trap.part}): {trap.warning}"


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        say(text("Warning: ", "bold yellow"), warning)
