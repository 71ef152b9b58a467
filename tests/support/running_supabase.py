"""Runs pytest against the project that `supabase start` has running, or that STUDYMATE_TEST_* names."""

import io
import os
import subprocess
import sys

import pytest
from dotenv import dotenv_values

from .programs import require, tool_environment

# Our setting, and the names that `supabase status` has given it.
_NAMES = {
    "API_URL": ("API_URL",),
    "DB_URL": ("DB_URL",),
    "SECRET_KEY": ("SECRET_KEY", "SERVICE_ROLE_KEY"),
    "PUBLISHABLE_KEY": ("PUBLISHABLE_KEY", "ANON_KEY"),
}

if "STUDYMATE_TEST_API_URL" not in os.environ:
    command = [require("supabase"), "status", "-o", "env"]
    status = subprocess.run(command, env=tool_environment(), capture_output=True, text=True)
    reported = dotenv_values(stream=io.StringIO(status.stdout))
    for setting, names in _NAMES.items():
        value = next(filter(None, map(reported.get, names)), None)
        if not value:
            sys.exit(f"`supabase status` gave no {setting}. Run `supabase start` first.\n{status.stderr}")
        os.environ[f"STUDYMATE_TEST_{setting}"] = value
sys.exit(pytest.main(sys.argv[1:]))
