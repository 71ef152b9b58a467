"""Real servers on loopback: PostgreSQL, @supabase/lite and PgBouncer."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg
from dotenv import dotenv_values
from supabase import create_client

from backend.db._binaries import find_binaries, run_program, server_account
from backend.db.migrate import migrate

from .programs import TOOLS, find, require, require_or_skip, tool_environment


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, port, **options):
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
    ):
        try:
            wait_until(lambda: is_listening(port) or process.poll() is not None, 90)
            assert process.poll() is None, os.pread(output.fileno(), 5000, 0).decode()
            yield process
        finally:
            process.kill()


def sql(url, statement, parameters=None):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def _server_folder():
    folder = Path(tempfile.mkdtemp(prefix="studymate-test-", dir="/tmp"))
    if account := server_account():
        os.chown(folder, *account)
    return folder


class Postgres:
    """A throwaway cluster. One that is not `durable` does not wait for the disk, which matters only to a power cut."""

    def __init__(self, *, durable=True):
        self._fsync = "on" if durable else "off"
        self.binaries = find_binaries(int(os.environ.get("STUDYMATE_TEST_POSTGRES", 0)) or None)
        self.folder, self.port = _server_folder(), free_port()
        self._has_template = False
        # The C locale is the hardest case for anything that depends on letter case.
        options = ("-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        made = run_program(self.binaries / "initdb", "-D", self.folder / "data", *options)
        assert made.returncode == 0, made.stdout
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        run_program(self.binaries / "pg_ctl", "stop", "-D", self.folder / "data", "-m", "immediate")
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c max_connections=300"
        options += f" -c fsync={self._fsync}"
        command = (self.binaries / "pg_ctl", "start", "-D", self.folder / "data", "-l", self.folder / "log")
        wait_until(lambda: run_program(*command, "-o", options).returncode == 0)

    def kill(self):
        kill_postgres(self.folder / "data")

    def url(self, database="postgres", *, port=None, user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{port or self.port}/{database}?sslmode=disable"

    def create_database(self, *, migrated=True):
        """Returns its name."""
        if migrated and not self._has_template:
            sql(self.url(), "create database migrated")
            migrate(self.url("migrated"))
            self._has_template = True
        name = f"test_{secrets.token_hex(6)}"
        sql(self.url(), f"create database {name} template {'migrated' if migrated else 'template0'}")
        return name


def kill_postgres(data):
    """kill -9, of the server that owns this data folder and of its workers."""
    pid = int((data / "postmaster.pid").read_text().split()[0])
    workers = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    for process in (pid, *map(int, workers)):
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


@dataclass
class Supabase:
    url: str
    secret_key: str
    publishable_key: str
    database_url: str
    jwt_secret: str = ""

    def trusted(self):
        return create_client(self.url, self.secret_key)

    def anonymous(self):
        return create_client(self.url, self.publishable_key)

    def sign_up(self):
        """A signed-in client, and its user's id."""
        client = self.anonymous()
        credentials = {"email": f"{secrets.token_hex(6)}@example.com", "password": secrets.token_hex(12)}
        client.auth.sign_up(credentials)
        return client, client.auth.sign_in_with_password(credentials).user.id


@contextmanager
def supabase_lite(database_url):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([require("lite"), "init"], cwd=folder, env=tool_environment(), check=True, capture_output=True)
        keys = dotenv_values(Path(folder) / ".env")
    port, jwt_secret = free_port(), secrets.token_hex(32)
    environment = tool_environment(**keys, DATABASE_URL=database_url, JWT_SECRET=jwt_secret, PORT=str(port))
    with serving([require("node"), TOOLS / "serve-lite.mjs"], port, env=environment):
        sql(database_url, "grant usage on schema auth to anon, authenticated, service_role")
        url = f"http://127.0.0.1:{port}"
        project = Supabase(url, keys["SUPABASE_SECRET_KEY"], keys["SUPABASE_PUBLISHABLE_KEY"], database_url, jwt_secret)
        project.trusted().table("chat_sessions").select("id").execute()  # Its first request sets up grants, alone.
        yield project


@contextmanager
def pgbouncer(postgres):
    """Transaction mode over two server connections, so that clients keep changing backends. Yields its port."""
    program = require_or_skip("PgBouncer", find("pgbouncer"))
    folder, port = _server_folder(), free_port()
    (folder / "users").write_text('"postgres" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = trust\n"
        f"auth_file = {folder / 'users'}\npool_mode = transaction\ndefault_pool_size = 2\n"
    )
    as_nobody = ["-u", "nobody"] if server_account() else []
    try:
        with serving([program, *as_nobody, folder / "pgbouncer.ini"], port):
            yield port
    finally:
        shutil.rmtree(folder)
