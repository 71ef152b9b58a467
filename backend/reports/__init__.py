"""What teachers and families are shown, and what they may change. See docs/teachers.md and docs/privacy.md."""

from ._concerns import concerns, resolve_concern
from ._family import erase_learner, export_learner, import_learner, prune
from ._overrides import override, set_teacher
from ._regrade import regrade
from ._report import report
from ._why import why

__all__ = [
    "concerns",
    "erase_learner",
    "export_learner",
    "import_learner",
    "override",
    "prune",
    "regrade",
    "report",
    "resolve_concern",
    "set_teacher",
    "why",
]
