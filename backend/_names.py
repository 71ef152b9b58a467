"""One package under two names: `studymate`, and `backend`, which many apps also use for their own code.

The modules load once, under the name that is imported first, and the other name's modules stand for them.
`studymate` never imports `backend`. Where an app has a `backend` folder that ours would hide, the modules load as
`studymate`, and `backend.anything` is the app's if the app has it, and otherwise ours.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import ModuleType

_OTHER_NAME = {"backend": "studymate", "studymate": "backend"}


def settle(name: str) -> str:
    """Called as the package is imported by `name`. Returns the name under which its modules load."""
    other = _OTHER_NAME.get(name)
    if other is None:  # An app has taken the package in, under a name of its own.
        return name
    apps_folders = _apps_folders() if name == "backend" else []
    if apps_folders:
        sys.modules[name].__path__[:0] = apps_folders
        studymate = PathFinder.find_spec(other)
        if studymate and any(map(_is_ours, studymate.submodule_search_locations or ())):
            import_module(other)
    if getattr(sys.modules.get(other), "_MODULES_LOADED_AS", None) != other:
        # A copy with no `studymate` beside it needs its own modules first.
        sys.modules[name].__path__.sort(key=_is_ours, reverse=True)  # type: ignore[attr-defined]
        return name
    sys.meta_path.insert(0, _StandIns(name, other, apps_folders))
    return other


def _apps_folders() -> list[str]:
    folders = dict.fromkeys(os.path.abspath(os.path.join(entry, "backend")) for entry in sys.path)
    return [folder for folder in folders if os.path.isdir(folder) and not _is_ours(folder)]


def _is_ours(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "_names.py")) and os.path.isfile(os.path.join(folder, "py.typed"))


class _StandIns:
    """Finds and loads the modules of the package's second name."""

    def __init__(self, name: str, loaded_as: str, apps_folders: list[str]) -> None:
        self._name, self._loaded_as, self._apps_folders = name, loaded_as, apps_folders

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        # `python -m` runs `__main__` from its file, which the usual finder gives.
        if package != self._name or not parts or parts[-1] == "__main__":
            return None
        apps = PathFinder.find_spec(name, [os.path.join(folder, *parts[:-1]) for folder in self._apps_folders])
        if apps and apps.loader:
            return apps
        try:
            ours = find_spec(self._real_name(name))
        except ModuleNotFoundError:
            ours = None
        if not ours:
            return None
        spec = ModuleSpec(name, self, origin=ours.origin)  # type: ignore[arg-type]
        if apps:  # A folder with no `__init__.py`, to share with ours.
            spec.loader_state = "shared"
            spec.submodule_search_locations = list(apps.submodule_search_locations or ())
        else:
            spec.submodule_search_locations = ours.submodule_search_locations
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """A module that passes on the names of the real one. Another thread may be handed it before it is replaced."""
        real = import_module(self._real_name(spec.name))
        stand_in = ModuleType(spec.name, real.__doc__)

        def passed_on(attribute: str) -> object:
            value = getattr(real, attribute)
            if spec.loader_state == "shared" and isinstance(value, ModuleType):
                raise AttributeError(attribute)  # So that it is imported, and the app's is found if there is one.
            return value

        vars(stand_in)["__getattr__"] = passed_on
        return stand_in

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and module.__spec__.loader_state != "shared":
            sys.modules[module.__name__] = sys.modules[self._real_name(module.__name__)]

    def _real_name(self, name: str) -> str:
        return self._loaded_as + name.removeprefix(self._name)
