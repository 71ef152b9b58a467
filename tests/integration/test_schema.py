"""supabase/schema is the schema that the migrations arrive at."""

import re
import subprocess

from tests.support.programs import ROOT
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
