"""`export`, `import learner`, `erase` and `prune`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import StudyMateError
from ._options import AsJson, Learner, Overwrite, store, wait_for
from ._output import console, print_json, say, table, text

app = typer.Typer()
Yes = Annotated[bool, typer.Option("--yes", help="Really delete.")]


def _show_counts(headline: str, counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        return print_json(counts)
    if not any(counts.values()):
        return say("Nothing was held about that learner.")
    say(headline)
    table(("Table", "Rows"), sorted((name, count) for name, count in counts.items() if count))


@app.command()
def export(
    learner: Learner,
    out: Annotated[Path, typer.Option(help="The JSON file.")],
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write everything held about one learner."""
    from .. import reports

    document = wait_for(reports.export_learner(learner, out=out, overwrite=overwrite, store=store()))
    _show_counts(f"Wrote {out}", {name: len(rows) for name, rows in document["tables"].items()}, as_json)
    if "warning" in document:
        console(errors=True).print(text(f"Warning: {document['warning']}", "bold yellow"), soft_wrap=True)


def import_learner(
    file: Annotated[Path, typer.Argument(help="From `studymate export`.")], as_json: AsJson = False
) -> None:
    """Restore an exported learner."""
    from .. import reports

    _show_counts(f"Restored {file}", wait_for(reports.import_learner(file, store=store())), as_json)


@app.command()
def erase(learner: Learner, yes: Yes = False, as_json: AsJson = False) -> None:
    """Remove everything held about one learner."""
    from .. import reports
    from ..school.near_matches import near_matches

    if not yes:
        raise StudyMateError(f"Nothing was erased. Erasing {learner!r} cannot be undone: add --yes to do it.")
    counts = wait_for(reports.erase_learner(learner, store=store()))
    if any(counts.values()):
        return _show_counts(f"Erased {learner}", counts, as_json)
    near = wait_for(near_matches(store(), learner))
    # A mere likeness is no error: erasing pupil-17 twice must not fail because there is a pupil-18.
    if near.are_respellings:
        problem = f"Nothing is held about {learner!r}, so nothing was erased.{near.question}"
        raise StudyMateError(problem, "NOT_FOUND", {"near": near.ids})
    if as_json:
        return print_json(counts)
    say(f"Nothing was held about that learner.{near.question}")


@app.command()
def prune(
    older_than: Annotated[float, typer.Option(metavar="DAYS", help="Drop messages older than this.")],
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Drop old transcripts and keep mastery. Without --yes, it only counts."""
    from .. import reports
    from ..languages.english import plural

    counts = wait_for(reports.prune(older_than, apply=yes, store=store()))
    if as_json:
        return print_json(counts)
    say(
        f"{'Dropped' if yes else 'Would drop'} {plural(counts['messages'], 'message')} "
        f"from {plural(counts['conversations'], 'conversation')}, "
        f"and {plural(counts['wordings'], 'model-written misconception wording')}. Grades and mastery stay."
    )
    if not yes:
        say("Nothing was changed. Add --yes to do it.")
