"""The services, opened for whoever is calling. A route asks for one by annotating a parameter."""

from typing import Annotated

from fastapi import Depends

from ...service.access import CourseService
from ...service.cards import CardService
from ...service.classes import ClassService
from ...service.concerns import ConcernService
from ...service.conversations import ConversationService
from ...service.courses import named_course
from ...service.generating import GeneratingService
from ...service.memory import MemoryService
from ...service.oversight import TeacherService
from ...service.people import PeopleService
from ...service.screening import Screen
from ...service.studying import LessonService
from ...service.teaching import TutorService
from ...service.uploads import UploadService
from ._dependencies import ThisSite, ThisVisitor


async def _screen(site: ThisSite) -> Screen:
    return Screen(site.store, site.alerts, site.courses)


TheScreen = Annotated[Screen, Depends(_screen)]


async def _conversations(site: ThisSite, visitor: ThisVisitor, screen: TheScreen) -> ConversationService:
    return ConversationService(visitor.learner, site.store, screen)


async def _memory(site: ThisSite, visitor: ThisVisitor, screen: TheScreen) -> MemoryService:
    return MemoryService(visitor.learner, site.store, screen)


async def _tutor(site: ThisSite, visitor: ThisVisitor) -> TutorService:
    return TutorService(visitor.learner, site.store, site.courses, site.llm, site.alerts)


async def _lesson(course: str, site: ThisSite, visitor: ThisVisitor) -> LessonService:
    named = named_course(site.courses, course)
    return LessonService(visitor.learner, site.store, named, site.llm, Screen(site.store, site.alerts, [named]))


async def _concerns(site: ThisSite, visitor: ThisVisitor) -> ConcernService:
    return ConcernService(visitor.caller, site.store)


async def generating(site: ThisSite, visitor: ThisVisitor) -> GeneratingService:
    may_make_own = visitor.is_operator or site.learners_generate
    return GeneratingService(
        caller=visitor.caller, store=site.store, llm=site.llm, alerts=site.alerts, may_make_own=may_make_own
    )


def _as_teacher(service: type[CourseService]) -> object:
    async def open_service(site: ThisSite, visitor: ThisVisitor) -> CourseService:
        return service(visitor.caller, site.store, site.courses)

    return Depends(open_service)


# As a learner, whoever they are.
TheirConversations = Annotated[ConversationService, Depends(_conversations)]
TheirMemory = Annotated[MemoryService, Depends(_memory)]
TheirTutor = Annotated[TutorService, Depends(_tutor)]
TheirLesson = Annotated[LessonService, Depends(_lesson)]

# As either.
TheirGenerating = Annotated[GeneratingService, Depends(generating)]

# As a teacher.
TheirConcerns = Annotated[ConcernService, Depends(_concerns)]
TheirReports = Annotated[TutorService, _as_teacher(TutorService)]
TheirOversight = Annotated[TeacherService, _as_teacher(TeacherService)]
TheirClasses = Annotated[ClassService, _as_teacher(ClassService)]
TheirPeople = Annotated[PeopleService, _as_teacher(PeopleService)]
TheirCards = Annotated[CardService, _as_teacher(CardService)]
TheirUploads = Annotated[UploadService, _as_teacher(UploadService)]
