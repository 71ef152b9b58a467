"""Text that was stored before there were envelopes, and that looks like one."""

import pytest

from backend import LearnerMemory, SessionMemory, connect
from backend.db import migrate as migrating
from backend.db.migrate import migrate
from backend.reports import export_learner
from backend.storage.encryption import encrypt_store, new_key
from tests.support.helpers import DATA
from tests.support.release_fixture import EVES_KEY
from tests.support.servers import sql
from tests.support.web import JWT_SECRET

SHORT, WHOLE = "\x01sm1:deadbeef:AAAA", "\x01sm1:deadbeef:" + "A" * 60
TEXTS = [SHORT, WHOLE, f"{SHORT} and some words", WHOLE.replace("sm1", "sm2")]


def store_as_0_1_0_did(url, release):
    """Each of Ana's own messages becomes one of the texts. Returns them by id."""
    sql(url, (DATA / "releases" / f"{release}.dump").read_bytes())
    hers = "select h.id::text from chat_history h join chat_sessions s on s.id = session_id where user_id = 'ana'"
    ids = [each for (each,) in sql(url, f"{hers} and role = 'user' order by 1")]
    assert len(ids) >= len(TEXTS)
    texts = {each: TEXTS[number % len(TEXTS)] for number, each in enumerate(ids)}
    quietly = f"{url}&options=-c%20session_replication_role%3Dreplica"
    for message_id, text in texts.items():
        sql(quietly, "update chat_history set content = %s where id = %s", [text, message_id])
    return texts


async def exported(store, learner="ana"):
    return (await export_learner(learner, store=store))["tables"]


def contents(tables):
    return {row["id"]: row["content"] for row in tables["chat_history"]}


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
async def test_it_stays_text_on_the_today_page_in_an_export_and_once_encrypted(
    release, database_url, empty_database, configure, serve, course
):
    texts = store_as_0_1_0_did(empty_database, release)
    title = WHOLE if release == "0.1.0" else SHORT
    sql(empty_database, "update chat_sessions set title = %s where id = 'notes-ana'", [title])
    answers = sql(empty_database, "select count(*) from studymate_answers")
    migrate(empty_database)
    assert sql(empty_database, "select count(*) from studymate_answers") == answers
    configure(STUDYMATE_ENCRYPTION_KEY=f"{new_key()},{EVES_KEY}", SUPABASE_JWT_SECRET=JWT_SECRET)
    sql(empty_database, "insert into studymate_teachers values ('head', %s)", [course.id])
    with connect(empty_database) as store:
        assert serve(store).client("head").get(f"/v1/courses/{course.id}/today").status_code == 200
        assert texts.items() <= contents(await exported(store)).items()
        assert encrypt_store(store).done
        assert texts.items() <= contents(await exported(store)).items()
        assert title in [each.title for each in LearnerMemory(store, "ana").conversations()]
        if release == "0.2.0":
            assert SessionMemory(store, "notes-eve").messages()[0].content == "Zoë 🙂"


async def test_a_migration_that_is_stopped_before_that_step_takes_it_next_time(
    database_url, empty_database, monkeypatch
):
    def stop(*_):
        raise KeyboardInterrupt

    texts = store_as_0_1_0_did(empty_database, "0.1.0")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migrating, "_escape_old_text", stop)
        migrate(empty_database)
    assert migrate(empty_database) == []
    with connect(empty_database) as store:
        assert texts.items() <= contents(await exported(store)).items()
