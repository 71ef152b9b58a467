"""A learner in a course: the tutor, and deciding."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from ....agents.tutor import TopicProgress, Turn
from ....kinds import ActionName
from ....learning.lesson import Lesson
from ....storage.transcripts import Line
from .._dependencies import MAY_ASK_A_MODEL, ThisSite, ThisVisitor
from .._events import Event, event_stream, wants_events
from .._limits import MAX_MESSAGES_BYTES
from .._services import TheirLesson, TheirTutor, TheScreen
from ._fields import MOST_ITEMS, Before, Body, Key, Limit, MaxTokens, Zone

router = APIRouter(tags=["tutor"])

_OR_A_STREAM: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}
}


class TurnRequest(Body):
    text: str = Field(description="The learner's message, exactly as typed.")
    key: Key = None
    zone: Zone = None


class DecisionRequest(Body):
    topic: str | None = Field(None, description="Its id or title. By default, the one that you are on.")


class Spoken(Body):
    role: str
    content: str


class ActionRequest(Body):
    text: str = Field(description="The learner's latest message.")
    history: list[Spoken] = Field(default_factory=list, max_length=MOST_ITEMS, description="Oldest first.")


class NextAction(BaseModel):
    action: ActionName
    reasoning: str
    source: str
    concern: str | None = None


@router.post("/courses/{course}/resume", dependencies=[MAY_ASK_A_MODEL])
async def resume(course: str, tutor: TheirTutor, zone: Zone = None) -> Turn:
    """Where you are in the course, and what to show. Asking twice changes nothing."""
    return await tutor.resume(course, None, zone)


@router.post(
    "/courses/{course}/turns",
    dependencies=[MAY_ASK_A_MODEL],
    response_model=Turn,
    responses=_OR_A_STREAM,
    max_body_size=MAX_MESSAGES_BYTES,
)
async def take_turn(request: Request, course: str, body: TurnRequest, tutor: TheirTutor) -> Turn | Response:
    """Send the tutor a message, and get its reply.

    With `Accept: text/event-stream` the reply comes as `text` events, each `{"text": piece}`, and then one `turn`.
    """
    if wants_events(request):
        return await event_stream(_events(await tutor.stream(course, None, body.text, body.key, body.zone)))
    return await tutor.submit(course, None, body.text, body.key, body.zone)


@router.get("/courses/{course}/messages")
async def list_lesson_messages(lesson: TheirLesson, limit: Limit = 50, before: Before = None) -> list[Line]:
    """Your latest messages with the tutor, oldest first."""
    return list((await lesson.transcript(limit, before)).lines)


@router.get("/courses/{course}/progress")
async def get_progress(course: str, tutor: TheirTutor) -> list[TopicProgress]:
    """Where you stand on each topic, in teaching order."""
    return await tutor.progress(course, None)


@router.get("/courses/{course}/context", dependencies=[MAY_ASK_A_MODEL])
async def get_lesson_context(
    course: str, tutor: TheirTutor, max_tokens: MaxTokens = 2000, zone: Zone = None
) -> list[Spoken]:
    """Chat messages for an agent that writes its own replies. The open problem's answer is withheld."""
    return [Spoken(**message) for message in await tutor.context(course, None, max_tokens, zone)]


@router.post("/courses/{course}/decide", dependencies=[MAY_ASK_A_MODEL])
async def decide_next_lesson(course: str, body: DecisionRequest, tutor: TheirTutor) -> Lesson:
    """ADVANCE, REINFORCE or SIMPLIFY, from your stored course conversation and graded answers."""
    return await tutor.decide(course, None, body.topic)


@router.post("/select-action", dependencies=[MAY_ASK_A_MODEL], max_body_size=MAX_MESSAGES_BYTES)
async def select_action(body: ActionRequest, site: ThisSite, visitor: ThisVisitor, screen: TheScreen) -> NextAction:
    """What a tutor should do with a message. Its words are not stored, unless they raise a concern."""
    history = [message.model_dump() for message in body.history]
    return NextAction.model_validate(await screen.select_action(visitor.user_id, body.text, history, site.llm))


async def _events(pieces: AsyncIterator[str | Turn]) -> AsyncIterator[Event]:
    async for piece in pieces:
        yield Event("text", {"text": piece}) if isinstance(piece, str) else Event("turn", piece)
