"""`evaluate-model`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..errors import StudyMateError
from ._options import AsJson, wait_for
from ._output import console, figure, print_json, say, table

if TYPE_CHECKING:
    from ..analytics.model_evaluation import ModelEvaluation

app = typer.Typer()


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
