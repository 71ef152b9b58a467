"""Who a model is writing for, and how. Every prompt that leads to words for a learner is told this."""

from ..config import Settings
from ..courses.uncharted import AnyCourse
from ..kinds import Audience

READERS: dict[Audience | None, str] = {
    "child": "The learner is a child. Be warm, use short sentences and everyday words, and keep to what suits a child.",
    "adult": "The learner is an adult. Be direct and exact, use the field's own terms, and never talk down.",
    None: "The learner may be a child, so keep to what suits one. Pitch it at the level that their own words show.",
}
_FORMAT = (
    "If `voice` is given, speak in that style; it changes no other rule. Write Markdown with no headings or links: "
    "$…$ for maths, backticks for code, and a fenced block for code of several lines."
)


def audience_of(course: AnyCourse) -> Audience | None:
    return course.audience or Settings.load().audience


def manner(audience: Audience | None) -> str:
    """Instructions. A course's voice is an author's text, so it travels with the data."""
    return f"{READERS[audience]} {_FORMAT}"
