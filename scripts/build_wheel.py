"""Hatch's build hook: a wheel has the package under both of its names, each with the migrations.

In a checkout `studymate` is a link to `backend`, which a wheel cannot hold.
"""

import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BothNames(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._stubs = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        root, included = Path(self.root), build_data["force_include"]
        # A source can be named only once, so one name gets the files and the other their folder.
        for migration in (root / "supabase" / "migrations").glob("*.sql"):
            included[str(migration)] = f"backend/db/migrations/{migration.name}"
        included[str(root / "supabase" / "migrations")] = "studymate/db/migrations"
        included[str(root / "backend")] = "studymate"
        _write_stubs(root / "backend", Path(self._stubs.name))
        included[self._stubs.name] = "backend"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._stubs.cleanup()


def _write_stubs(package: Path, folder: Path) -> None:
    """So that a type checker, too, takes `backend.Tutor` and `studymate.Tutor` for one class."""
    for source in package.rglob("*.py"):
        relative = source.relative_to(package)
        if relative == Path("__init__.py"):  # It only imports from the others, and so from their stubs.
            continue
        module = ".".join(("studymate", *relative.with_suffix("").parts)).removesuffix(".__init__")
        stub = folder / relative.with_suffix(".pyi")
        stub.parent.mkdir(parents=True, exist_ok=True)
        stub.write_text(f"from {module} import *\n")
