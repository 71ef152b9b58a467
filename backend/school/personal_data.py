"""Exporting, restoring and erasing a learner's data, and pruning old messages."""

import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..checks import check_id, invalid
from ..db.connect import StoreLike, as_store
from ..errors import StudyMateError
from ..files.reading import MIB, load_text
from ..files.writing import write_file
from ..storage.personal_data import erase_rows, export_tables, prune_messages, restore_tables
from ..storage.rosters import as_restorable
from .near_matches import near_matches

_FORMAT = "studymate-learner"
_VERSION = 1
_EARLIER_EXPORT = re.compile(rb'\A\{\s*("warning": "[^"]*",\s*)?"format": "studymate-learner"')
_MAX_EXPORT_BYTES = 200 * MIB
_MOST_DAYS = 100_000
_HOLDS_CONCERNS = (
    "This export holds concerns for the learner's safety, and the family may be their subject. "
    "Have whoever leads on safeguarding read it before it is handed over."
)


async def export_learner(
    user_id: str, *, out: str | os.PathLike[str] | None = None, overwrite: bool = False, store: StoreLike = None
) -> dict[str, Any]:
    """Return everything held about one learner, as versioned JSON. It has a `warning` if it holds concerns.

    Args:
        user_id: The learner.
        out: A file to write it to as well.
        overwrite: Replace `out` even if it is not an earlier export.
        store: A trusted store; by default the one from settings.

    Raises:
        StudyMateError: For bad input, a learner of whom nothing is held, a file that cannot be written or a
            database fault.
    """
    user_id = check_id(user_id, "user_id")
    tables = await export_tables(as_store(store), user_id)
    if not any(tables.values()):
        near = await near_matches(as_store(store), user_id)
        raise StudyMateError(f"Nothing is held about {user_id!r}.{near.question}", "NOT_FOUND", {"near": near.ids})
    document = {"format": _FORMAT, "version": _VERSION, "learner": user_id, "tables": tables}
    if tables.get("studymate_concerns"):
        document = {"warning": _HOLDS_CONCERNS, **document}
    if out is not None:
        content = json.dumps(document, ensure_ascii=False, indent=1).encode()
        write_file(out, content, overwrite=overwrite, own_kind=_EARLIER_EXPORT)
    return document


async def import_learner(source: str | os.PathLike[str] | dict[str, Any], *, store: StoreLike = None) -> dict[str, int]:
    """Restore a learner, and return how many rows each table gained.

    Args:
        source: What `export_learner` returned, or the file that it wrote.
        store: A trusted store; by default the one from settings.

    Raises:
        StudyMateError: For a damaged export, a learner or conversation that the store holds already, or a
            database fault.
    """
    document = source if isinstance(source, dict) else _read(Path(source))
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise StudyMateError("This is not a file that `studymate export` wrote")
    if document.get("version") != _VERSION:
        raise StudyMateError(f"This export is not of version {_VERSION}. Upgrade studymate-memory to read it.")
    tables = document.get("tables")
    if (
        not tables
        or not isinstance(tables, dict)
        or not all(isinstance(rows, list) and all(isinstance(row, dict) for row in rows) for rows in tables.values())
    ):
        raise StudyMateError("This export is damaged: its tables are not lists of rows")
    try:
        json.dumps(tables, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError):
        raise StudyMateError("This export is damaged: it holds a value that cannot be stored") from None
    user_id = check_id(document.get("learner"), "learner")
    database = as_store(store)
    return await restore_tables(database, user_id, await as_restorable(database, user_id, tables))


def _read(path: Path) -> object:
    try:
        return json.loads(load_text(path, _MAX_EXPORT_BYTES))
    except json.JSONDecodeError as error:
        raise StudyMateError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise StudyMateError(f"{path} is not valid JSON") from None


async def erase_learner(user_id: str, *, store: StoreLike = None) -> dict[str, int]:
    """Remove everything held about one learner, in one transaction, and return how many rows each table lost.

    Args:
        user_id: The learner. An unknown one is no error.
        store: A trusted store; by default the one from settings.

    Raises:
        StudyMateError: For bad input or a database fault.
    """
    user_id = check_id(user_id, "user_id")
    return await erase_rows(as_store(store), user_id)


async def prune(older_than_days: float, *, apply: bool = False, store: StoreLike = None) -> dict[str, Any]:
    """Drop old messages and what may quote them, keeping grades and mastery.

    It works in short steps, so that lessons go on. If it is stopped part of the way, call it again.

    Args:
        older_than_days: The age from which a message goes.
        apply: Without it, they are only counted.
        store: A trusted store; by default the one from settings.

    Returns:
        `applied`, the cut-off time `before`, and counts of `messages`, `conversations` and misconceptions' `wordings`.

    Raises:
        StudyMateError: For bad input or a database fault.
    """
    if type(older_than_days) not in (int, float) or not 0 <= older_than_days <= _MOST_DAYS:
        raise invalid("older_than_days", f"must be a number from 0 to {_MOST_DAYS:,}")
    pruned = await prune_messages(as_store(store), float(older_than_days), apply=apply is True)
    return {"applied": apply is True, **asdict(pruned)}
