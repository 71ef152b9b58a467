"""Giving a learner a past, and looking at its index."""

from backend import SessionMemory

from .servers import sql


def chat(store, learner, name="chat"):
    return SessionMemory(store, f"{learner}-{name}", user_id=learner)


def fill(url, learner, count, *, name="chat", text="filler"):
    """Numbered user messages, inserted directly."""
    session = f"{learner}-{name}"
    sql(url, "insert into chat_sessions (id, user_id) values (%s, %s) on conflict do nothing", [session, learner])
    insert = """insert into chat_history (session_id, role, content)
        select %s, 'user', %s || ' ' || n from generate_series(1, %s) n"""
    sql(url, insert, [session, text, count])


def blocks_of(url, learner):
    return sql(url, "select id from studymate_blocks where user_id = %s order by id", [learner])
