"""What teachers and families are shown. The documented names of `school`, which makes their changes, are here too.

See docs/teachers.md and docs/privacy.md.
"""

from ..school.classes import list_classes, remove_class, set_roster
from ..school.concerns import resolve_concern
from ..school.matching import match_learner
from ..school.overrides import override
from ..school.personal_data import erase_learner, export_learner, import_learner, prune
from ..school.regrading import regrade
from ..school.teachers import set_teacher
from ._concerns import concerns
from ._report import report
from ._why import why

__all__ = [
    "concerns",
    "erase_learner",
    "export_learner",
    "import_learner",
    "list_classes",
    "match_learner",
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
