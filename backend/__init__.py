"""StudyMate memory: conversations on PostgreSQL, and the teaching decisions made from them."""

from contextlib import suppress as _suppress
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__version__ = "0.3.0"

if _TYPE_CHECKING:
    from .agents.course_generation.branching import decide_next_lesson as decide_next_lesson
    from .agents.course_generation.branching import record_answer as record_answer
    from .agents.course_generation.generating import generate_course as generate_course
    from .agents.courses import load_course as load_course
    from .agents.courses import preview_course as preview_course
    from .agents.courses import save_course as save_course
    from .agents.tool_selector import atool_selector as atool_selector
    from .agents.tool_selector import tool_selector as tool_selector
    from .agents.tutor import Tutor as Tutor
    from .courses.course import Course as Course
    from .db.connect import connect as connect
    from .errors import StudyMateError as StudyMateError
    from .learning.lesson import Lesson as Lesson
    from .llm.choice import Model as Model
    from .marking.marks import check_answer as check_answer
    from .shared.memory import AsyncLearnerMemory as AsyncLearnerMemory
    from .shared.memory import AsyncSessionMemory as AsyncSessionMemory
    from .shared.memory import LearnerMemory as LearnerMemory
    from .shared.memory import Message as Message
    from .shared.memory import Note as Note
    from .shared.memory import SessionMemory as SessionMemory

# Names load on first use, so that importing the package costs almost nothing.
_HOMES = {
    "AsyncLearnerMemory": ".shared.memory",
    "AsyncSessionMemory": ".shared.memory",
    "Course": ".courses.course",
    "LearnerMemory": ".shared.memory",
    "Lesson": ".learning.lesson",
    "Message": ".shared.memory",
    "Model": ".llm.choice",
    "Note": ".shared.memory",
    "SessionMemory": ".shared.memory",
    "StudyMateError": ".errors",
    "Tutor": ".agents.tutor",
    "atool_selector": ".agents.tool_selector",
    "check_answer": ".marking.marks",
    "connect": ".db.connect",
    "decide_next_lesson": ".agents.course_generation.branching",
    "generate_course": ".agents.course_generation.generating",
    "load_course": ".agents.courses",
    "preview_course": ".agents.courses",
    "record_answer": ".agents.course_generation.branching",
    "save_course": ".agents.courses",
    "tool_selector": ".agents.tool_selector",
}
__all__ = list(_HOMES)

with _suppress(ModuleNotFoundError):
    _import_module("._checkout", __name__)

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(_import_module(_HOMES[name], __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
