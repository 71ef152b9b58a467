"""Whether this process can work with a store."""

from functools import cache

from ..db.migrate import migration_files
from ..db.store import Call
from .encryption import key_ids


def check_ready() -> Call[object]:
    """Fails, with the cause, unless the store has every migration and takes this process's encryption keys."""
    return Call("check_ready", {"versions": _versions(), "key_ids": key_ids()})


@cache
def _versions() -> list[str]:
    return [file.stem.partition("_")[0] for file in migration_files()]
