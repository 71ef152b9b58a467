import gc
import os
import ssl
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pytest
import pytest_asyncio
from hypothesis import HealthCheck, settings

from backend import Course, connect
from backend.db.connect import _shared
from backend.db.local import LocalServer
from backend.db.migrate import migrate
from backend.integrations.http import _events, create_app
from backend.llm._pauses import _pauses

from .support.auth_server import auth_server
from .support.browsers import chromium, open_tab
from .support.helpers import DATA, unique
from .support.meters import Meters
from .support.model_server import ModelServer
from .support.servers import Postgres, Supabase, supabase_lite
from .support.spans import Spans
from .support.web import JWT_SECRET, running

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=200, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_SETTING_PREFIXES = ("SUPABASE_", "DATABASE_URL", "NEON_", "OPENAI_", "GEMINI_", "GOOGLE_", "STUDYMATE_")
_SERVER_FIXTURES = {"postgres", "backend", "supabase", "home", "tab", "open_page"}

# Every HTTP client reads the system's certificates, which takes longer than most tests do.
ssl.create_default_context = cache(ssl.create_default_context)


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests spend some of their time waiting."""
    return os.cpu_count() + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SERVER_FIXTURES & {*item.fixturenames}:
            item.add_marker("slow")
        if "tab" in item.fixturenames:  # The browser belongs to the loop that launched it.
            item.add_marker(pytest.mark.asyncio(loop_scope="module"), append=False)
    gc.freeze()  # Or else each collection walks all that the SDKs have imported.


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch, tmp_path):
    """A developer's own keys and `.env` must never reach a test."""
    for name in list(os.environ):
        if name.startswith(_SETTING_PREFIXES) and not name.startswith("STUDYMATE_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("STUDYMATE_ALERTS", "none")  # A server that takes tokens does not start without it.
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    yield
    for shared in _shared.get()[1].values():
        shared.close()


@pytest.fixture
def configure(monkeypatch):
    def set_all(**values):
        for name, value in values.items():
            monkeypatch.setenv(name, str(value))

    return set_all


@pytest.fixture(scope="session")
def postgres():
    with Postgres(durable=False) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def database_url(postgres):
    """Shared by most tests, which keep apart by using ids of their own."""
    return postgres.url(postgres.create_database())


@pytest.fixture
def own_database(postgres):
    return postgres.url(postgres.create_database())


@pytest.fixture
def empty_database(postgres):
    return postgres.url(postgres.create_database(migrated=False))


@pytest.fixture(scope="session")
def supabase(request):
    """@supabase/lite, or with `make test-supabase` the project that `supabase start` runs."""
    if os.environ.get("STUDYMATE_TEST_API_URL"):
        names = ("API_URL", "SECRET_KEY", "PUBLISHABLE_KEY", "DB_URL")
        project = Supabase(*(os.environ[f"STUDYMATE_TEST_{name}"] for name in names))
        migrate(project.database_url)
        yield project
    else:
        postgres = request.getfixturevalue("postgres")
        with supabase_lite(postgres.url(postgres.create_database())) as project:
            yield project


@dataclass
class Backend:
    store: object
    database_url: str
    settings: dict


@pytest.fixture(scope="session")
def postgres_store(database_url):
    with connect(database_url) as store:
        yield store


@pytest.fixture(scope="session", params=["postgres", "supabase"])
def backend(request):
    if request.param == "postgres":
        url = request.getfixturevalue("database_url")
        return Backend(request.getfixturevalue("postgres_store"), url, {"DATABASE_URL": url})
    project = request.getfixturevalue("supabase")
    named = {"SUPABASE_URL": project.url, "SUPABASE_KEY": project.secret_key}
    return Backend(project.trusted(), project.database_url, named)


@pytest.fixture
def store(backend):
    """Each transport in turn."""
    return backend.store


@pytest.fixture
def home(tmp_path):
    """A folder for the local PostgreSQL, with a space in its path, below a folder that only its owner can enter."""
    tmp_path.chmod(0o700)
    folder = tmp_path / "study home"
    yield folder
    LocalServer(folder).stop()


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
    _pauses.clear()  # A later server may have the same port.


@pytest.fixture(scope="session")
def _all_spans():
    return Spans()


@pytest.fixture
def spans(_all_spans):
    _all_spans.clear()
    return _all_spans


@pytest.fixture(scope="session")
def _all_meters():
    return Meters()


@pytest.fixture
def meters(_all_meters):
    _all_meters.points()
    return _all_meters


@pytest.fixture
def learner():
    return unique("learner")


@pytest.fixture(scope="session")
def course():
    return Course.load(DATA / "course.yaml")


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = Path(tmp_path, name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def restless_streams(serve, monkeypatch):
    """A stream sends its headers without waiting, and a comment in every pause."""
    monkeypatch.setattr(_events, "_SECONDS_FOR_A_REFUSAL", 0)
    monkeypatch.setattr(_events, "_MOST_SILENT_SECONDS", 0.001)


@pytest.fixture
def serve(postgres_store, monkeypatch):
    """Starts `create_app(**options)` under the settings of the moment. With none, `web.link` is the way in."""
    # So that a refusal's status does not depend on how busy the machine is.
    monkeypatch.setattr(_events, "_SECONDS_FOR_A_REFUSAL", 30)
    with ExitStack() as servers:

        def start(store=postgres_store, **options):
            return servers.enter_context(running(create_app(store, **options)))

        yield start


@pytest.fixture
def web(serve, configure):
    """A server that takes tokens: `web.client("ana")` calls it as Ana."""
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    return serve()


@pytest.fixture
def auth(configure):
    """A stand-in for Supabase Auth, which servers that are started afterwards use."""
    with auth_server() as server:
        configure(**server.settings)
        yield server


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _browser():
    async with chromium() as launched:
        yield launched


@pytest_asyncio.fixture(loop_scope="module")
async def tab(_browser):
    """`await tab(web, "ana")` is a page of Chromium, signed in as Ana."""
    yield partial(open_tab, _browser)
    for context in _browser.contexts:
        await context.close()
