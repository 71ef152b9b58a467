"""supabase/schema is the schema that the migrations arrive at."""

import dataclasses
import json
import re
import subprocess

import psycopg

from backend.db._catalogue import read_access
from tests.support.programs import ROOT
from tests.support.recordings import assert_as_recorded
from tests.support.servers import sql


def dumped(postgres, url):
    command = [postgres.binaries / "pg_dump", "--schema-only", "--exclude-schema=supabase_migrations", url]
    dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return re.sub(r"(?m)^\\(un)?restrict .*", "", dump).splitlines()  # Each dump has a random key there.


def test_the_readable_schema_equals_the_migrations(postgres, own_database, empty_database):
    for file in sorted((ROOT / "supabase" / "schema").glob("*.sql")):
        sql(empty_database, file.read_bytes())
    migrated = dumped(postgres, own_database)
    assert any("CREATE FUNCTION public.studymate_append" in line for line in migrated)
    assert dumped(postgres, empty_database) == migrated


def test_the_access_that_doctor_expects_is_what_the_migrations_give(own_database):
    with psycopg.connect(own_database) as connection:
        access = dataclasses.asdict(read_access(connection))
    assert "select to authenticated" in access["grants"]["table public.chat_history"]
    assert_as_recorded(ROOT / "backend" / "db" / "access.json", json.dumps(access, indent=1) + "\n")


def test_every_table_and_function_suits_any_host(postgres, own_database):
    """If this fails, end the newest migration with `call studymate_private.suit_any_host();`."""
    before = dumped(postgres, own_database)
    sql(own_database, "call studymate_private.suit_any_host()")
    assert dumped(postgres, own_database) == before
