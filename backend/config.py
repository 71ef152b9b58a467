"""Settings, read from the environment and then `.env`. They are listed in docs/settings.md."""

import io
import math
import os
import re
from functools import lru_cache
from pathlib import Path

from .errors import StudyMateError
from .files import MIB, open_text

__all__: list[str] = []

_SUPABASE_KEYS = ("SUPABASE_KEY", "SUPABASE_SECRET_KEY", "SUPABASE_SERVICE_ROLE_KEY")


def _find_env_file() -> str | None:
    if named := os.environ.get("STUDYMATE_ENV_FILE"):
        return named
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        return None
    while not os.path.isfile(path := os.path.join(folder, ".env")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return path


@lru_cache(maxsize=8)
def _read_env_file(path: str, _revision: tuple[int, int] | None) -> dict[str, str | None]:
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    text = open_text(Path(path), MIB).read()
    for line in parse_stream(io.StringIO(text, newline=None)):
        # Skipping the line that names the store would send writes elsewhere. The app's own lines are its affair.
        if line.error and re.search(
            r"SUPABASE_|DATABASE_URL|STUDYMATE_|OPENAI_|GEMINI_|GOOGLE_API", line.original.string
        ):
            blank_lines = line.original.string.removesuffix(line.original.string.lstrip()).count("\n")
            raise StudyMateError(f"{path}, line {line.original.line + blank_lines}: expected NAME=value")
    return dotenv_values(stream=io.StringIO(text, newline=None))


class _Settings:
    """One look at the settings. The process's environment is never changed."""

    def __init__(self) -> None:
        self.env_file = _find_env_file()
        self._from_file: dict[str, str | None] = {}
        if self.env_file:
            status = os.stat(self.env_file) if os.path.exists(self.env_file) else None
            revision = (status.st_mtime_ns, status.st_size) if status else None
            self._from_file = _read_env_file(self.env_file, revision)

    def text(self, *names: str) -> str | None:
        """The first of these names that is set. An empty variable switches off the file's value."""
        from_environment = [os.environ.get(name) for name in names]
        from_file = [self._from_file.get(n) for n, v in zip(names, from_environment, strict=True) if v is None]
        return next((value.strip() for value in from_environment + from_file if value and value.strip()), None)

    def number(self, name: str, default: float) -> float:
        try:
            value = float(self.text(name) or default)
        except ValueError:
            value = math.nan
        if not 0 < value < math.inf:
            raise StudyMateError(f"{name} must be a number above 0")
        return value

    @property
    def supabase(self) -> tuple[str, str] | None:
        url, key = self.text("SUPABASE_URL"), self.text(*_SUPABASE_KEYS)
        if url and not key:
            raise StudyMateError("SUPABASE_URL is set but SUPABASE_KEY is not. Set both, or neither.")
        if key and not url:
            raise StudyMateError("SUPABASE_KEY is set but SUPABASE_URL is not. Set both, or neither.")
        return (url, key) if url and key else None

    @property
    def database_url(self) -> str | None:
        return self.text("DATABASE_URL", "NEON_DATABASE_URL", "SUPABASE_DB_URL")

    @property
    def home(self) -> Path | None:
        home = self.text("STUDYMATE_HOME")
        return Path(home).expanduser().resolve() if home else None

    @property
    def database_timeout(self) -> float:
        return self.number("STUDYMATE_DB_TIMEOUT", 10)

    @property
    def pool_size(self) -> tuple[int, int]:
        most = math.ceil(self.number("STUDYMATE_POOL_MAX", max(10, self.number("STUDYMATE_POOL_MIN", 5))))
        least = math.ceil(self.number("STUDYMATE_POOL_MIN", min(5, most)))
        if least > most:
            raise StudyMateError("STUDYMATE_POOL_MIN is above STUDYMATE_POOL_MAX")
        return least, most
