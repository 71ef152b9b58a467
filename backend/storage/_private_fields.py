"""Where in each table a learner's words may be. Records, export, import and `db encrypt` all go by this one list.

A test fails for any text column that is neither listed here nor declared visible. Have a new feature say the marker
word in tests/support/every_word.py, and a test will look for it in a `pg_dump`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from ._message_text import (
    ALIAS_DIGEST,
    BLOCK,
    CONTENT,
    COPY,
    ITEM,
    NOTE,
    NOTE_DIGEST,
    PERSONAL,
    QUESTION_ID,
    RECEIPT,
    RECORD,
    TITLE,
    WORDING,
    Codec,
)

Row: TypeAlias = dict[str, Any]
# The method of `Codec` to apply.
Direction: TypeAlias = Literal["encode", "decode", "shown", "renewed"]
_RECORD_KEY = ("user_id", "course_id")


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    # The columns of a unique index, to walk the table by.
    key: tuple[str, ...]
    # The column that its values are bound to: the conversation, the learner or the row itself.
    owner: str = "user_id"
    # By path, from the column into its JSON: `*` is each member of a list, and `@` each name in an object.
    fields: dict[str, Codec]
    # Rows that fail this hold nothing private.
    applies: Callable[[Row], bool] = bool

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(path[0] for path, _ in self._paths))

    @cached_property
    def _paths(self) -> list[tuple[list[str], Codec]]:
        return [(path.split("."), codec) for path, codec in self.fields.items()]

    def convert(self, direction: Direction, row: Row, owner: str | None = None) -> Row:
        """`row` may have only some of the columns. It is not changed, and any part of an unusual shape is kept."""
        if row and self.applies(row):
            owner = str(row.get(self.owner)) if owner is None else owner
            for path, codec in self._paths:
                if row.get(path[0]) is not None:
                    row = _converted(row, path, getattr(codec, direction), owner)
        return row


def _converted(value: Any, path: list[str], convert: Callable[[str, str], str], owner: str) -> Any:
    if not path:
        return convert(value, owner) if isinstance(value, str) else value
    step, *rest = path
    if isinstance(value, dict) and step == "@":
        return {convert(name, owner): member for name, member in value.items()}
    if isinstance(value, dict) and value.get(step) is not None:
        return value | {step: _converted(value[step], rest, convert, owner)}
    if isinstance(value, list) and step == "*":
        return [_converted(member, rest, convert, owner) for member in value]
    if isinstance(value, list) and step == "0" and value:
        return [_converted(value[0], rest, convert, owner), *value[1:]]
    return value


SESSIONS = Table(name="chat_sessions", key=("id",), owner="id", fields={"title": TITLE})
HISTORY = Table(name="chat_history", key=("id",), owner="session_id", fields={"content": CONTENT, "item": ITEM})
RECEIPTS = Table(
    name="studymate_receipts",
    key=("session_id", "key"),
    owner="session_id",
    fields={"digest": RECEIPT},
    applies=lambda row: isinstance(row.get("result"), list),  # Only an append's digest is of text.
)
ENROLMENTS = Table(
    name="studymate_enrolments",
    key=_RECORD_KEY,
    fields={"place.worked_mistake": RECORD, "place.unseen": RECORD, "place.shown": RECORD},
)
PROGRESS = Table(
    name="studymate_progress",
    key=(*_RECORD_KEY, "topic"),
    fields={"state.misconceptions.*.0": WORDING, "state.right_items.*": QUESTION_ID, "state.questions.@": QUESTION_ID},
)
ANSWERS = Table(
    name="studymate_answers",
    key=(*_RECORD_KEY, "number"),
    fields={"misconception": WORDING, "item": QUESTION_ID, "replaced.*.item": QUESTION_ID},
)
GROUNDS = Table(name="studymate_grounds", key=(*_RECORD_KEY, "number"), fields={"model": RECORD, "reasoning": RECORD})
MARKS = Table(name="studymate_marks", key=(*_RECORD_KEY, "number"), fields={"misconception": WORDING, "why": RECORD})
DECISIONS = Table(
    name="studymate_decisions",
    key=(*_RECORD_KEY, "topic", "number"),
    fields={"content": RECORD, "fingerprint": RECORD},
)
MATERIALS = Table(
    name="studymate_materials",
    key=(*_RECORD_KEY, "topic"),
    fields={
        "material.explanation": RECORD,
        "material.simpler": RECORD,
        "material.explained_again.*": RECORD,
        "material.title": RECORD,
        "material.aim": RECORD,
        **{f"material.problems.*.{name}": RECORD for name in ("prompt", "reference", "hint", "number")},
        "material.problems.*.choices.*": RECORD,
        "material.problems.*.answers.*": RECORD,
    },
)
OWN_COURSES = Table(name="studymate_own_courses", key=_RECORD_KEY, fields={"outline": RECORD, "content": RECORD})
TURNS = Table(
    name="studymate_turns",
    key=("message_id",),
    fields={
        "result.reply": RECORD,
        "result.lesson.content": RECORD,
        "result.lesson.misconceptions.*": WORDING,
        "result.lesson.marks.*.feedback": RECORD,
        "result.lesson.problem.prompt": RECORD,
        "result.lesson.problem.choices.*": RECORD,
        "result.problem.prompt": RECORD,
        "result.problem.choices.*": RECORD,
    },
)
CONCERNS = Table(
    name="studymate_concerns",
    key=("id",),
    owner="id",
    fields={"words": COPY, "why": RECORD, "later_notes.*.why": RECORD},
)
NOTES = Table(name="studymate_notes", key=("id",), fields={"text": NOTE, "digest": NOTE_DIGEST})
BLOCKS = Table(name="studymate_blocks", key=("id",), fields={"words": BLOCK, "vectors": BLOCK})
PEOPLE = Table(name="studymate_people", key=("user_id",), fields={"name": PERSONAL})
ALIASES = Table(name="studymate_aliases", key=("id",), fields={"value": PERSONAL, "digest": ALIAS_DIGEST})
LISTINGS = Table(name="studymate_listings", key=_RECORD_KEY, fields={"listed_as": PERSONAL})

# Titles come before messages: prune finds a conversation that `db encrypt` has reached by its title.
TABLES = (
    SESSIONS, HISTORY, RECEIPTS, ENROLMENTS, PROGRESS, ANSWERS, GROUNDS, MARKS, DECISIONS,
    MATERIALS, OWN_COURSES, TURNS, CONCERNS, NOTES, BLOCKS, PEOPLE, ALIASES, LISTINGS,
)  # fmt: skip
