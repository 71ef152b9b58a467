"""`course generate`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..kinds import Audience
from ._options import AsJson, Overwrite, store, wait_for
from ._output import console, print_json, say

if TYPE_CHECKING:
    from ..courses.course import Course

app = typer.Typer()


@app.command()
def generate(
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="What to learn, in a sentence.")],
    source: Annotated[Path | None, typer.Option(help="Text or Markdown that the course keeps to.")] = None,
    learner: Annotated[str | None, typer.Option(help="Make it for this learner alone.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write a course file to edit, and save nothing.")] = None,
    audience: Annotated[Audience | None, typer.Option(help="Default: STUDYMATE_AUDIENCE.")] = None,
    language: Annotated[str, typer.Option(help="The course's language, such as es.")] = "en",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Have a model plan a course, and save it. Each topic is written when a learner reaches it."""
    from ..agents.course_generation.generating import draft_course, generate_course
    from ..courses.writing import write_course_file
    from ..files.reading import load_notes
    from ..files.writing import check_writable

    if out:
        check_writable(out, overwrite=overwrite)
    notes = load_notes(source) if source else None
    make = draft_course if out else generate_course
    database = store() if learner or not out else None
    with console(errors=True).status("Planning the course"):
        course = wait_for(
            make(goal, user_id=learner, source=notes, audience=audience, language=language, store=database)
        )
    if out:
        write_course_file(course.to_dict(), out, overwrite=overwrite)
    if as_json:
        outcome = {"course": course.id, "saved": not out, "learner": learner, "out": out and str(out)}
        return print_json(outcome | {"content": course.to_dict()})
    _show(course)
    if out:
        say(f"Wrote {out}, and saved nothing. To save it: {shlex.join(['studymate', 'course', 'save', str(out)])}")
    else:
        start = shlex.join(["studymate", "tutor", course.id, "--learner", learner or "ID"])
        say(f"Saved for {learner or 'everyone'}. To start: {start}")


def _show(course: "Course") -> None:
    say(course.title, style="bold")
    for number, topic in enumerate(course.teaching_order, 1):
        say(f"{number}. {topic.title}")
        if topic.aim:
            say(topic.aim, style="dim", indent=3)
    say("")
