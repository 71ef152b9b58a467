"""Settings, read from the environment and then `.env`. They are listed in docs/settings.md."""

import base64
import io
import json
import math
import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import cast, get_args

from .errors import StudyMateError
from .files.reading import MIB, load_text, revision
from .kinds import Audience

__all__: list[str] = []

_OUR_NAMES = re.compile(r"SUPABASE_|DATABASE_URL|STUDYMATE_|OPENAI_|GEMINI_|GOOGLE_API")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True, kw_only=True)
class ProviderSettings:
    """How to reach one model provider."""

    key: str | None = field(repr=False)
    model: str
    base_url: str | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Settings:
    """One look at the settings. Numbers and pairs are checked when used, so a bad one stops only what needs it."""

    env_file: str | None
    supabase_url: str | None
    supabase_key: str | None
    database_url: str | None
    jwks_url: str | None
    jwt_secret: str | None
    jwt_issuer: str | None
    _auth_key: str | None
    openai: ProviderSettings
    gemini: ProviderSettings
    embeddings: str | None
    embedding_model: str | None
    encryption_key: str | None
    _home: str | None
    # A course file, or a saved course's id.
    course: str | None
    # Where a learner who is in danger is sent, besides a trusted adult.
    help_text: str | None
    # Apprise URLs, which hold secrets, or `none`; and where the links in alerts lead.
    alerts: str | None
    console_url: str | None
    # The time zone of a learner for whom none is given.
    zone: str | None
    # The proxies whose forwarded headers are believed, in uvicorn's notation.
    trusted_proxies: str | None
    _audience: str | None
    _learners_generate: str | None
    _database_timeout: str | None
    _model_timeout: str | None
    _model_effort: str | None
    _model_budget: str | None
    _pool_min: str | None
    _pool_max: str | None
    _pool_lifetime: str | None

    @classmethod
    def load(cls) -> "Settings":
        """Read them as they are now. The process's environment is never changed."""
        env_file = find_env_file()
        from_file = _read_env_file(env_file, revision(env_file)) if env_file else {}
        variables = set(os.environ)  # Each turn comes here, and asking `os.environ` for a name that it lacks is slow.

        def first_set(*names: str) -> str | None:
            for name in names:
                if name in variables and (value := os.environ.get(name, "").strip()):
                    return value
            for name in names:
                # An empty variable switches off the file's value.
                if name not in variables and (value := (from_file.get(name) or "").strip()):
                    return value
            return None

        return cls(
            env_file=env_file,
            supabase_url=first_set("SUPABASE_URL"),
            supabase_key=first_set("SUPABASE_KEY", "SUPABASE_SECRET_KEY", "SUPABASE_SERVICE_ROLE_KEY"),
            database_url=first_set("DATABASE_URL", "NEON_DATABASE_URL", "SUPABASE_DB_URL"),
            jwks_url=first_set("SUPABASE_JWKS_URL"),
            jwt_secret=first_set("SUPABASE_JWT_SECRET"),
            jwt_issuer=first_set("SUPABASE_JWT_ISSUER"),
            _auth_key=first_set("SUPABASE_AUTH_KEY"),
            openai=ProviderSettings(
                key=first_set("OPENAI_API_KEY"),
                model=first_set("OPENAI_MODEL") or "gpt-5.4-mini",
                base_url=first_set("OPENAI_BASE_URL"),
            ),
            gemini=ProviderSettings(
                key=first_set("GEMINI_API_KEY", "GOOGLE_API_KEY"),
                model=first_set("GEMINI_MODEL") or "gemini-flash-latest",
                base_url=first_set("GOOGLE_GEMINI_BASE_URL"),
            ),
            embeddings=first_set("STUDYMATE_EMBEDDINGS"),
            embedding_model=first_set("STUDYMATE_EMBEDDING_MODEL"),
            encryption_key=first_set("STUDYMATE_ENCRYPTION_KEY"),
            _home=first_set("STUDYMATE_HOME"),
            course=first_set("STUDYMATE_COURSE"),
            help_text=first_set("STUDYMATE_HELP_TEXT"),
            alerts=first_set("STUDYMATE_ALERTS"),
            console_url=first_set("STUDYMATE_CONSOLE_URL"),
            zone=first_set("STUDYMATE_ZONE"),
            trusted_proxies=first_set("FORWARDED_ALLOW_IPS"),
            _audience=first_set("STUDYMATE_AUDIENCE"),
            _learners_generate=first_set("STUDYMATE_LEARNERS_GENERATE"),
            _database_timeout=first_set("STUDYMATE_DB_TIMEOUT"),
            _model_timeout=first_set("STUDYMATE_LLM_TIMEOUT"),
            _model_effort=first_set("STUDYMATE_LLM_EFFORT"),
            _model_budget=first_set("STUDYMATE_LLM_BUDGET"),
            _pool_min=first_set("STUDYMATE_POOL_MIN"),
            _pool_max=first_set("STUDYMATE_POOL_MAX"),
            _pool_lifetime=first_set("STUDYMATE_POOL_LIFETIME"),
        )

    @property
    def supabase(self) -> tuple[str, str] | None:
        """The project's address and key, where it is the store. It may be set only for signing in."""
        is_for_signing_in = _is_publishable(self.supabase_key) if self.supabase_key else bool(self._auth_key)
        if is_for_signing_in and (self.database_url or self.home):
            return None
        if self.supabase_url and self.supabase_key:
            return self.supabase_url, self.supabase_key
        if self.supabase_url:
            raise StudyMateError("SUPABASE_URL is set but SUPABASE_KEY is not. Set both, or neither.")
        if self.supabase_key:
            raise StudyMateError("SUPABASE_KEY is set but SUPABASE_URL is not. Set both, or neither.")
        return None

    @property
    def auth_key(self) -> str | None:
        """The key with which Supabase Auth is asked."""
        return self._auth_key or self.supabase_key

    @property
    def names_a_store(self) -> bool:
        return bool(self.supabase_url or self.database_url or self.home)

    @property
    def home(self) -> Path | None:
        return Path(self._home).expanduser().resolve() if self._home else None

    @property
    def audience(self) -> Audience | None:
        """For a course that does not say."""
        given = self._audience and self._audience.lower()
        if given not in (None, *get_args(Audience)):
            raise StudyMateError("STUDYMATE_AUDIENCE must be child or adult")
        return cast("Audience | None", given)

    @property
    def learners_generate(self) -> bool:
        """Whether a learner who has signed in may have a model make a course."""
        given = (self._learners_generate or "false").lower()
        if given not in ("true", "false"):
            raise StudyMateError("STUDYMATE_LEARNERS_GENERATE must be true or false")
        return given == "true"

    @property
    def database_timeout(self) -> float:
        return _positive("STUDYMATE_DB_TIMEOUT", self._database_timeout or 10)

    @property
    def model_timeout(self) -> float:
        return _positive("STUDYMATE_LLM_TIMEOUT", self._model_timeout or 20)

    @property
    def model_effort(self) -> str | None:
        return check_effort(self._model_effort and self._model_effort.lower(), "STUDYMATE_LLM_EFFORT")

    @property
    def model_budget(self) -> int | None:
        """The tokens that one learner may cost in a day. None is no limit."""
        given = (self._model_budget or "3000000").lower()
        if given == "unlimited":
            return None
        if not re.fullmatch(r"[0-9]{1,18}", given):
            raise StudyMateError("STUDYMATE_LLM_BUDGET must be a whole number of tokens, such as 500000, or unlimited")
        return int(given)

    @property
    def pool_lifetime(self) -> float:
        return _positive("STUDYMATE_POOL_LIFETIME", self._pool_lifetime or 3600)

    @property
    def pool_size(self) -> tuple[int, int]:
        """The fewest and the most connections. The default of each gives way to the other."""
        least = math.ceil(_positive("STUDYMATE_POOL_MIN", self._pool_min or 5))
        most = math.ceil(_positive("STUDYMATE_POOL_MAX", self._pool_max or max(10, least)))
        if self._pool_min and least > most:
            raise StudyMateError("STUDYMATE_POOL_MIN is above STUDYMATE_POOL_MAX")
        return min(least, most), most


def check_effort(effort: str | None, name: str) -> str | None:
    """How hard a model reasons. None leaves it to the model."""
    if effort is not None and effort not in _EFFORTS:
        raise StudyMateError(f"{name} must be one of {', '.join(_EFFORTS)}", details={"field": name})
    return effort


def _is_publishable(key: str) -> bool:
    """Such a key can store nothing. The older kind is a JWT that names the role `anon`."""
    try:
        _, claims, _ = key.split(".")
        return bool(json.loads(base64.urlsafe_b64decode(claims + "=="))["role"] == "anon")
    except (ValueError, LookupError, TypeError):
        return key.startswith("sb_publishable_")


def _positive(name: str, given: str | float) -> float:
    try:
        number = float(given)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise StudyMateError(f"{name} must be a number above 0")
    return number


def find_env_file() -> str | None:
    if named := os.environ.get("STUDYMATE_ENV_FILE"):
        return named
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        return None
    while not os.path.isfile(path := os.path.join(folder, ".env")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return path


@lru_cache(maxsize=8)
def _read_env_file(path: str, _revision: tuple[int, int] | None) -> dict[str, str | None]:
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    text = load_text(path, MIB)
    for line in parse_stream(io.StringIO(text, newline=None)):
        # Skipping the line that names the store would send writes elsewhere. The app's own lines are its affair.
        if line.error and _OUR_NAMES.search(line.original.string):
            blank_lines = line.original.string.removesuffix(line.original.string.lstrip()).count("\n")
            raise StudyMateError(f"{path}, line {line.original.line + blank_lines}: expected NAME=value")
    return dotenv_values(stream=io.StringIO(text, newline=None))
