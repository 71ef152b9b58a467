"""A course's name, who may take it, and its teachers. Only a teacher of the whole course may change them."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from .._rights import changes_need, whole_course_teacher
from .._services import TheirClasses
from ._fields import Body

router = APIRouter(prefix="/courses/{course}", tags=["courses"], route_class=changes_need(whole_course_teacher))


class CourseSettings(BaseModel):
    title: str
    is_open_to_all: bool = Field(description="Anyone who is signed in may take it, and not only its classes.")
    is_archived: bool = Field(description="No learner may take it.")
    is_draft: bool = Field(description="It has no class and is not open to all, so only its teachers may take it.")
    teachers: dict[str, str] = Field(description="Those of the whole course, by id, with their addresses where known.")


class SettingsChange(Body):
    title: str | None = None
    is_open_to_all: bool | None = None
    is_archived: bool | None = None


@router.get("/settings")
async def get_course_settings(course: str, classes: TheirClasses) -> CourseSettings:
    """For its teachers: its name, and who may take it."""
    overview = await classes.overview(course)
    return CourseSettings(
        title=overview.title,
        is_open_to_all=overview.admission.is_open_to_all,
        is_archived=overview.admission.is_archived,
        is_draft=overview.admission.is_draft,
        teachers={each: overview.teacher_labels[each] for each in overview.teachers},
    )


@router.patch("/settings")
async def change_course_settings(course: str, body: SettingsChange, classes: TheirClasses) -> CourseSettings:
    """Rename, open, close, archive or bring back a course. What is left out stays as it is."""
    await classes.change_settings(course, **body.model_dump())
    return await get_course_settings(course, classes)


@router.put("/teachers/{teacher}", status_code=204)
async def add_course_teacher(course: str, teacher: str, classes: TheirClasses) -> None:
    """Let a colleague teach the whole course. Name them by email address, or by id."""
    await classes.add_teacher(course, None, teacher)


@router.delete("/teachers/{teacher}", status_code=204)
async def remove_course_teacher(course: str, teacher: str, classes: TheirClasses) -> None:
    """Stop a colleague from teaching the whole course."""
    await classes.remove_teacher(course, None, teacher)
