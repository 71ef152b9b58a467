"""Settings, and what importing the package does."""

import os
import shutil

import pytest
from psycopg.conninfo import conninfo_to_dict

from backend import connect
from backend.config import Settings
from backend.db._faults import database_error, gateway_error
from backend.db.connect import configured_target
from backend.db.urls import connection_string
from tests.support.helpers import python, refused
from tests.support.programs import ROOT


def test_the_order_of_stores(configure, tmp_path):
    with refused(match=r'SUPABASE_URL.*DATABASE_URL.*STUDYMATE_HOME.*connect\("local"\)'):
        connect()
    configure(STUDYMATE_HOME=tmp_path)
    assert configured_target() == tmp_path
    configure(NEON_DATABASE_URL="postgresql://db")
    assert configured_target() == "postgresql://db"
    configure(SUPABASE_URL="http://api", SUPABASE_SERVICE_ROLE_KEY="key")
    assert (configured_target(), configured_target(sql=True)) == (("http://api", "key"), "postgresql://db")


@pytest.mark.parametrize(
    ("given", "missing"), [("SUPABASE_URL", "SUPABASE_KEY"), ("SUPABASE_SECRET_KEY", "SUPABASE_URL")]
)
def test_half_a_pair_is_an_error(configure, given, missing):
    configure(**{given: "x"}, DATABASE_URL="postgresql://db")
    with refused(match=f"{missing} is not"):
        connect()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_environment_comes_before_the_file_and_is_left_alone(write, configure, encoding):
    write(".env", 'DATABASE_URL="from file"\r\nexport OPENAI_MODEL=m # note\r\nGEMINI_API_KEY=k'.encode(encoding))
    assert (Settings.load().database_url, Settings.load().openai.model) == ("from file", "m")
    configure(SUPABASE_DB_URL="from environment", GEMINI_API_KEY="")
    assert (Settings.load().database_url, Settings.load().gemini.key) == ("from environment", None)
    assert "OPENAI_MODEL" not in os.environ


def test_bad_settings_are_named_without_their_values(write, configure):
    configure(STUDYMATE_DB_TIMEOUT="soon")
    with refused(match="STUDYMATE_DB_TIMEOUT"):
        connect("postgresql://db")
    write(".env", "APP: not ours\n\nDATABASE_URL: postgresql://u:hunter2@db")
    with refused(match="line 3: expected NAME=value$"):
        connect()


def test_a_badly_pasted_key_is_refused_without_being_shown(configure):
    configure(SUPABASE_URL="http://127.0.0.1:1", SUPABASE_KEY="sb_secret_abc…")
    with refused(match=r"^SUPABASE_KEY holds a character that no key has\. Copy it again\.$"):
        connect()


@pytest.mark.parametrize(("code", "meaning"), [("540", "DATABASE_ERROR"), ("54000", "VALIDATION_ERROR")])
def test_an_http_status_is_not_taken_for_a_sqlstate(code, meaning):
    error = gateway_error(int(code)) if len(code) == 3 else database_error(code, "")
    assert error.code == meaning


def test_the_example_file_sets_nothing(write):
    write(".env", (ROOT / ".env.example").read_text())
    with refused(match="No store is configured"):
        connect()


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("postgresql://u:p@ep-1.aws.neon.tech/db?channel_binding=require", "require"),
        ("postgresql+asyncpg://u:p@ep-1.aws.neon.tech/db?sslmode=verify-full", "verify-full"),
        ("postgres://u:p@neon.tech.example.com/db", None),
    ],
)
def test_neon_gets_tls_merged_in(url, mode):
    assert conninfo_to_dict(connection_string(url)).get("sslmode") == mode


def test_importing_the_package_or_asking_for_help_loads_no_sdk():
    script = """
import sys, contextlib, backend, backend.cli
with contextlib.suppress(SystemExit):
    backend.cli.main(["--help"])
print(sorted({"openai", "supabase", "psycopg", "google.genai", "pydantic", "mcp", "numpy"} & set(sys.modules)))
"""
    assert python("-c", script).stdout.endswith("[]\n")


def test_a_missing_extra_is_named():
    script = "import sys; sys.modules['sqlmodel'] = None; import backend.agents.context_memory_agent"
    assert "studymate-memory[sqlmodel]" in python("-c", script, check=False).stderr


def test_the_package_works_under_another_name(tmp_path):
    shutil.copytree(ROOT / "backend", tmp_path / "memory")
    script = "import sys; from memory import *; print(tool_selector('hint')['action'], 'backend' in sys.modules)"
    assert python("-c", script).stdout == "teach_concept False\n"


def test_a_bad_setting_stops_only_what_needs_it_and_secrets_stay_out_of_reprs(configure):
    configure(STUDYMATE_LLM_TIMEOUT="soon", STUDYMATE_POOL_MAX=2, OPENAI_API_KEY="hunter2", DATABASE_URL="hunter2")
    settings = Settings.load()
    assert (settings.database_timeout, settings.pool_size) == (10, (2, 2))
    assert "hunter2" not in f"{settings} {settings.openai}"
    with refused(match="STUDYMATE_LLM_TIMEOUT"):
        _ = settings.model_timeout
