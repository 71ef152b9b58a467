"""`concerns`."""

from typing import Annotated, Any

import typer

from ..errors import StudyMateError
from ._options import AsJson, store, wait_for
from ._output import print_json, say, text

app = typer.Typer()
_MOST_CHARS_SHOWN = 1000


@app.command()
def concerns(
    course: Annotated[str | None, typer.Option(help="A course's file or id. By default, every course.")] = None,
    resolve: Annotated[str | None, typer.Option(metavar="ID", help="A concern that has been dealt with.")] = None,
    by: Annotated[str | None, typer.Option(help="Who dealt with it.")] = None,
    why: Annotated[str | None, typer.Option(help="What was done, for the record.")] = None,
    as_json: AsJson = False,
) -> None:
    """List open concerns for learners' safety, or resolve one."""
    from .. import reports

    if resolve and by and why:
        wait_for(reports.resolve_concern(resolve, by=by, why=why, store=store()))
    elif resolve or by or why:
        raise StudyMateError("To resolve a concern, give all of --resolve, --by and --why")
    still_open = wait_for(reports.concerns(course=course, store=store()))
    if as_json:
        return print_json(still_open)
    if resolve:
        say("Resolved.")
    if not still_open:
        say("No concerns are open.")
    show_concerns(still_open)


def show_concerns(still_open: list[dict[str, Any]]) -> None:
    from ..languages.english import plural
    from ..reports.wording import CONCERN_KINDS

    if not still_open:
        return
    say(f"{plural(len(still_open), 'open concern')}. Follow your safeguarding procedure now.", style="bold red")
    for each in still_open:
        where = f" in {each['course']}" if each["course"] else ""
        when = each["at"][:16].replace("T", " ")
        say("\n", text(each["learner"], "bold"), f"{where}, {when} UTC. {CONCERN_KINDS[each['kind']]}:")
        say((each["text"] or "(The message has been deleted.)")[:_MOST_CHARS_SHOWN], indent=2)
        say(f"  id {each['id']}", style="dim")
    say("\nOnce it is dealt with: studymate concerns --resolve ID --by NAME --why REASON\n")
