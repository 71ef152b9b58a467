"""A course's classes. Only a teacher of the whole course may change one."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import Field

from ....school.classes import RosterChange, SchoolClass, lines_by_id
from ....school.matching import Match
from ....school.roster_file import as_tokens_spell_it, read_roster
from .._limits import MAX_MESSAGES_BYTES, MAX_UPLOAD_BODY_BYTES
from .._rights import changes_need, whole_course_teacher
from .._services import TheirClasses, TheirPeople
from ._fields import Body
from .uploads import as_uploaded

router = APIRouter(prefix="/courses/{course}/classes", tags=["classes"], route_class=changes_need(whole_course_teacher))

_REPLACE = "Whether those who are not listed leave the class."
_APPLY = "False only previews."


class Roster(Body):
    learners: dict[str, str | None] = Field(description="Display names by learner id.")
    replace: bool = Field(True, description=_REPLACE)
    apply: bool = Field(True, description=_APPLY)


class Pair(Body):
    stray: str = Field(description="The id that is really the pupil's.")
    pupil: str = Field(description="The id of someone in a class.")
    apply: bool = Field(False, description=_APPLY)


@router.post("/matches")
async def match_learner(course: str, body: Pair, people: TheirPeople) -> Match:
    """Join a stray id's records to a pupil's. It cannot be undone."""
    return await people.match(course, body.stray, body.pupil, apply=body.apply)


@router.get("")
async def list_classes(course: str, classes: TheirClasses) -> list[SchoolClass]:
    """Those that you teach, with their rosters."""
    return (await classes.overview(course)).classes


@router.put("/{class_name}", max_body_size=MAX_MESSAGES_BYTES)
async def set_roster(course: str, class_name: str, body: Roster, people: TheirPeople) -> RosterChange:
    """Put learners in a class, which is made if it is new. Each leaves any other, and keeps their progress."""
    learners = {as_tokens_spell_it(user_id): name for user_id, name in body.learners.items()}
    return await people.set_roster(course, class_name, lines_by_id(learners), replace=body.replace, apply=body.apply)


@router.post("/{class_name}/roster", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def upload_roster(
    course: str,
    class_name: str,
    file: UploadFile,
    people: TheirPeople,
    replace: Annotated[bool, Form(description=_REPLACE)] = True,
    apply: Annotated[bool, Form(description=_APPLY)] = False,
) -> RosterChange:
    """The same from a list of names, addresses or ids, as text, CSV or XLSX.

    Like every upload, it previews unless it is told to apply.
    """
    roster = await as_uploaded(file)
    lines = await asyncio.to_thread(read_roster, roster)
    return await people.set_roster(course, class_name, lines, replace=replace, apply=apply)


@router.delete("/{class_name}", status_code=204)
async def remove_class(course: str, class_name: str, classes: TheirClasses) -> None:
    """Remove its roster, and its teachers' rights. Its learners keep their progress."""
    await classes.remove(course, class_name)


@router.put("/{class_name}/teachers/{teacher}", status_code=204)
async def add_teacher(course: str, class_name: str, teacher: str, classes: TheirClasses) -> None:
    """Let a colleague teach the class. Name them by email address, or by id."""
    await classes.add_teacher(course, class_name, teacher)


@router.delete("/{class_name}/teachers/{teacher}", status_code=204)
async def remove_teacher(course: str, class_name: str, teacher: str, classes: TheirClasses) -> None:
    """Stop this user from teaching the class."""
    await classes.remove_teacher(course, class_name, teacher)
