"""A released database, with as many messages as you like."""

from .helpers import DATA
from .servers import sql

_FILL = """
    set studymate.numbered = on;
    insert into chat_sessions (id, last_position) select 'old-' || n, 100 from generate_series(0, {rows} / 100) n;
    insert into chat_history (session_id, position, role, content)
    select 'old-' || n / 100, n % 100 + 1, 'user', repeat('An ordinary message. ', 10)
    from generate_series(1, {rows}) n;
"""


def released_database(url, release, rows):
    """The cluster must have the API's roles already."""
    sql(url, (DATA / "releases" / f"{release}.dump").read_bytes())
    sql(url, _FILL.format(rows=rows))
