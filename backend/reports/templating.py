"""The templates' environment, which the report and the web pages share."""

from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..languages.english import plural
from ..languages.markdown import plain
from ..maths.text import readable
from ..times import iso

REPORT_TEMPLATES = Path(__file__).parent / "templates"


def template_environment(*more_folders: Path) -> Environment:
    """Everything is escaped, and an unknown name is an error."""
    templates = Environment(
        loader=FileSystemLoader([*more_folders, REPORT_TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(readable=readable, plain=plain, day=_day, plural=plural, thousands="{:,}".format, iso=iso)
    return templates


def _day(time: str | datetime) -> str:
    day = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{day.day} {day:%b %Y}"
