"""The services, opened for whoever is calling. A route asks for one by annotating a parameter."""

from typing import Annotated

from fastapi import Depends

from ...service.classes import Classes
from ...service.conversations import Conversations
from ...service.courses import named_course
from ...service.memory import Memory
from ...service.oversight import Oversight
from ...service.studying import Studying
from ...service.teaching import Teaching
from ...service.uploads import Uploads
from ._dependencies import ThisCaller, ThisSite, ThisVisitor


async def _conversations(site: ThisSite, visitor: ThisVisitor) -> Conversations:
    return Conversations(visitor.learner, site.store)


async def _memory(site: ThisSite, visitor: ThisVisitor) -> Memory:
    return Memory(visitor.learner, site.store)


async def _tutor(site: ThisSite, visitor: ThisVisitor) -> Teaching:
    return Teaching(visitor.learner, site.store, site.courses, site.llm, site.on_concern)


async def _lesson(course: str, site: ThisSite, visitor: ThisVisitor) -> Studying:
    return Studying(visitor.learner, site.store, named_course(site.courses, course), site.llm, site.on_concern)


async def _reporting(site: ThisSite, caller: ThisCaller) -> Teaching:
    return Teaching(caller, site.store, site.courses)


async def _oversight(site: ThisSite, caller: ThisCaller) -> Oversight:
    return Oversight(caller, site.store, site.courses)


async def _classes(site: ThisSite, caller: ThisCaller) -> Classes:
    return Classes(caller, site.store, site.courses)


async def _uploads(site: ThisSite, caller: ThisCaller) -> Uploads:
    return Uploads(caller, site.store, site.courses)


# As a learner, whoever they are.
TheirConversations = Annotated[Conversations, Depends(_conversations)]
TheirMemory = Annotated[Memory, Depends(_memory)]
TheirTutor = Annotated[Teaching, Depends(_tutor)]
TheirLesson = Annotated[Studying, Depends(_lesson)]

# As a teacher.
TheirReports = Annotated[Teaching, Depends(_reporting)]
TheirOversight = Annotated[Oversight, Depends(_oversight)]
TheirClasses = Annotated[Classes, Depends(_classes)]
TheirUploads = Annotated[Uploads, Depends(_uploads)]
