"""`evaluate`, `import answers`, `import list`, `import undo` and `fit`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..errors import StudyMateError
from ._options import AsJson, Overwrite, store, wait_for, whole_course
from ._output import console, figure, print_json, say, table, text

if TYPE_CHECKING:
    from ..analytics.preview import Preview
    from ..courses.mastery import Mastery

app = typer.Typer()
LogFile = Annotated[Path, typer.Argument(metavar="LOG", help="Results as CSV, TSV or XLSX: a log, or a tool's export.")]
CourseId = Annotated[str, typer.Option("--course", help="The course's id, or its file.")]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read dates such as 01/02/2026.")]
Topic = Annotated[str | None, typer.Option(help="The topic of answers that neither the file nor the course places.")]
PassMark = Annotated[float, typer.Option(help="The least share of a question's maximum that counts as right.")]
Zone = Annotated[str | None, typer.Option(help="The zone of times that name none, such as Europe/Madrid.")]


def _show_reading(read: "Preview") -> None:
    say(f"Layout: {read.layout}" + (f", in the sheet {read.sheet!r}." if read.sheet else "."))
    say("Columns: " + "; ".join(f"{role} = {header}" for role, header in read.columns.items()) + ".")
    if read.ignored_columns:
        say(f"Not used: {_some(read.ignored_columns)}.", style="dim")
    pass_mark = "" if read.pass_mark is None else f", at a pass mark of {read.pass_mark:g}"
    say(f"Read: {read.rows:,}. Right: {read.right:,}{pass_mark}. Helped: {read.helped:,}.")
    if read.earliest:
        assumed = " Those with no zone are taken as UTC; --zone changes that." if read.assumed_utc else ""
        say(f"Times: {read.earliest} to {read.latest}.{assumed}")
    if read.skipped:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in read.skipped_because.items())
        say(f"Skipped: {read.skipped:,} ({reasons}).")


def _show_first_answers(read: "Preview") -> None:
    rows = []
    for answer in read.first_answers:
        grade = ("right" if answer.correct else "wrong") + (", helped" if answer.helped else "")
        rows.append((answer.line, answer.learner, answer.topic, answer.item, grade, answer.at))
    table(("Line", "Learner", "Topic", "Question", "Answer", "Time"), rows)


def _some(names: list[str]) -> str:
    return ", ".join(names[:12]) + (", …" if len(names) > 12 else "")


def _warn(*warnings: str) -> None:
    for warning in warnings:
        console(errors=True).print(text(warning, "yellow"), soft_wrap=True)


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
    course: Annotated[
        str | None, typer.Option(help="A course file or a saved id. Its questions give the topics.")
    ] = None,
    topic: Topic = None,
    pass_mark: PassMark = 0.5,
    zone: Zone = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Replay a log, and score the predictor and the decisions. Only a saved course needs a database."""
    from ..analytics.evaluation import EARLIER_PREDICTIONS, Evaluation
    from ..analytics.log_file import ReadOptions, read_log
    from ..analytics.preview import preview
    from ..files.writing import write_file

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise StudyMateError("--plot must end in .png, .svg or .pdf")
    if predictions and predictions.resolve() in {file.resolve() for file in (log, train) if file}:
        raise StudyMateError("--predictions would overwrite a log that is being read")
    setting = None if mastery is None else _mastery(mastery)
    options = ReadOptions(topic=topic, pass_mark=pass_mark, zone=zone, date_order=date_order)
    questions = whole_course(course) if course else None
    answers = read_log(log, options, questions)
    training = read_log(train, options, questions) if train else None
    _warn(*answers.warnings, *(training.warnings if training else ()))
    evaluation = Evaluation(answers, training, setting)
    if predictions:
        write_file(predictions, evaluation.predictions().encode(), overwrite=overwrite, own_kind=EARLIER_PREDICTIONS)
    if plot:
        from ..analytics.plot import EARLIER_PLOT, draw

        write_file(plot, draw(evaluation, plot.suffix[1:].lower()), overwrite=overwrite, own_kind=EARLIER_PLOT)
    summary, read = evaluation.summary(), preview(answers)
    if as_json:
        return print_json(summary | asdict(read))
    _show_reading(read)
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


def _note_no_times(ignored_columns: list[str]) -> None:
    note = "The log has no times, so its answers count as given now, in order."
    if ignored_columns:
        note += f" Columns not used: {_some(ignored_columns)}. Times belong in one called timestamp."
    _warn(note)


def import_answers(
    log: LogFile,
    course: CourseId,
    topic: Topic = None,
    pass_mark: PassMark = 0.5,
    zone: Zone = None,
    date_order: DateOrder = None,
    name: Annotated[str | None, typer.Option(help="What to list it as. The default is the file's name.")] = None,
    separate: Annotated[bool, typer.Option("--separate", help="Add every answer, however like earlier ones.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what it would do, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Import results, or correct earlier ones. It is harmless to repeat, and finishes an import that was stopped."""
    from rich.progress import Progress

    from ..analytics import importing
    from ..analytics.log_file import ReadOptions
    from ..storage.catalogue import resolve_without_store

    options = ReadOptions(
        topic=topic, pass_mark=pass_mark, zone=zone, date_order=date_order, name=name, separate=separate
    )
    chosen, database, errors = resolve_without_store(course), store(), console(errors=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Reading", total=None)
        plan = wait_for(importing.plan_import(log, chosen, database, options))
        read, effects = plan.preview, plan.effects
        progress.update(task, description="Uploading", total=effects.added + effects.changed)

        def uploaded(rows: int) -> None:
            progress.advance(task, rows)
            if progress.finished:
                progress.add_task("Publishing", total=None)

        done = None if dry_run else wait_for(importing.import_answers(plan, database, uploaded))
    _warn(*read.warnings)
    if read.earliest is None:
        _note_no_times(read.ignored_columns)
    if as_json:
        counts = asdict(done) if done else {"added": 0, "already_there": None}
        return print_json({**counts, "dry_run": dry_run, "effects": asdict(effects), **asdict(read)})
    _show_reading(read)
    if effects.changed:
        say("Changes: " + ", ".join(f"{way}: {count:,}" for way, count in effects.changes.items()) + ".")
        say("This is taken to correct an earlier import. If its results are new, they need --separate.")
    if done:
        say(f"Answers added: {done.added:,}. Already there: {done.already_there:,}. Learners: {read.learners:,}.")
        if done.id:
            say(f"Changed: {done.changed:,}. It is listed as {effects.name!r}, and `import undo {done.id}` undoes it.")
        return
    say(f"To add: {effects.added:,}. To change: {effects.changed:,}. To leave: {effects.left:,}.\n")
    _show_first_answers(read)
    say(f"\nA dry run: nothing was stored. Learners: {read.learners:,}. Topics: {read.topics:,}.", style="bold")


def list_imports(course: CourseId, as_json: AsJson = False) -> None:
    """List a course's imports of results, the latest first."""
    from ..storage import imports
    from ..storage.catalogue import resolve_without_store

    found = wait_for(imports.list_imports(store(), resolve_without_store(course).id))
    if as_json:
        return print_json([asdict(each) | {"at": each.at and each.at.isoformat()} for each in found])
    rows = (
        (each.id, each.name, each.at and each.at.date(), each.added, each.changed, len(each.learners)) for each in found
    )
    table(("Id", "Name", "Date", "Added", "Changed", "Learners"), rows)


def undo_import(
    import_id: Annotated[str, typer.Argument(metavar="ID", help="As `import list` gives it.")], course: CourseId
) -> None:
    """Remove the answers that an import added, and put back those that it changed."""
    from ..storage import imports
    from ..storage.catalogue import resolve_without_store

    undone = wait_for(imports.undo_import(store(), resolve_without_store(course).id, import_id))
    say(f"Undid {undone.name!r}. Answers removed: {undone.added:,}. Put back: {undone.changed:,}.")


@app.command()
def fit(course: CourseId, as_json: AsJson = False) -> None:
    """Fit the predictor to a course's stored answers, and adopt it if it is clearly better."""
    from ..analytics.fit import fit_course
    from ..storage.catalogue import resolve_without_store

    outcome = wait_for(fit_course(resolve_without_store(course).id, store()))
    if as_json:
        return print_json(outcome)
    heading = f"On {outcome['held_out']} of {outcome['learners']} learners, held out"
    _show_scores(heading, {"current weights": outcome["current"], "fitted weights": outcome["fitted"]})
    if outcome["adopted"]:
        say(f"\nAdopted as version {outcome['version']}: {outcome['why']}.", style="bold")
    else:
        say(f"\nNot adopted: {outcome['why']}. Version {outcome['version']} stays.", style="bold")
    say("\nQuestions that look broken" if outcome["broken_questions"] else "No question looks broken.")
    if outcome["broken_questions"]:
        table(
            ("Topic", "Question", "Learners", "Right", "Why"),
            (
                (q["topic"], q["item"], q["learners"], f"{q['share_right']:.0%}", q["why"])
                for q in outcome["broken_questions"]
            ),
        )
