"""An app with a `backend` of its own, and programs that must work inside it."""

OWN_FILES = ("api.py", "config.py", "db/__init__.py", "agents/mine.py", "reports/mine.py")
USES_STUDYMATE = """
from studymate import SessionMemory, tool_selector
from studymate.agents.tutor import Tutor
from studymate.integrations.context_service import ContextService
from studymate.reports import report
assert tool_selector("hint")["action"] == "teach_concept"
"""
USES_ITS_OWN = """
import backend.agents.mine, backend.api, backend.db
from backend import config
from backend.reports import mine
assert {each.OWNER for each in (backend.agents.mine, backend.api, backend.db, config, mine)} == {"app"}
"""
PROGRAMS = (USES_STUDYMATE + USES_ITS_OWN, USES_ITS_OWN + USES_STUDYMATE)
TYPED = """
import backend.api
from studymate import SessionMemory
from studymate.integrations.openai_agents import StudyMateSession

reveal_type(SessionMemory(None, backend.api.OWNER).clear())
reveal_type(StudyMateSession("s").session_id)
"""


def make_app(folder, *, with_init=True):
    """Some of its modules have the names of ours."""
    for name in (*OWN_FILES, *["__init__.py"] * with_init):
        file = folder / "backend" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text('OWNER = "app"\n')
    return folder
