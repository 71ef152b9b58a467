"""In a checkout, `studymate` is a link to `backend`. Whichever is imported second becomes another name for the first.

The wheel has only `studymate`, and leaves this file out.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

_THIS_NAME = __name__.rpartition(".")[0]
_OTHER_NAME = {"backend": "studymate", "studymate": "backend"}.get(_THIS_NAME, "")


class _SameModules:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.startswith(f"{_THIS_NAME}.") and find_spec(name.replace(_THIS_NAME, _OTHER_NAME, 1)):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        import_module(spec.name.replace(_THIS_NAME, _OTHER_NAME, 1))

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = sys.modules[module.__name__.replace(_THIS_NAME, _OTHER_NAME, 1)]


_other_file = getattr(sys.modules.get(_OTHER_NAME), "__file__", None)
if _other_file and Path(_other_file).parent.samefile(Path(__file__).parent):
    sys.modules[_THIS_NAME] = sys.modules[_OTHER_NAME]
    sys.meta_path.insert(0, _SameModules())
