"""What teachers and families are shown, and what they may change. See docs/teachers.md and docs/privacy.md."""

from ._concerns import concerns, resolve_concern
from ._family import erase_learner, export_learner, import_learner, prune
from ._overrides import override
from ._regrade import regrade
from ._report import report
from ._why import why
from .classes import list_classes, remove_class, set_roster, set_teacher

__all__ = [
    "concerns",
    "erase_learner",
    "export_learner",
    "import_learner",
    "list_classes",
    "override",
    "prune",
    "regrade",
    "remove_class",
    "report",
    "resolve_concern",
    "set_roster",
    "set_teacher",
    "why",
]
