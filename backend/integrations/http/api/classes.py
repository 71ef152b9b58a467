"""A course's classes. Only a teacher of the whole course may change one."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import Field

from ....school.classes import RosterChange, SchoolClass
from ....school.roster_file import as_tokens_spell_it, read_roster
from .._limits import MAX_MESSAGES_BYTES, MAX_UPLOAD_BODY_BYTES
from .._rights import changes_need, whole_course_teacher
from .._services import TheirClasses
from ._fields import Body
from .uploads import as_uploaded

router = APIRouter(prefix="/courses/{course}/classes", tags=["classes"], route_class=changes_need(whole_course_teacher))

_REPLACE = "Whether those who are not listed leave the class."
_APPLY = "False only previews."


class Roster(Body):
    learners: dict[str, str | None] = Field(description="Display names by learner id.")
    replace: bool = Field(True, description=_REPLACE)
    apply: bool = Field(True, description=_APPLY)


@router.get("")
async def list_classes(course: str, classes: TheirClasses) -> list[SchoolClass]:
    """Those that you teach, with their rosters."""
    return (await classes.overview(course)).classes


@router.put("/{class_name}", max_body_size=MAX_MESSAGES_BYTES)
async def set_roster(course: str, class_name: str, body: Roster, classes: TheirClasses) -> RosterChange:
    """Put learners in a class, which is made if it is new. Each leaves any other, and keeps their progress."""
    learners = {as_tokens_spell_it(user_id): name for user_id, name in body.learners.items()}
    return await classes.set_roster(course, class_name, learners, replace=body.replace, apply=body.apply)


@router.post("/{class_name}/roster", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def upload_roster(
    course: str,
    class_name: str,
    file: UploadFile,
    classes: TheirClasses,
    replace: Annotated[bool, Form(description=_REPLACE)] = True,
    apply: Annotated[bool, Form(description=_APPLY)] = False,
) -> RosterChange:
    """The same from CSV or XLSX. Like every upload, it previews unless it is told to apply."""
    roster = await as_uploaded(file)
    names = await asyncio.to_thread(read_roster, roster)
    return await classes.set_roster(course, class_name, names, replace=replace, apply=apply)


@router.delete("/{class_name}", status_code=204)
async def remove_class(course: str, class_name: str, classes: TheirClasses) -> None:
    """Remove its roster, and its teachers' rights. Its learners keep their progress."""
    await classes.remove(course, class_name)


@router.put("/{class_name}/teachers/{teacher}", status_code=204)
async def add_teacher(course: str, class_name: str, teacher: str, classes: TheirClasses) -> None:
    """Let this user teach the class."""
    await classes.set_teacher(course, class_name, teacher)


@router.delete("/{class_name}/teachers/{teacher}", status_code=204)
async def remove_teacher(course: str, class_name: str, teacher: str, classes: TheirClasses) -> None:
    """Stop this user from teaching the class."""
    await classes.set_teacher(course, class_name, teacher, teaches=False)
