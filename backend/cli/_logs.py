"""`evaluate`, `import answers` and `fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..errors import StudyMateError
from ._options import AsJson, store, wait_for
from ._output import console, figure, print_json, say, table, text

if TYPE_CHECKING:
    from ..courses.mastery import Mastery

app = typer.Typer()
LogFile = Annotated[Path, typer.Argument(metavar="LOG", help="Answers as CSV, TSV or gzip.")]
CourseId = Annotated[str, typer.Option("--course", help="The course's id, or its file.")]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read dates such as 01/02/2026.")]


def _show_scores(heading: str, scores: dict[str, dict[str, Any]]) -> None:
    rows = (
        (name, *(figure(s[each]) for each in ("auc", "log_loss", "calibration_error"))) for name, s in scores.items()
    )
    table((heading, "AUC", "Log-loss", "Calibration error"), rows)


def _mastery(option: str) -> "Mastery":
    """The course file's spelling, `{chance: 0.8}`, is taken too."""
    from ..courses.mastery import Mastery

    name, _, value = option.strip("{} ").replace(":", "=").partition("=")
    return Mastery.from_text(name.strip("\"' "), value)


@app.command()
def evaluate(
    log: LogFile,
    train: Annotated[Path | None, typer.Option(help="Fit on this log first.")] = None,
    predictions: Annotated[Path | None, typer.Option(help="Write each row's predicted chance as CSV.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw calibration and learning curves (.png, .svg or .pdf).")
    ] = None,
    date_order: DateOrder = None,
    mastery: Annotated[
        str | None, typer.Option(help="Score ADVANCE under this setting, such as questions=4 or chance=0.8.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Replay a log, and score the predictor and the decisions. Needs no database."""
    from ..analytics.evaluation import Evaluation
    from ..analytics.log_file import read_log
    from ..output import write_file

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise StudyMateError("--plot must end in .png, .svg or .pdf")
    if predictions and predictions.resolve() in {file.resolve() for file in (log, train) if file}:
        raise StudyMateError("--predictions would overwrite a log that is being read")
    setting = None if mastery is None else _mastery(mastery)
    evaluation = Evaluation(read_log(log, date_order), read_log(train, date_order) if train else None, setting)
    if predictions:
        write_file(predictions, evaluation.predictions().encode())
    if plot:
        from ..analytics.plot import plot as draw

        write_file(plot, draw(evaluation, plot.suffix[1:].lower()))
    summary = evaluation.summary()
    if as_json:
        return print_json(summary)
    say("Answers: {answers:,}. Learners: {learners:,}. Topics: {topics:,}.\n".format(**summary))
    _show_scores(
        "Next answer, predicted by", {f"StudyMate, {summary['weights']} weights": summary, **summary["baselines"]}
    )
    say("")
    table(
        ("Rule", "Next answer right", "Mean questions", "Fired"),
        (
            (name, figure(rule["next_right"]), figure(rule["questions"], ".2f"), figure(rule["fired"], ".0%"))
            for name, rule in summary["rules"].items()
        ),
    )
    say(
        f"\nRules are counted over the {summary['pairs']:,} learner-topic pairs with four answers or more.", style="dim"
    )
    say("A log measures prediction, not learning gain.", style="dim")


def _note_no_times(ignored_columns: list[str], *, partly_there: bool) -> None:
    note = "The log has no times, so its answers count as given now, in the file's order."
    if ignored_columns:
        note += f" Columns not used: {', '.join(ignored_columns[:12])}. Times belong in one called timestamp."
    if partly_there:
        note += (
            " Where a learner's rows began as an earlier import's did, those rows were taken to be the same answers."
        )
    console(errors=True).print(text(note, "yellow"))


def import_answers(log: LogFile, course: CourseId, date_order: DateOrder = None, as_json: AsJson = False) -> None:
    """Import a log of answers: all or nothing, and harmless to repeat."""
    from rich.progress import Progress

    from ..analytics import importing
    from ..analytics.log_file import read_log
    from ..storage.catalogue import resolve_without_store

    chosen, database, errors = resolve_without_store(course), store(), console(errors=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Reading", total=None)
        answers = read_log(log, date_order, to_store=True)
        progress.update(task, description="Uploading", total=len(answers.rows))

        def uploaded(rows: int) -> None:
            progress.advance(task, rows)
            if progress.finished:
                progress.add_task("Publishing", total=None)

        counts = wait_for(importing.import_answers(answers, chosen, database, uploaded))
    if answers.rows[0].at is None:
        _note_no_times(answers.ignored_columns, partly_there=bool(counts["added"] and counts["already_there"]))
    if as_json:
        return print_json(counts)
    say("Answers added: {added:,}. Already there: {already_there:,}. Learners: {learners:,}.".format(**counts))


@app.command()
def fit(course: CourseId, as_json: AsJson = False) -> None:
    """Fit the predictor to a course's stored answers, and adopt it if it is better."""
    from ..analytics.fit import fit_course
    from ..storage.catalogue import resolve_without_store

    outcome = wait_for(fit_course(resolve_without_store(course).id, store()))
    if as_json:
        return print_json(outcome)
    heading = f"On {outcome['held_out']} of {outcome['learners']} learners, held out"
    _show_scores(heading, {"current weights": outcome["current"], "fitted weights": outcome["fitted"]})
    if outcome["adopted"]:
        say(f"\nAdopted as version {outcome['version']}: its log-loss is lower.", style="bold")
    else:
        say(f"\nNot adopted: its log-loss is no lower. Version {outcome['version']} stays.", style="bold")
    say("\nQuestions that look broken" if outcome["broken_questions"] else "No question looks broken.")
    if outcome["broken_questions"]:
        table(
            ("Topic", "Question", "Learners", "Right", "Why"),
            (
                (q["topic"], q["item"], q["learners"], f"{q['share_right']:.0%}", q["why"])
                for q in outcome["broken_questions"]
            ),
        )
