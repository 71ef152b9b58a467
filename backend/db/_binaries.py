"""Finding PostgreSQL's programs, or installing conda-forge's build of them."""

import asyncio
import glob
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ..errors import StudyMateError

SUPPORTED_MAJORS = range(15, 19)
_DEFAULT_MAJOR = 17
_USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


def server_account() -> tuple[int, int] | None:
    """PostgreSQL refuses to run as root, so root runs it as `nobody`."""
    if os.geteuid() != 0:
        return None
    import pwd

    nobody = pwd.getpwnam("nobody")
    return nobody.pw_uid, nobody.pw_gid


def run_program(
    *command: str | Path, output: int = subprocess.PIPE, keep_open: tuple[int, ...] = ()
) -> subprocess.CompletedProcess[str]:
    """Run as the server's account, with none of the caller's secrets or PG* settings."""
    account = server_account()
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        text=True,
        cwd="/",
        env={"PATH": os.defpath, "LC_ALL": "C"},
        pass_fds=keep_open,
        start_new_session=True,
        user=account and account[0],
        group=account and account[1],
        extra_groups=[] if account else None,
    )


def find_binaries(major: int | None) -> Path:
    """The folder with `postgres`, of exactly this major version when one is given."""
    on_path = shutil.which("postgres")
    folders = [Path(on_path).resolve().parent] if on_path else []
    folders += [Path(found) for place in _USUAL_PLACES for found in sorted(glob.glob(place), reverse=True)]
    for folder in folders:
        if _major_of(folder) in ([major] if major else SUPPORTED_MAJORS):
            return folder
    return install_binaries(major or _DEFAULT_MAJOR)


def _major_of(folder: Path) -> int | None:
    try:
        version = re.search(r"\) (\d+)", run_program(folder / "postgres", "--version").stdout)
    except OSError:
        return None
    return int(version[1]) if version and (folder / "initdb").exists() else None


def install_binaries(major: int) -> Path:
    # `nobody` cannot enter root's home.
    cache = Path("/var/cache/studymate") if server_account() else user_cache_path("studymate")
    prefix = cache / f"postgresql-{major}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "install.lock"):
        if not (prefix / "complete").exists():
            print(f"Installing PostgreSQL {major} from conda-forge into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                with ThreadPoolExecutor(1) as thread:  # The caller may be inside an event loop.
                    thread.submit(asyncio.run, _download(major, prefix, cache / "packages")).result()
            except Exception as error:
                raise StudyMateError(
                    f"PostgreSQL {major} could not be installed ({error}). Install it yourself, or set DATABASE_URL.",
                    "DATABASE_ERROR",
                ) from None
            if server_account():  # Whatever root's umask is, the server's account must be able to run it.
                cache.chmod(0o755)
                subprocess.run(["chmod", "-R", "a+rX", prefix], check=True)
            (prefix / "complete").touch()
    return prefix / "bin"


async def _download(major: int, prefix: Path, cache: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"],
        [f"postgresql {major}.*"],
        gateway=Gateway(cache_dir=cache, show_progress=True),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, target_prefix=prefix, cache_dir=cache, show_progress=True)
