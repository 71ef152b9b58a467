"""With a key, everything works as it does without one, and a dump of the database holds no learner's words."""

import base64
import hashlib
import re
import subprocess
from contextlib import ExitStack

import pytest

from backend import connect
from backend.reports import concerns, erase_learner, export_learner, import_learner, prune, resolve_concern
from backend.storage._private_fields import TABLES
from backend.storage.encryption import encrypt_store, key_ids, new_key
from tests.support.every_word import LEARNER, MARKER, VERSIONS, Scene, holds_marker, read_back, say_it_everywhere
from tests.support.servers import sql, supabase_lite

# Each other column that can hold text, and so must be listed in `_private_fields.py`, or here if no words reach it.
VISIBLE = {
    "any table": "user_id course_id session_id topic key",
    "chat_sessions": "id",
    "chat_history": "role metadata",
    "studymate_receipts": "result",
    "studymate_enrolments": "overall",
    "studymate_progress": "status",
    "studymate_answers": "graded_by mastery asked first_topic import_id",
    "studymate_imports": "id name",
    "studymate_usage": "step",
    "studymate_readings": "open_work",
    "studymate_marks": "kind made_by first_topic",
    "studymate_decisions": "action next_topic reason would_change problem",
    "studymate_concerns": "kind raised_by resolved_by alerts",
    "studymate_notes": "kind",
    "studymate_blocks": "format embedder spans",
    "studymate_uploads": "import_id answers",
    "studymate_outlines": "digest titles mastery title",
    "studymate_courses": "digest title content",
    "studymate_problems": "digest problems",
    "studymate_weights": "weights",
    "studymate_difficulties": "difficulty",
    "studymate_class_members": "class_name",
    "studymate_people": "named_in",
    "studymate_aliases": "kind listed_by",
    "studymate_class_teachers": "class_name",
    "studymate_keys": "id state",
    "studymate_sign_ins": "id card session sealed",  # That is encrypted with the cookie, whatever the settings.
    "studymate_cards": "digest",
    "studymate_ended_sessions": "session",
}
# Of courses, of imported grades, and of operations such as "rename".
DIGESTS_OF_NO_WORDS = """
    select digest from studymate_outlines union select digest from studymate_courses
    union select digest from studymate_problems
    union select key from studymate_answers where graded_by = 'import'
    union select encode(digest, 'hex') from studymate_receipts where json_typeof(result) <> 'array'"""


@pytest.fixture
def new_scene(postgres, model, configure):
    """Makes an empty store, and points the settings at it. Returns its scene and its database's URL."""
    with ExitStack() as cleanup:

        def make(transport="postgres"):
            url = postgres.url(postgres.create_database())
            configure(DATABASE_URL=url)
            target = cleanup.enter_context(supabase_lite(url)).trusted() if transport == "supabase" else url
            return Scene(cleanup.enter_context(connect(target)), model), url

        yield make


@pytest.fixture
def dump(postgres):
    def dumped(url):
        command = [postgres.binaries / "pg_dump", "--data-only", "--exclude-schema=supabase_migrations", url]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    return dumped


def tables_with_marker(dumped):
    tables = re.findall(r"(?ms)^COPY \w+\.(\w+) (.*?)^\\\.$", dumped)
    return {name for name, rows in tables if holds_marker(rows)}


def digests(dumped):
    """Without those of the app's idempotency keys, which follow `say-`."""
    runs = re.findall(r"(?<![0-9a-f])(?<!say-)[0-9a-f]{12,64}(?![0-9a-f])", dumped)
    return {run for run in runs if not run.isdigit()}


async def test_every_feature_works_alike_and_the_dump_holds_no_word_or_digest(new_scene, dump, configure):
    scene, plain_url = new_scene()
    await say_it_everywhere(scene)
    expected = await read_back(scene)
    assert [name for name, picture in expected.items() if MARKER not in picture] == []
    only_digests = {"studymate_receipts", "studymate_enrolments"}
    plain_dump = dump(plain_url)
    assert hashlib.sha256(f"{LEARNER} has a {MARKER}".encode()).hexdigest() in digests(plain_dump)
    assert tables_with_marker(plain_dump) == {table.name for table in TABLES} - only_digests

    configure(STUDYMATE_ENCRYPTION_KEY=f"{new_key()},{new_key()}")
    for transport in ("postgres", "supabase"):
        scene, url = new_scene(transport)
        await say_it_everywhere(scene)
        assert await read_back(scene) == expected
        dumped = dump(url)
        assert tables_with_marker(dumped) == set()
        assert digests(dumped) & digests(plain_dump) <= {digest for (digest,) in sql(url, DIGESTS_OF_NO_WORDS)}
        assert encrypt_store(scene.store).rows == 0


async def test_old_rows_are_encrypted_then_rotated_then_moved_and_pruned(new_scene, dump, configure):
    scene, url = new_scene()
    await say_it_everywhere(scene)
    expected = await read_back(scene)
    old, new = new_key(), new_key()

    configure(STUDYMATE_ENCRYPTION_KEY=old)
    [old_id] = key_ids()
    assert await read_back(scene) == expected
    assert encrypt_store(scene.store).done
    assert tables_with_marker(dump(url)) == set()
    assert await read_back(scene) == expected

    configure(STUDYMATE_ENCRYPTION_KEY=f"{new},{old}")
    assert await read_back(scene) == expected
    assert encrypt_store(scene.store).keys_to_drop == [old_id]
    configure(STUDYMATE_ENCRYPTION_KEY=new)
    assert await read_back(scene) == expected
    assert f"sm1:{old_id}" not in dump(url)

    exported = await export_learner(LEARNER, store=scene.store)
    assert "sm1:" not in str(exported)
    await erase_learner(LEARNER, store=scene.store)
    configure(STUDYMATE_ENCRYPTION_KEY=new_key())
    scene, url = new_scene()
    encrypt_store(scene.store)
    await scene.offer(*VERSIONS)
    await import_learner(exported, store=scene.store)
    assert await read_back(scene) == expected
    assert tables_with_marker(dump(url)) == set()

    for concern in await concerns(store=scene.store):
        await resolve_concern(concern["id"], by="t", why="seen to", store=scene.store)
    await prune(0, apply=True, store=scene.store)
    left = (await export_learner(LEARNER, store=scene.store))["tables"]
    until_erased = {"studymate_marks", "studymate_notes", "studymate_materials", "studymate_concerns"}
    until_erased |= {"studymate_own_courses", "studymate_people", "studymate_aliases", "studymate_listings"}
    assert {name for name, rows in left.items() if MARKER in str(rows)} <= until_erased


def test_each_column_that_can_hold_text_is_either_encrypted_or_known_to_be_visible(database_url):
    columns = sql(
        database_url,
        """select table_name, column_name from information_schema.columns join pg_tables
           on (schemaname, tablename) = (table_schema, table_name)
           where table_schema = 'public' and udt_name in ('text', '_text', 'json', 'jsonb', 'bytea')
             and table_name ~ '^(chat|studymate)_'""",
    )
    private = {(table.name, column) for table in TABLES for column in table.columns}
    visible = {(table, name) for table, _ in columns for name in f"{VISIBLE['any table']} {VISIBLE.get(table)}".split()}
    assert set(columns) - visible == private


@pytest.mark.parametrize("padding", [b"", b"a", b"ab"])
def test_the_search_sees_through_encodings(padding):
    data = padding + MARKER.title().encode() + b" and more"
    wide = MARKER.encode("utf-16")
    for hidden in (data.hex(), wide.hex(), base64.b64encode(data).decode(), base64.b64encode(data).hex()):
        assert holds_marker(f"row\t\\\\x{hidden}\tnext")
    assert not holds_marker(base64.b64encode(data.replace(b"z", b"s")).decode())
