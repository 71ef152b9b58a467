"""What reading and appending cost with no library at all."""

import psycopg

from .measure import TEXT


class Raw:
    """One prepared statement on the plain six-column table, over one psycopg connection."""

    name = "raw statement"
    _INSERT = "insert into raw_history (session_id, role, content) values (%s, 'user', %s), (%s, 'assistant', %s)"

    async def open(self, url):
        self._connection = psycopg.connect(url, autocommit=True)
        self._connection.execute(
            "create table if not exists raw_history (id uuid primary key default gen_random_uuid(), session_id text,"
            " role text, content text, metadata jsonb, created_at timestamptz default clock_timestamp());"
            "create index if not exists raw_by_session on raw_history (session_id, created_at)"
        )

    async def fill(self, name, turns):
        fill = "insert into raw_history (session_id, role, content) select %s, 'user', %s from generate_series(1, %s)"
        self._connection.execute(fill, [name, TEXT, 2 * turns])

    def analyze(self):
        self._connection.execute("vacuum analyze raw_history, chat_history")

    def read(self, name):
        query = "select role, content from raw_history where session_id = %s order by created_at desc limit 20"
        return self._connection.execute(query, [name], prepare=True).fetchall()

    def append(self, name):
        self._connection.execute(self._INSERT, [name, TEXT, name, TEXT], prepare=True)

    async def close(self):
        self._connection.close()
