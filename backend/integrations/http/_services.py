"""The services, opened for whoever is calling. A route asks for one by annotating a parameter."""

from typing import Annotated

from fastapi import Depends

from ...service.classes import ClassService
from ...service.conversations import ConversationService
from ...service.courses import named_course
from ...service.memory import MemoryService
from ...service.oversight import TeacherService
from ...service.studying import LessonService
from ...service.teaching import TutorService
from ...service.uploads import UploadService
from ._dependencies import ThisCaller, ThisSite, ThisVisitor


async def _conversations(site: ThisSite, visitor: ThisVisitor) -> ConversationService:
    return ConversationService(visitor.learner, site.store)


async def _memory(site: ThisSite, visitor: ThisVisitor) -> MemoryService:
    return MemoryService(visitor.learner, site.store)


async def _tutor(site: ThisSite, visitor: ThisVisitor) -> TutorService:
    return TutorService(visitor.learner, site.store, site.courses, site.llm, site.on_concern)


async def _lesson(course: str, site: ThisSite, visitor: ThisVisitor) -> LessonService:
    return LessonService(visitor.learner, site.store, named_course(site.courses, course), site.llm, site.on_concern)


async def _reporting(site: ThisSite, caller: ThisCaller) -> TutorService:
    return TutorService(caller, site.store, site.courses)


async def _oversight(site: ThisSite, caller: ThisCaller) -> TeacherService:
    return TeacherService(caller, site.store, site.courses)


async def _classes(site: ThisSite, caller: ThisCaller) -> ClassService:
    return ClassService(caller, site.store, site.courses)


async def _uploads(site: ThisSite, caller: ThisCaller) -> UploadService:
    return UploadService(caller, site.store, site.courses)


# As a learner, whoever they are.
TheirConversations = Annotated[ConversationService, Depends(_conversations)]
TheirMemory = Annotated[MemoryService, Depends(_memory)]
TheirTutor = Annotated[TutorService, Depends(_tutor)]
TheirLesson = Annotated[LessonService, Depends(_lesson)]

# As a teacher.
TheirReports = Annotated[TutorService, Depends(_reporting)]
TheirOversight = Annotated[TeacherService, Depends(_oversight)]
TheirClasses = Annotated[ClassService, Depends(_classes)]
TheirUploads = Annotated[UploadService, Depends(_uploads)]
