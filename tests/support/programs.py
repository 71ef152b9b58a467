"""The outside programs that the tests use. `python -m tests.support.programs` installs those that are missing."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "tests" / "tools"
CONDA = ROOT / ".cache" / "conda"
QUIET = {"SUPABASE_TELEMETRY_DISABLED": "1", "DO_NOT_TRACK": "1", "SUPABASE_NO_UPDATE_NOTIFIER": "1"}
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_PLAYWRIGHTS_OWN = """
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    print(playwright.chromium.executable_path)
"""


def search_path():
    folders = [TOOLS / "node_modules" / ".bin", *CONDA.glob("*/bin"), os.environ["PATH"], "/usr/sbin"]
    return os.pathsep.join(map(str, folders))


def tool_environment(**more):
    return {**os.environ, **QUIET, "PATH": search_path(), **more}


def find(*names):
    return next(filter(None, (shutil.which(name, path=search_path()) for name in names)), None)


def require(name):
    path = find(name)
    assert path, f"{name} is missing: run `make tools`"
    return path


def require_or_skip(name, path):
    """For a program that only root can install everywhere. CI must have it."""
    if not path and not os.environ.get("CI"):
        pytest.skip(f"needs {name}: install it with your system's package manager")
    assert path, f"{name} is missing: run `make tools`"
    return path


def browser():
    """The system's Chromium, or else Playwright's own build, or None."""
    if found := find(*_BROWSERS):
        return found
    # In a process of its own, since Playwright's sync interface refuses a running event loop.
    path = subprocess.run([sys.executable, "-c", _PLAYWRIGHTS_OWN], capture_output=True, text=True).stdout.strip()
    return path if path and _starts(path) else None


def _starts(program):
    """A build that was downloaded may still lack the system's libraries."""
    return os.path.exists(program) and subprocess.run([program, "--version"], capture_output=True).returncode == 0


def from_conda_forge(name, spec):
    from rattler import VirtualPackage, install, solve

    async def fetch():
        records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
        await install(records, target_prefix=CONDA / name, show_progress=False)

    print(f"Installing {spec} from conda-forge")
    asyncio.run(fetch())


def from_debian(package):
    """False where that is not possible without asking for a password."""
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if not find("apt-get") or (sudo and (not find("sudo") or subprocess.run([*sudo, "true"]).returncode)):
        return False
    print(f"Installing {package} from the system's packages")
    script = f"apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends {package}"
    return subprocess.run([*sudo, "sh", "-c", script], stdout=subprocess.DEVNULL).returncode == 0


def _node_is_recent():
    node = find("node")
    return node and find("npm") and int(subprocess.check_output([node, "-p", "parseInt(process.versions.node)"])) >= 20


def install_missing():
    if not _node_is_recent():
        from_conda_forge("node", "nodejs 22.*")
    installed = TOOLS / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (TOOLS / "package-lock.json").stat().st_mtime:
        subprocess.run([require("npm"), "ci", "--silent"], cwd=TOOLS, env=tool_environment(), check=True)
    if not find("actionlint"):
        from_conda_forge("actionlint", "actionlint")
    if not find("pgbouncer") and not from_debian("pgbouncer"):
        print("PgBouncer could not be installed. Outside CI, its tests will be skipped.")
    if not browser() and not from_debian("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"])
        if not browser():
            print("Chromium could not be installed. Outside CI, its tests will be skipped.")


if __name__ == "__main__":
    install_missing()
