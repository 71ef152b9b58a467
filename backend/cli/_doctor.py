"""Checking the set-up. It changes nothing and starts nothing. Each model that is set is asked one tiny question."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from ..config import Settings
from ..courses.uncharted import NO_COURSE, SavedId
from ..db.access import audit, count_lost_owners
from ..db.connect import configured_target
from ..db.local import LocalServer
from ..db.migrate import missing_migrations
from ..db.store import run
from ..db.urls import describe
from ..errors import StudyMateError
from ..languages.english import plural
from ..llm.models import ModelFailed, Shape, Vendor, configured_model, configured_vendors
from ..safety.alerting import Alerts
from ..storage.catalogue import default_course
from ..storage.concerns import Concern, open_concerns
from ..storage.encryption import key_ids, store_key
from ..storage.learner_record import Enrolment, LearnerRecord
from ._options import store, wait_for
from ._output import explained

_EXTRAS = {
    "mcp": "mcp",
    "sqlmodel": "sqlmodel",
    "agents": "agents",
    "embeddings": "onnxruntime",
    "fit": "scipy",
    "plot": "matplotlib",
}
_GEMINI_AGE_LIMIT = "Gemini's terms forbid services that are likely to be used by people under 18."
_Result = tuple[str, str | None]


class _Check(Shape):
    ready: bool


@dataclass
class Diagnosis:
    name: str
    ok: bool
    found: str
    advice: str | None = None


def examine() -> list[Diagnosis]:
    checks: dict[str, Callable[[], _Result | None]] = {
        "settings": lambda: (
            f"the environment, then {file}" if (file := Settings.load().env_file) else "the environment; no .env",
            None,
        ),
        "store": _store,
        "schema": _schema,
        "access": _access,
        "encryption": _encryption,
        "alerts": _alerts,
        "selector model": lambda: _models("openai"),
        "branching model": lambda: _models("gemini"),
        "openai": partial(_answers, "openai"),
        "gemini": partial(_answers, "gemini"),
        "course": _course,
        "extras": _extras,
    }
    findings: list[Diagnosis] = []
    for name, check in checks.items():
        try:
            if result := check():
                findings.append(Diagnosis(name, True, *result))
        except StudyMateError as error:
            if all(finding.found != explained(error) for finding in findings):
                findings.append(Diagnosis(name, False, explained(error)))
    return findings


def _store() -> _Result:
    target = configured_target(default_local=True)
    if isinstance(target, tuple):
        advice = None if Settings.load().database_url else "Migrations and SQLModel also need DATABASE_URL."
        return f"Supabase at {urlsplit(target[0]).hostname}", advice
    if isinstance(target, str):
        return f"PostgreSQL at {describe(target)}", None
    advice = None if Settings.load().home else 'In your own code, call connect("local") or set STUDYMATE_HOME.'
    return f"the local PostgreSQL in {target}", advice


def _schema() -> _Result:
    target = configured_target(default_local=True)
    if isinstance(target, Path):
        state = "running" if LocalServer(target).is_running() else "not running; it starts when needed"
        return f"the local database migrates itself ({state})", None
    if (url := Settings.load().database_url) and (missing := missing_migrations(url)):
        raise StudyMateError(f"{len(missing)} migrations are missing. Run `studymate db migrate`.")
    wait_for(LearnerRecord.load(Enrolment(store(), "doctor", NO_COURSE)))
    return "in place, and this store may decide and tutor", None


def _access() -> _Result:
    url = _direct_url()
    if not url:
        return "not checked", "Checking grants and policies needs DATABASE_URL, or the local database running."
    found = audit(url)
    if not found:
        return "not checked, since the schema is not this release's", None
    if found.missing_objects:
        raise StudyMateError(f"Missing from the database: {', '.join(found.missing_objects)}. Restore a backup.")
    if found.repairs:
        raise StudyMateError(
            f"Roles, grants or policies are not as the migrations left them ({len(found.repairs)} repairs are due). "
            "Run `studymate db migrate`; with --dry-run it lists them."
        )
    if lost := count_lost_owners(url):
        raise StudyMateError(f"{lost} of the tutor's conversations have lost their owner. Restore the backup again.")
    others = ", ".join(found.other_policies)
    advice = f"Your own policies add to ours, and can widen access: {others}" if others else None
    return "grants and policies are as the migrations left them", advice


def _encryption() -> _Result:
    held, target = key_ids(), configured_target(default_local=True)
    if isinstance(target, Path) and not LocalServer(target).is_running():
        return "not checked, since the local database is not running", None
    try:
        needed = run(store(), store_key())
    except StudyMateError:  # The check of the schema has said why.
        return "not checked, since the store did not answer", None
    if needed.id is None and not held:
        return "off", None
    if needed.id is None:
        return f"on for this process, with the key {held[0]}", "Run `studymate db encrypt`, to encrypt older rows."
    if needed.id not in held:
        raise StudyMateError(f"The store is encrypted with the key {needed.id}, which STUDYMATE_ENCRYPTION_KEY lacks.")
    is_settled = needed.covers_all and needed.id == held[0]
    advice = None if is_settled else "Not every row is under your first key. Run `studymate db encrypt`."
    return f"on, with the key {needed.id}", advice


def _alerts() -> _Result:
    """It names each service, and never its URL."""
    alerts, still_open = Alerts.of(), _urgent_concerns()
    if not alerts.recipients:
        untold = sum(not concern.told for concern in still_open)
        found = "none" if Settings.load().alerts else "not set"
        if untold:
            found += f"; nobody has been alerted to {plural(untold, 'open concern')}, which `studymate concerns` lists"
        return found, "Unless your app passes on_concern, nobody is told of a child in danger. Set STUDYMATE_ALERTS."
    waiting = [name for concern in still_open for name in alerts.untold(concern)]
    if waiting:
        raise StudyMateError(
            f"{plural(len(waiting), 'alert')} waiting to be delivered, to {', '.join(dict.fromkeys(waiting))}. "
            "Run `studymate concerns --send`."
        )
    advice = (
        None if Settings.load().console_url else "Set STUDYMATE_CONSOLE_URL, so that their links lead to your console."
    )
    return f"to {', '.join(each.name for each in alerts.recipients)}", advice


def _urgent_concerns() -> list[Concern]:
    target = configured_target(default_local=True)
    if isinstance(target, Path) and not LocalServer(target).is_running():
        return []
    try:
        still_open = run(store(), open_concerns(None, with_words=False))
    except StudyMateError:  # The check of the schema has said why.
        return []
    return [concern for concern in still_open if not concern.for_review]


def _direct_url() -> str | None:
    target = configured_target(default_local=True)
    if not isinstance(target, Path):
        return Settings.load().database_url
    server = LocalServer(target)
    return server.url if server.is_running() else None


def _models(first: Vendor) -> _Result:
    settings = Settings.load()
    seconds = settings.model_timeout
    names = [f"{each.model} ({vendor})" for vendor, each in configured_vendors(settings, first).items()]
    if names:
        advice = _GEMINI_AGE_LIMIT if settings.gemini.key and first == "gemini" else None
        return f"{', then '.join(names)}; {seconds:g} s a step", advice
    if settings.openai.base_url:
        raise StudyMateError("OPENAI_BASE_URL is set but OPENAI_API_KEY is not. A local server takes any value.")
    without = "rules choose the action" if first == "openai" else "only answer keys and record_answer give evidence"
    advice = "To use one, set OPENAI_API_KEY."
    if first == "gemini":
        advice = f"To use one, set OPENAI_API_KEY or GEMINI_API_KEY. {_GEMINI_AGE_LIMIT}"
    return f"none, so {without}", advice


def _answers(vendor: Vendor) -> _Result | None:
    """A real request, since many compatible servers cannot list their models."""
    settings = Settings.load()
    provider = configured_vendors(settings, vendor).get(vendor)
    if provider is None:
        return None
    model = configured_model(settings, {vendor: provider})
    try:
        wait_for(model.ask("Say that you are ready.", {}, _Check))
    except ModelFailed as failure:
        is_busy = failure.status is not None and failure.retry_in is not None
        if is_busy or failure.kind in ("unusable", "refused"):
            return f"{provider.model} could not be checked: {failure}", "This may pass. Run `studymate doctor` again."
        suspects = f"{vendor.upper()}_MODEL" if failure.status == 404 else "the key, its quota"
        raise StudyMateError(f"{provider.model} cannot be used: {failure}. Check {suspects} and the address.") from None
    return f"{provider.model} answers", None


def _course() -> _Result:
    course = default_course()
    if isinstance(course, SavedId):
        return f"the saved course {course.id!r}, since no file has that name", None
    return (f"{course.title} ({len(course.topics)} topics)" if course else "none by default"), None


def _extras() -> _Result:
    missing = [extra for extra, module in _EXTRAS.items() if not find_spec(module)]
    installed = ", ".join(extra for extra in _EXTRAS if extra not in missing) or "none"
    return installed, f'For the rest, in a checkout: pip install ".[{",".join(missing)}]"' if missing else None
