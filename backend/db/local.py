"""A private PostgreSQL in a folder: no TCP port, no account, fsync on."""

import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path
from psycopg import pq
from psycopg.conninfo import make_conninfo

from ..errors import StudyMateError
from ._binaries import find_binaries, run_program, server_account

_START_SECONDS = 60
_NO_SUCH_PID = 2**22 + 1


def default_home() -> Path:
    return user_data_path("studymate")


class LocalServer:
    def __init__(self, home: Path) -> None:
        if os.name != "posix":
            raise StudyMateError("The local PostgreSQL needs Linux, macOS or WSL. Set DATABASE_URL instead.")
        self.home = home.resolve()
        self.data = self.home / "data"
        self.log = self.home / "postgres.log"
        # A socket's path is limited to about 100 bytes, and every process must arrive at the same one.
        digest = hashlib.sha256(os.fsencode(self.home)).hexdigest()[:16]
        self.socket_folder = Path(f"/tmp/studymate-{os.geteuid()}-{digest}")
        self.url = f"postgresql://studymate@/postgres?host={self.socket_folder}&port=5432&sslmode=disable"

    @property
    def major(self) -> int | None:
        version = self.data / "PG_VERSION"
        return int(version.read_text()) if version.exists() else None

    def is_running(self) -> bool:
        conninfo = make_conninfo(self.url, connect_timeout=5).encode()
        return self._socket_folder_is_ours() and pq.PGconn.ping(conninfo) == pq.Ping.OK and self.data.exists()

    def start(self) -> str:
        """Start the server unless it is running, and return its URL."""
        with self._explained():
            if not self.is_running():
                self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
                with FileLock(self.home / "start.lock"):
                    if not self.is_running():
                        binaries = find_binaries(self.major)
                        if not self.major:
                            self._create(binaries)
                        self._launch(binaries)
        return self.url

    def stop(self) -> bool:
        """Whether there was a server to stop."""
        with self._explained():
            if not self.major:
                return False
            with FileLock(self.home / "start.lock"), _reachable(self.data) as (data, handles):
                pg_ctl = find_binaries(self.major) / "pg_ctl"
                stopped = run_program(pg_ctl, "stop", "-D", data, "-m", "fast", keep_open=handles).returncode == 0
                with suppress(OSError):
                    self.socket_folder.rmdir()
                return stopped

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StudyMateError(
                f"The local PostgreSQL cannot use {error.filename or self.home}: {error.strerror}. "
                "Set STUDYMATE_HOME to a folder of your own.",
                "DATABASE_ERROR",
            ) from None

    def _create(self, binaries: Path) -> None:
        # Built aside and then renamed, so that an interrupted start leaves no half-made database.
        draft = self.home / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        _make_private_folder(draft)
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        with _reachable(draft) as (data, handles):
            options = ("-U", "studymate", "-A", "trust", "-E", "UTF8", f"--locale={locale}")
            made = run_program(binaries / "initdb", "-D", data, *options, keep_open=handles)
        if made.returncode:
            raise StudyMateError(f"initdb failed: {made.stdout.strip()[-500:]}", "DATABASE_ERROR")
        draft.rename(self.data)

    def _launch(self, binaries: Path) -> None:
        if not os.path.lexists(self.socket_folder):
            _make_private_folder(self.socket_folder)
        if not self._socket_folder_is_ours():
            raise StudyMateError(f"{self.socket_folder} is not private to this user. Remove it.", "DATABASE_ERROR")
        # Terse, because an error's detail can quote a learner's words.
        options = f"-k {self.socket_folder} -p 5432 -c listen_addresses= -c fsync=on -c log_error_verbosity=terse"
        deadline = time.monotonic() + _START_SECONDS
        with self.log.open("ab") as log, _reachable(self.data) as (data, handles):
            command = (binaries / "pg_ctl", "start", "-D", data, "-o", options)
            while time.monotonic() < deadline:
                self._disown_zombie()
                logged = self.log.stat().st_size
                run_program(*command, output=log.fileno(), keep_open=handles)
                if self.is_running():
                    return
                # After kill -9 the old workers take a moment to notice and let go. Nothing else will mend.
                said = self.log.read_bytes()[logged:]
                if b"already exists" in said and not any(self.socket_folder.iterdir()):
                    raise StudyMateError(
                        f"The local PostgreSQL is running, but its socket in {self.socket_folder} was removed. "
                        "Run `studymate db stop`, then try again.",
                        "DATABASE_ERROR",
                    )
                if b"still in use" not in said and b"already exists" not in said:
                    break
                time.sleep(0.2)
        raise StudyMateError(f"The local PostgreSQL did not start. See {self.log}", "DATABASE_ERROR")

    def _disown_zombie(self) -> None:
        """Where nothing reaps a killed server (as in many containers), its lock files look live for ever."""
        for lock in (self.data / "postmaster.pid", self.socket_folder / ".s.PGSQL.5432.lock"):
            with suppress(OSError, ValueError):
                pid, rest = lock.read_text().split("\n", 1)
                if Path(f"/proc/{int(pid)}/stat").read_text().rpartition(") ")[2].startswith("Z"):
                    lock.write_text(f"{_NO_SUCH_PID}\n{rest}")  # The rest guards the shared memory.

    def _socket_folder_is_ours(self) -> bool:
        """Whoever can reach the socket is trusted, and whoever made the folder could pose as the server."""
        try:
            status = self.socket_folder.lstat()
        except FileNotFoundError:
            return False
        owner = (server_account() or (os.geteuid(),))[0]
        return stat.S_ISDIR(status.st_mode) and status.st_uid == owner and not status.st_mode & 0o077


def _make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700)
    if account := server_account():
        os.chown(folder, *account)


@contextmanager
def _reachable(folder: Path) -> Iterator[tuple[str, tuple[int, ...]]]:
    """A path to `folder` for the server's account, and the descriptors that it needs kept open.

    Through an open descriptor, `nobody` gets there without any right to root's folders above it.
    """
    if not server_account() or not os.path.isdir("/proc/self/fd"):
        yield str(folder), ()
        return
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{handle}", (handle,)
    finally:
        os.close(handle)
