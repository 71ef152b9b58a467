"""Choosing a store."""

import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from ..config import Settings
from ..errors import StudyMateError
from ..process import PerProcess
from .store import Store

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncSession
    from supabase import AsyncClient, Client

StoreLike: TypeAlias = Union[Store, "Client", "AsyncClient", "AsyncSession", None]
# A Supabase address and key, a database URL, or the local server's folder.
Target: TypeAlias = tuple[str, str] | str | Path

_shared: PerProcess[tuple[threading.Lock, dict[Target, Store]]] = PerProcess(lambda: (threading.Lock(), {}))


def connect(target: "str | StoreLike" = None) -> Store:
    """Open a store. Close it with `close()`, or use it in a `with` block.

    Args:
        target: `"local"` for a private PostgreSQL, a database URL or a `supabase` client. None means settings.

    Raises:
        StudyMateError: If the target or the settings are wrong, or the local server cannot be started.
    """
    if target is None:
        return _open(configured_target())
    if target == "local":
        return _open(local_home())
    return _open(target) if isinstance(target, str) else as_store(target)


def as_store(store: StoreLike) -> Store:
    """What callers may pass as `store`. `None` is the one from settings, shared within the process."""
    if isinstance(store, Store):
        return store
    if store is None:
        return shared_store(configured_target())
    # An object can only be of these classes if their modules are loaded already.
    if "supabase" in sys.modules:
        from supabase import AsyncClient, Client

        if isinstance(store, Client | AsyncClient):
            from ._supabase import SupabaseStore

            return SupabaseStore(store)
    if "sqlalchemy.ext.asyncio" in sys.modules:
        from sqlalchemy.ext.asyncio import AsyncSession

        from ._session import SessionStore

        if isinstance(store, AsyncSession):
            return SessionStore(store)
    raise StudyMateError(
        f"store must be a supabase client or the result of connect(), not {type(store).__name__}",
        details={"field": "store"},
    )


def configured_target(*, default_local: bool = False, sql: bool = False) -> Target:
    """The store that settings name. `sql` is for work that needs a direct connection."""
    settings = Settings.load()
    if supabase := settings.supabase:
        if not sql:
            return supabase
        if not settings.database_url:
            raise StudyMateError(
                "This needs a direct connection. Set DATABASE_URL to the Supabase project's connection string."
            )
    if url := settings.database_url:
        return url
    if settings.home or default_local:
        return local_home()
    raise StudyMateError(
        "No store is configured. Set SUPABASE_URL and SUPABASE_KEY, or DATABASE_URL, or STUDYMATE_HOME; "
        'or call connect("local") for a private PostgreSQL on this machine.'
    )


def local_home() -> Path:
    from .local import default_home

    return Settings.load().home or default_home()


def shared_store(target: Target) -> Store:
    lock, stores = _shared.get()
    with lock:
        if target not in stores or stores[target].is_closed:
            stores[target] = _open(target)
        return stores[target]


def _open(target: Target) -> Store:
    if isinstance(target, tuple):
        from ._supabase import SupabaseStore

        return SupabaseStore.from_key(*target)

    from ._postgres import PostgresStore
    from .local import LocalServer
    from .migrate import migrate
    from .urls import connection_string

    if isinstance(target, Path):
        server = LocalServer(target)
        migrate(server.start())
        return PostgresStore(server.start)
    conninfo = connection_string(target)
    return PostgresStore(lambda: conninfo)
