"""What an earlier release stored must open whole."""

import re
import subprocess

import pytest

from backend import SessionMemory, Tutor, connect, decide_next_lesson, load_course
from backend.db.migrate import migrate, migration_files
from backend.integrations.openai_agents import StudyMateSession
from backend.reports import concerns, import_learner, list_classes, remove_class, why
from backend.storage.cards import card_holder
from backend.storage.encryption import encrypt_store, new_key
from backend.storage.sign_ins import find_sign_in, secret_digest
from tests.support.full_record import THIN
from tests.support.helpers import DATA
from tests.support.model_server import reads_as
from tests.support.programs import ROOT, require
from tests.support.release_fixture import CALS_CARD, CALS_COOKIE, EVES_KEY
from tests.support.servers import sql

RELEASES = sorted(file.stem for file in (DATA / "releases").glob("*.dump"))
# Tables that hold nobody's data, and that a migration may therefore drop.
SETTINGS = ["studymate_reserved_prefixes"]


def rows_by_table(url, columns=None):
    """Without the rosters' names, which have moved to people."""
    listed = """
        select table_name, string_agg(quote_ident(column_name), ',' order by column_name)
        from information_schema.columns join pg_tables on (schemaname, tablename) = (table_schema, table_name)
        where table_schema = 'public' and table_name <> all (%s) and column_name <> 'display_name' group by 1"""
    columns = columns or dict(sql(url, listed, [SETTINGS]))
    return columns, {
        table: sorted(sql(url, f"select row({names})::text from {table}")) for table, names in columns.items()
    }


async def check_learner_carries_on(name, url, course, model):
    with connect(url) as store:
        notes = SessionMemory(store, f"notes-{name}", user_id=name)
        assert notes.store_turn("Zoë 🙂", "Hello", {"n": [1.5, None]}, key="first") == notes.messages()
        assert notes.store_message("user", "new").position == 3
        assert (await StudyMateSession(f"agent-{name}", store=store).get_items())[0]["call_id"] == "c"
        lesson = await decide_next_lesson(name, "addition", store=store, llm=False)
        assert (lesson.understanding, lesson.misconceptions) == (25, ["miscounts by one"])
        tutor = Tutor(course, store=store, llm=False)
        assert (await tutor.submit(name, "32", key="slip")).lesson.misconceptions == ["forgets to carry"]
        helped = await tutor.submit(name, "84")
        assert (helped.correct, helped.lesson.understanding) == (True, 25)
        assert (await tutor.progress(name))["counting"].status == "mastered"
        assert (await why(name, topic="counting", course=course, store=store))["topics"][0]["overrides"][0][
            "why"
        ] == "a slip"
        model.script = reads_as("right")
        assert "That's right" in (await Tutor(THIN, store=store, llm=model.client("openai")).resume(name)).reply


@pytest.mark.parametrize("release", RELEASES or ["missing"])
async def test_a_released_database_opens_whole(release, database_url, empty_database, course, model):
    """`database_url` has made the roles that the dump grants to."""
    sql(empty_database, (DATA / "releases" / f"{release}.dump").read_bytes())
    released = dict(
        sql(empty_database, "select version || '_' || name, statements[1] from supabase_migrations.schema_migrations")
    )
    assert released.items() <= {file.stem: file.read_text() for file in migration_files()}.items(), (
        "a released migration changed"
    )
    columns, before = rows_by_table(empty_database)
    # A row there would have the store refuse Ana's plain words.
    assert {table for table, rows in before.items() if not rows} <= {"studymate_keys"}
    migrate(empty_database)
    assert rows_by_table(empty_database, columns)[1] == before
    await check_learner_carries_on("ana", empty_database, course, model)


@pytest.mark.parametrize("release", RELEASES or ["missing"])
async def test_a_released_database_can_be_encrypted(release, database_url, empty_database, course, model, configure):
    sql(empty_database, (DATA / "releases" / f"{release}.dump").read_bytes())
    migrate(empty_database)
    configure(STUDYMATE_ENCRYPTION_KEY=f"{new_key()},{EVES_KEY}")
    with connect(empty_database) as store:
        assert encrypt_store(store).done
    assert not re.search("Zoë|miscounts|a slip", str(rows_by_table(empty_database)))
    await check_learner_carries_on("ana", empty_database, course, model)


@pytest.mark.parametrize("release", RELEASES or ["missing"])
async def test_a_released_export_is_restored(release, own_database, course, model):
    with connect(own_database) as store:
        await import_learner(DATA / "releases" / f"{release}.json", store=store)
    await check_learner_carries_on("ana", own_database, course, model)


@pytest.mark.parametrize("release", [release for release in RELEASES if release != "0.1.0"] or ["missing"])
async def test_a_released_databases_encrypted_rows_and_saved_course_open(
    release, database_url, empty_database, course, model, configure
):
    sql(empty_database, (DATA / "releases" / f"{release}.dump").read_bytes())
    migrate(empty_database)
    assert sql(empty_database, "select session_id from chat_history where content = 'Hello'") == [("notes-ana",)]
    configure(STUDYMATE_ENCRYPTION_KEY=EVES_KEY)
    await check_learner_carries_on("eve", empty_database, course, model)
    with connect(empty_database) as store:
        assert (await load_course("fractions", store=store)).topics[0].problems[0].answers == ("4",)


@pytest.mark.parametrize("release", [release for release in RELEASES if release >= "0.3.0"] or ["missing"])
async def test_a_released_databases_cards_and_sign_ins_still_work(release, database_url, empty_database):
    sql(empty_database, (DATA / "releases" / f"{release}.dump").read_bytes())
    migrate(empty_database)
    with connect(empty_database) as store:
        assert await card_holder(store, await CALS_CARD.digest()) == "cal"
        assert (await find_sign_in(store, secret_digest(CALS_COOKIE))).user_id == "cal"


async def test_the_names_on_0_2_0s_rosters_become_peoples(database_url, empty_database, own_database, configure):
    sql(empty_database, (DATA / "releases" / "0.2.0.dump").read_bytes())
    migrate(empty_database)
    with connect(own_database) as store:
        await import_learner(DATA / "releases" / "0.2.0.json", store=store)
        assert [each.learners for each in await list_classes(course="sums", store=store)] == [{"ana": "Ana"}]
    configure(STUDYMATE_ENCRYPTION_KEY=EVES_KEY)
    with connect(empty_database) as store:
        [kept] = await list_classes(course="sums", store=store)
        assert (kept.name, kept.learners, kept.teachers) == ("7B", {"ana": "Ana", "eve": "Eve"}, ["ana", "eve"])
        assert encrypt_store(store).done
        assert "Eve" not in str(sql(empty_database, "select name from studymate_people"))
        await remove_class("7B", course="sums", store=store)
        assert {each["name"] for each in await concerns(course="sums", store=store)} == {"Ana", "Eve"}


def test_the_workflow_passes_actionlint():
    done = subprocess.run(
        [require("actionlint"), ROOT / ".github/workflows/supabase.yml"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")
