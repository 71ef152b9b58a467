"""The `studymate` command. Commands import what they need when they run, so that `--help` is quick."""

import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from .. import __version__
from ..errors import StudyMateError
from . import _classes, _concerns, _database, _families, _logs, _memory, _models, _rosters, _serving, _teaching
from ._output import fail

__all__ = ["main"]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"studymate {__version__}")
        raise typer.Exit


def _own_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """The options that come before any command. Each acts through its callback."""


def _application() -> typer.Typer:
    app = typer.Typer(
        help="Tutoring conversations on PostgreSQL, and the teaching decisions made from them.",
        callback=_own_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # They can show local variables, and so keys and learners' words.
    )
    imports = typer.Typer(help="Bring answers or a learner into the store.", no_args_is_help=True)
    imports.command("answers")(_logs.import_answers)
    imports.command("list")(_logs.list_imports)
    imports.command("undo")(_logs.undo_import)
    imports.command("learner")(_families.import_learner)
    for commands in (_teaching, _serving, _memory, _concerns, _classes, _logs, _models, _families, _database):
        app.add_typer(commands.app)
    app.add_typer(_rosters.app, name="class")
    app.add_typer(imports, name="import")
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command with these arguments, by default the process's own, and exit with its status."""
    gc.set_threshold(20_000)  # At the default, rescanning a class's answers is a tenth of a report.
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _application()(arguments, prog_name="studymate")
    except StudyMateError as error:
        fail(error, as_json="--json" in arguments)
