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
    send: Annotated[
        bool, typer.Option("--send", help="Deliver the alerts that are waiting, and list nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List open concerns for learners' safety, resolve one, or send their alerts."""
    from .. import reports

    if send:
        if resolve or by or why:
            raise StudyMateError("--send resolves nothing. Leave out --resolve, --by and --why.")
        return _send(course, as_json=as_json)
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


def _send(course: str | None, *, as_json: bool) -> None:
    """It prints no learner's words, since cron mails what a job prints."""
    from ..config import Settings
    from ..languages.english import plural
    from ..safety.alerting import Alerts
    from ..storage.catalogue import resolve_course

    if Settings.load().alerts is None:
        raise StudyMateError("There is nowhere to send alerts. Set STUDYMATE_ALERTS to one or more Apprise URLs.")
    course_id = None if course is None else wait_for(resolve_course(course, store())).id
    delivered, failed = Alerts.of().send_all_once(store(), course_id)
    if as_json:
        print_json({"delivered": delivered, "waiting": failed})
    else:
        say(f"Delivered {plural(delivered, 'alert')}.")
    if failed:
        raise StudyMateError(
            f"{plural(failed, 'alert')} could not be delivered. Check STUDYMATE_ALERTS, and run this again."
        )


def show_concerns(still_open: list[dict[str, Any]]) -> None:
    from ..languages.english import plural

    urgent = [each for each in still_open if not each["for_review"]]
    for_review = [each for each in still_open if each["for_review"]]
    if urgent:
        say(f"{plural(len(urgent), 'open concern')}. Follow your safeguarding procedure now.", style="bold red")
        _list(urgent)
    if for_review:
        say(f"{plural(len(for_review), 'concern')} kept for review. Nobody was alerted.", style="bold")
        _list(for_review)
    if still_open:
        say("Once it is dealt with: studymate concerns --resolve ID --by NAME --why REASON\n")


def _list(shown: list[dict[str, Any]]) -> None:
    from ..languages.english import plural
    from ..reports.wording import CONCERN_KINDS

    for each in shown:
        where = f" in {each['course']}" if each["course"] else ""
        where += f", class {each['class_name']}" if each["class_name"] else ""
        when = each["at"][:16].replace("T", " ")
        who = f"{each['name']} ({each['learner']})" if each["name"] else each["learner"]
        say("\n", text(who, "bold"), f"{where}, {when} UTC. {CONCERN_KINDS[each['kind']]}:")
        say((each["text"] or "(The words are no longer kept.)")[:_MOST_CHARS_SHOWN], indent=2)
        if each["earlier"]:
            say(f"  They raised {plural(each['earlier'], 'earlier concern')}.")
        say(f"  id {each['id']}", style="dim")
    say("")
