"""What `db migrate` prints."""

from dataclasses import asdict

from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from ..db.access import audit, repair
from ..db.migrate import migrate, plan
from ._output import console, print_json, say, text


def apply(url: str, wait: float, *, as_json: bool) -> None:
    # Progress goes to standard error. On a terminal a clock runs too, since one step can take minutes.
    errors = console(errors=True)
    columns = (SpinnerColumn(), TextColumn("Migrating"), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as clock:
        clock.add_task("", total=None)

        def progress(line: str) -> None:
            errors.print(text(line, "dim"), soft_wrap=True)

        applied = migrate(url, wait=wait, progress=progress)
        repaired = repair(url, wait=wait, progress=progress)
    if as_json:
        return print_json({"applied": applied} | ({"repaired": repaired} if repaired else {}))
    say("\n".join(f"Applied {name}" for name in applied) or "The schema is up to date.")
    for statement in repaired:
        say(f"Repaired: {statement}")


def show_plan(url: str, *, as_json: bool) -> None:
    planned, found = plan(url), audit(url)
    repairs = found.repairs if found else []
    if as_json:
        return print_json(asdict(planned) | {"repairs": repairs})
    say("\n".join(f"Would apply {name}" for name in planned.migrations) or "The schema is up to date.")
    for statement in repairs:
        say(f"Would repair: {statement}")
    if planned.rows_to_rewrite:
        say(f"Would rewrite the {planned.rows_to_rewrite:,} rows of chat_history, with your triggers switched off.")
    if planned.migrations:
        say(f"Readers and writers would wait for about {planned.pause_seconds:g} s.")
    say("Nothing was changed.")
