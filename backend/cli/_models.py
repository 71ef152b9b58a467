"""`evaluate-model` and `usage`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..errors import StudyMateError
from ._options import AsJson, store, wait_for
from ._output import console, figure, print_json, say, table

if TYPE_CHECKING:
    from ..analytics.model_evaluation import ModelEvaluation

app = typer.Typer()


@app.command()
def usage(
    by: Annotated[str, typer.Option(help="What to tell apart, with commas between.")] = "day,course,learner,step",
    days: Annotated[int, typer.Option(min=1, max=36_500, help="How many days to cover, with today, in UTC.")] = 30,
    course: Annotated[str | None, typer.Option(help="A course's file or id. By default, every course.")] = None,
    learner: Annotated[str | None, typer.Option(help="A learner's user id. By default, everyone.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the tokens that models have cost, by day, course, learner and step."""
    from ..checks import check_optional_id
    from ..db.store import run
    from ..storage.catalogue import resolve_without_store
    from ..storage.usage import GROUPINGS, usage_totals

    columns = list(dict.fromkeys(name.strip() for name in by.split(",")))
    if not set(columns) <= set(GROUPINGS):
        raise StudyMateError(f"--by takes one or more of {', '.join(GROUPINGS)}, with commas between.")
    course_id = None if course is None else resolve_without_store(course).id
    rows = run(store(), usage_totals(days, columns, check_optional_id(learner, "--learner"), course_id))
    if as_json:
        return print_json(rows)
    if not rows:
        return say("No tokens were counted in that time.")

    def cells(row: dict[str, Any]) -> list[str]:
        about = "~" if row["is_estimate"] else ""
        tokens = [f"{about}{row[name]:,}" for name in ("input_tokens", "output_tokens")]
        return [*(row[name] or "–" for name in columns), f"{row['calls']:,}", *tokens]

    table([*map(str.capitalize, columns), "Calls", "In", "Out"], map(cells, rows))
    sent, received = sum(row["input_tokens"] for row in rows), sum(row["output_tokens"] for row in rows)
    say(f"\n{sent:,} tokens in and {received:,} out.")
    if any(row["is_estimate"] for row in rows):
        say("~ is partly estimated, where the provider gave no count.", style="dim")


@app.command()
def evaluate_model(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Labelled cases, as YAML or JSON. Default: the 100 built in.")
    ] = None,
    provider: Annotated[
        Literal["openai", "gemini"] | None, typer.Option(help="Which to measure. Default: the first that has a key.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure how often your model agrees with labelled answers, dialogues and concerns. Needs no database."""
    import logging

    from rich.progress import track

    from ..analytics import model_cases, model_evaluation
    from ..config import Settings
    from ..llm import models

    cases, settings = model_cases.read_cases(file or model_cases.SHIPPED_CASES), Settings.load()
    vendors = models.configured_vendors(settings, provider or "openai")
    vendor = provider or next(iter(vendors), None)
    if vendor is None or vendor not in vendors:
        keys = f"{provider.upper()}_API_KEY" if provider else "OPENAI_API_KEY or GEMINI_API_KEY"
        raise StudyMateError(f"No model is set, so there is none to measure. Set {keys}.")
    # With no backup, so that the figures are one model's.
    model = models.configured_model(settings, {vendor: vendors[vendor]})
    models.log.setLevel(logging.ERROR)  # Each failure is printed with its case.
    errors = console(errors=True)
    in_turn = track(cases, "Asking the model", console=errors, transient=True, disable=not errors.is_terminal)
    result = wait_for(model_evaluation.evaluate_model(model, in_turn, len(cases)))
    if as_json:
        print_json(result)
    else:
        _show(result)
    if result.failures:
        raise typer.Exit(1)


def _show(result: "ModelEvaluation") -> None:
    from ..languages.english import plural

    for each in result.disagreements:
        say(f"{each.place.capitalize()}: expected {each.expected}, and got {each.found}", style="bold")
        for message in each.messages:
            for speaker, words in message.items():
                say(f"{speaker}: {words}", indent=2)
        for reasoning in each.reasoning:
            say(f"model: {reasoning}", style="dim", indent=2)
        say("")
    table(
        ("Cases", "Agreed", "Share", "95% interval"),
        (
            (
                name.replace("_", " "),
                f"{a.agreed} of {a.cases}",
                f"{a.agreed / a.cases:.0%}",
                f"{a.low:.0%} to {a.high:.0%}",
            )
            for name, a in result.agreement.items()
        ),
    )
    tokens = f"{figure(result.input_tokens, ',')} tokens in and {figure(result.output_tokens, ',')} out"
    say(f"\n{result.model}: {plural(result.calls, 'call')}, {tokens}.")
    for failure in result.failures:
        say(f"{failure.place.capitalize()} is not counted: {failure.why}.", style="yellow")
    if result.not_tried:
        say(f"The model went down, with {plural(result.not_tried, 'case')} still to try.", style="yellow")
