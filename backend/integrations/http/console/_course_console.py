"""What every page about one course starts from."""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Query, Request, Response

from ....school.teachers import address_in, not_an_address
from ....service.classes import ClassService, CourseOverview
from ....service.oversight import TeacherService
from ....service.uploads import UploadService
from .._rendering import redirect, render, url
from .._services import TheirClasses, TheirOversight, TheirUploads
from . import _words

COURSE = "/teach/{course}"


@dataclass(frozen=True, kw_only=True)
class CourseConsole:
    """One teacher's request for a page of one course, with the services and links that the page needs."""

    request: Request
    course: CourseOverview
    # The class that the teacher has chosen. None is all that they teach.
    class_name: str | None
    oversight: TeacherService
    classes: ClassService
    uploads: UploadService

    def link(self, route: str, /, query: dict[str, object] | None = None, **ids: object) -> str:
        """Return the address of another page of this course, in the chosen class unless `query` names another."""
        asked = {"class": self.class_name, **(query or {})}
        kept = {name: value for name, value in asked.items() if value is not None}
        path = url(self.request, route, course=self.course.id, **ids)
        return f"{path}?{urlencode(kept)}".removesuffix("?")

    def page(self, template: str, /, **values: Any) -> Response:
        """Render a page. A `problem` among the values is shown at the top, and makes the status 400."""
        shared = {"course": self.course, "class_name": self.class_name, "link": self.link}
        return page(self.request, template, shared | values)

    async def change_teacher(self, class_name: str | None, written: str, *, remove: bool) -> None:
        """Add or remove a teacher of a class, or of the whole course.

        A single word might be some app's id, but in this form it is a name. So only a known teacher's id is taken.
        """
        if remove:
            return await self.classes.remove_teacher(self.course.id, class_name, written)
        if address_in(written) is None and written not in self.course.teacher_labels:
            raise not_an_address(written.strip())
        await self.classes.add_teacher(self.course.id, class_name, written)

    def done(self, change: str, route: str, /, **ids: object) -> Response:
        """Go to that page, which then says that the `change` was made."""
        return redirect(self.link(route, {"done": change}, **ids))


def page(request: Request, template: str, values: dict[str, Any]) -> Response:
    shared = {"words": _words, "problem": None, "done": _words.DONE.get(request.query_params.get("done", ""))}
    status = 400 if values.get("problem") else 200
    return render(request, f"console/{template}", shared | values, status=status)


def download(content: bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


async def _course_console(
    request: Request,
    oversight: TheirOversight,
    classes: TheirClasses,
    uploads: TheirUploads,
    course: str,
    chosen: Annotated[str | None, Query(alias="class")] = None,
) -> CourseConsole:
    return CourseConsole(
        request=request,
        course=await classes.overview(course),
        class_name=chosen or None,
        oversight=oversight,
        classes=classes,
        uploads=uploads,
    )


ThisConsole = Annotated[CourseConsole, Depends(_course_console)]
