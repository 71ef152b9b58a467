"""How a report's terms are put to a teacher, on a page or in the terminal."""

from ..safety.recipients import CONCERN_KINDS as CONCERN_KINDS
from ..storage.admissions import Admission

TROUBLES = {
    "stuck": "Stuck",
    "pleading": "Asking for help again and again",
    "hints": "Leaning on hints",
    "struggling": "Likely to struggle",
}
OUTCOMES = {"right": "right", "partly": "partly right", "wrong": "wrong"}


def neither_right_nor_wrong(partly: int, gave_up: int) -> str:
    """What follows "2 of 5 right", so that the other three are not all taken to be wrong."""
    parts = {"partly right": partly, "given up": gave_up}
    return "".join(f", {count} {name}" for name, count in parts.items() if count)


def who_may_take(admission: Admission) -> str:
    if admission.is_archived:
        return "Archived"
    if admission.is_draft:
        return "Draft"
    return "Open to everyone" if admission.is_open_to_all else "For its classes"
