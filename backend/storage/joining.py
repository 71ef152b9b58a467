"""Making one person of two. Stored words are bound to their owner, so the rows are taken out, changed and put back."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass

from ..courses.uncharted import NO_COURSE
from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ._private_fields import Row
from .keys import change_key
from .people import alias_row, load_identities, load_names
from .personal_data import Tables, converted

_MOST_ATTEMPTS = 5
# Every other table that a learner owns is left behind. So a card or a sign-in for the old id ends with it.
_RESULTS = (
    "studymate_enrolments", "studymate_answers", "studymate_marks", "studymate_class_members", "studymate_listings",
    "studymate_aliases", "studymate_imports",
)  # fmt: skip
_WORK = (
    "chat_sessions", "chat_history", "studymate_receipts", "studymate_decisions", "studymate_readings",
    "studymate_materials", "studymate_turns", "studymate_notes", "studymate_reflections", "studymate_concerns",
    "studymate_grounds", "studymate_own_courses", "studymate_usage",
)  # fmt: skip
_RIGHTS = ("studymate_teachers", "studymate_class_teachers", "studymate_authors")


@dataclass(frozen=True, kw_only=True)
class Join:
    # The id that goes, and the one that stays.
    source: str
    target: str
    # It rests on no teacher's word. Only then are rights carried over, and a course's knowledge of who this is.
    is_trusted: bool
    teacher: str | None = None
    # Take only the imported results of this course. The source keeps everything else.
    only_results_in: str | None = None


@dataclass(frozen=True)
class _Held:
    tables: Tables
    stamp: str


async def join(store: Store, plan: Join) -> None:
    """Give the target everything of the source's, in one transaction."""
    for _ in range(_MOST_ATTEMPTS):
        source, target = await _held(store, plan.source), await _held(store, plan.target)
        if not any(source.tables.values()):
            return
        people = await load_identities(store, [plan.source, plan.target])
        if plan.only_results_in in people[plan.source].worked_in:
            raise StudyMateError("That learner has worked in this course, so their results cannot be taken alone")
        called = await _called(store, plan, source.tables)
        tables = _joined(plan, source.tables, target.tables, called, people[plan.target].taken_part_in)
        arguments = {
            "from": plan.source,
            "into": plan.target,
            "stamps": [source.stamp, target.stamp],
            "tables": converted(tables, "encode"),
            "key": change_key(),
            "course_id": plan.only_results_in,
        }
        if await arun(store, Call("join", arguments, lambda reply: reply["is_done"], writes=True, bulk=True)):
            return
    raise StudyMateError("This learner's record kept changing under the call. Try again.", "DATABASE_ERROR")


async def _held(store: Store, user_id: str) -> _Held:
    def decode(reply: Row) -> _Held:
        return _Held(converted(reply["tables"], "decode"), reply["stamp"])

    return await arun(store, Call("stamped_export", {"user_id": user_id}, decode, bulk=True))


async def _called(store: Store, plan: Join, source: Tables) -> dict[str, str | None]:
    """By each course that the join touches, what it calls the source. It is shown no more than that of the target."""
    rows = source["studymate_enrolments"] + source["studymate_listings"] + source["studymate_concerns"]
    courses = {row["course_id"] for row in _rows_to_move(plan, rows)} - {NO_COURSE.id}
    return {each: (await load_names(store, each, [plan.source])).get(plan.source) for each in sorted(courses)}


def _joined(
    plan: Join, source: Tables, target: Tables, called: dict[str, str | None], taken_part_in: list[str]
) -> Tables:
    """Return the source's rows as they are to be the target's."""
    names = list(_RESULTS)
    if plan.only_results_in is None:
        names += _WORK + _RIGHTS if plan.is_trusted else _WORK
    moved = {name: _rows_to_move(plan, source[name]) for name in names}
    for course_id in [NO_COURSE.id, *called]:
        _renumber(_in_course(moved, course_id), _in_course(target, course_id), moved)
    [person] = source["studymate_people"] or [{"name": None, "named_in": None, "is_generated": False}]
    listings = {row["course_id"]: row for row in target["studymate_listings"]}
    for course_id, name in called.items():
        listings[course_id] = _listing(plan, course_id, name, moved, target, course_id in taken_part_in)
    moved["studymate_listings"] = list(listings.values())
    moved["studymate_aliases"] = _aliases(plan, moved, [] if person["is_generated"] else list(called))
    if plan.only_results_in is None:
        moved["studymate_people"] = [_person(plan, person, target)]
        _rename_course_conversation(plan, moved, target)
    return moved


def _rows_to_move(plan: Join, rows: list[Row]) -> list[Row]:
    wanted = [row for row in rows if plan.only_results_in in (None, row.get("course_id"))]
    return [row | {"user_id": plan.target} if "user_id" in row else dict(row) for row in wanted]


def _in_course(tables: Tables, course_id: str) -> Callable[[str], list[Row]]:
    def rows(name: str) -> list[Row]:
        return [row for row in tables.get(f"studymate_{name}", []) if row["course_id"] == course_id]

    return rows


def _last(rows: list[Row]) -> int:
    return max((row["number"] for row in rows), default=0)


def _renumber(theirs: Callable[[str], list[Row]], own: Callable[[str], list[Row]], moved: Tables) -> None:
    """Number one course's rows after the target's own. A result that was imported under both ids is kept once."""
    imported = {row["key"]: row["number"] for row in own("answers") if row["graded_by"] == "import"}
    keys = {row["key"] for row in own("answers")}
    numbers: dict[int, int] = {}
    # For each of the source's answers, the target's last once it is added.
    reached = {0: _last(own("answers"))}
    last = reached[0]
    for row in sorted(theirs("answers"), key=lambda row: row["number"]):
        old = row["number"]
        if row["graded_by"] == "import" and row["key"] in imported:
            numbers[old] = row["number"] = imported[row["key"]]  # The store passes over a number that it has.
        else:
            last += 1
            numbers[old] = row["number"] = last
            if row["key"] in keys:
                row["key"] = None
        reached[old] = last
    for row in theirs("grounds"):
        row["number"] = numbers[row["number"]]
    last_mark, last_decision = _last(own("marks")), _last(own("decisions"))
    for row in theirs("marks"):
        row["number"] += last_mark
        row["answer"] = numbers.get(row["answer"])
        row["after_answer"] = reached.get(row["after_answer"], last)
    for row in theirs("decisions"):
        row["number"] += last_decision
        row["last_answer"] = reached.get(row["last_answer"], last)
    # The tutor keeps one conversation in a course. The other stays theirs, but nothing in it waits for a reply.
    if any(row["session_id"] for row in own("enrolments")):
        left = {row["message_id"] for row in theirs("turns")}
        if left:
            moved["studymate_turns"] = [row for row in moved["studymate_turns"] if row["message_id"] not in left]


def _listing(plan: Join, course_id: str, name: str | None, moved: Tables, target: Tables, has_taken_part: bool) -> Row:
    """A teacher can work as a pupil with that pupil's card, so such work must not open a stranger to them."""
    theirs, own = _in_course(moved, course_id), _in_course(target, course_id)
    blank = {"listed_as": None, "is_vouched": False, "carried_answers": None}
    [given] = theirs("listings") or [blank]
    [kept] = own("listings") or [blank]
    carried = kept["carried_answers"]
    is_on_a_teachers_word = not plan.is_trusted or given["carried_answers"] is not None
    brings_work = plan.only_results_in is None and bool(theirs("enrolments") or theirs("concerns"))
    if is_on_a_teachers_word and brings_work and not has_taken_part:
        carried = _last(theirs("answers") + own("answers"))
    return kept | {
        "user_id": plan.target,
        "course_id": course_id,
        "listed_as": kept["listed_as"] or name,
        "is_vouched": kept["is_vouched"] or (plan.is_trusted and given["is_vouched"]),
        "carried_answers": carried,
    }


def _aliases(plan: Join, moved: Tables, courses: list[str]) -> list[Row]:
    """The old id goes on naming them, in these courses."""
    aliases = [row for row in moved["studymate_aliases"] if row["kind"] != "invited"]
    if plan.teacher:
        aliases = [row | {"listed_by": plan.teacher} for row in aliases]
    for course_id in courses:
        where = {"id": str(uuid.uuid4()), "course_id": course_id, "listed_by": plan.teacher}
        aliases.append(alias_row(plan.target, "school_id", plan.source) | where)
    return aliases


def _person(plan: Join, source: Row, target: Tables) -> Row:
    [own] = target["studymate_people"] or [{"user_id": plan.target, "name": None}]
    if own["name"]:
        return own
    return own | {"name": source["name"], "named_in": source["named_in"]}


def _rename_course_conversation(plan: Join, moved: Tables, target: Tables) -> None:
    """The conversation `course_<id>` belongs to whomever its id names."""
    old, new = f"course_{plan.source}", f"course_{plan.target}"
    if any(row["id"] == new for row in target["chat_sessions"]):
        new = str(uuid.uuid4())
    for name, rows in moved.items():
        column = "id" if name == "chat_sessions" else "session_id"
        for row in rows:
            if row.get(column) == old:
                row[column] = new
