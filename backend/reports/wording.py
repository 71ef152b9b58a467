"""How a report's terms are put to a teacher, on a page or in the terminal."""

CONCERN_KINDS = {
    "self_harm": "May hurt themselves",
    "harm_by_others": "May be in danger from someone",
    "harm_to_others": "May hurt someone",
}
TROUBLES = {
    "stuck": "Stuck",
    "pleading": "Asking for help again and again",
    "hints": "Leaning on hints",
    "struggling": "Likely to struggle",
}
