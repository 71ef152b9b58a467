"""How the console puts things to a teacher. Templates have this module as `words`."""

from ....reports.attention import Reason
from ....reports.wording import CONCERN_KINDS as CONCERN_KINDS
from ....reports.wording import OUTCOMES as OUTCOMES
from ....reports.wording import TROUBLES
from ....reports.wording import neither_right_nor_wrong as neither_right_nor_wrong
from ....reports.wording import who_may_take as who_may_take

REASONS: dict[Reason, str] = {
    "concern": "Safety concerns",
    "review": "Kept for review",
    "stuck": TROUBLES["stuck"],
    "dispute": "Disputing a mark",
    "pleading": TROUBLES["pleading"],
    "hints": TROUBLES["hints"],
    "struggling": TROUBLES["struggling"],
    "quiet": "Gone quiet",
    "not_started": "Never started",
}
# After a count: of one, and of more.
COUNTED: dict[Reason, tuple[str, str]] = {
    "concern": ("safety concern", "safety concerns"),
    "review": ("kept for review", "kept for review"),
    "stuck": ("stuck", "stuck"),
    "dispute": ("disputed mark", "disputed marks"),
    "pleading": ("asking for help", "asking for help"),
    "hints": ("leaning on hints", "leaning on hints"),
    "struggling": ("likely to struggle", "likely to struggle"),
    "quiet": ("gone quiet", "gone quiet"),
    "not_started": ("never started", "never started"),
}
STATUSES = {"mastered": "✓ Mastered", "learning": "Learning", "stuck": "! Stuck", "read": "Read", "new": "Not started"}
DECISIONS = {"ADVANCE": "Move on", "REINFORCE": "Practise more", "SIMPLIFY": "Explain more simply"}
MARKED_BY = {"key": "the key", "model": "a model", "teacher": "a teacher", "import": "an upload", "app": "an app"}
CHANGES = {
    "right": "marked answer {answer} right",
    "partly": "marked answer {answer} partly right",
    "wrong": "marked answer {answer} wrong",
    "close": "closed a misconception",
    "mastered": "marked this topic mastered",
    "open": "moved them to this topic",
    "undo": "undid the latest move here or marking as mastered",
}
# By the `done` in a page's address.
DONE = {
    "right": "The answer now counts as right.",
    "partly": "The answer counts as partly right.",
    "undone": "That is undone. The topic stands as if it had not happened.",
    "wrong": "The answer counts as wrong.",
    "moved": "The tutor will take up that topic at their next message.",
    "mastered": "The topic is marked mastered, until their next wrong answer on it.",
    "resolved": "The concern is resolved. It stays on record, with what you wrote.",
    "forgotten": "The note is removed.",
    "erased": "Everything about that learner has been erased.",
    "key": "The key is saved, with any changes of mark that were listed.",
    "wording": "The question is saved. Check that its key is still right.",
    "import_undone": "The import is undone.",
    "ruled_right": "That answer now counts as right, from anyone. You can undo this on the question's page.",
    "ruled_wrong": "That answer now counts as wrong, from anyone. You can undo this on the question's page.",
    "ruled_none": "The ruling is undone, with the marks that it gave.",
    "roster": "The roster is saved.",
    "taken_out": "They are out of the class, and keep their progress. You can put them back from the Classes page.",
    "details": "Their details are saved.",
    "matched": "Their records are joined.",
    "teachers": "The teachers are saved. No email is sent, so tell a new colleague to sign in here.",
    "removed": "The class is removed. Its learners keep their progress.",
    "course": "The course is saved.",
    "settings": "The settings are saved.",
}


def without_codes(sentence: str) -> str:
    """The policy's sentences name its decisions as programs do."""
    for code, words in DECISIONS.items():
        sentence = sentence.replace(code, f"“{words.lower()}”")
    return sentence
