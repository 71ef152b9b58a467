"""A database that lasts as long as one demonstration, so that nothing simulated ever meets real records."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from .connect import connect, local_home
from .local import LocalServer
from .migrate import migrate
from .store import Store


@contextmanager
def scratch_store(name: str) -> Iterator[Store]:
    """On the local server. One that a killed process left under this name is replaced."""
    server_url = LocalServer(local_home()).start()
    drop = "drop database if exists {} with (force)"
    _execute(server_url, drop, name)
    _execute(server_url, "create database {} template template0", name)
    try:
        url = make_conninfo(server_url, dbname=name)
        migrate(url)
        with connect(url) as store:
            yield store
    finally:
        _execute(server_url, drop, name)


def _execute(server_url: str, statement: str, name: str) -> None:
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(sql.SQL(statement).format(sql.Identifier(name)))
