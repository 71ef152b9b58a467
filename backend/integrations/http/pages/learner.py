"""The learner's page. It works as a plain form; its script only makes the reply appear as it is written."""

import secrets
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field

from ....checks import without_blank_ends
from ....errors import StudyMateError
from ....service.caller import unauthorized
from ....service.studying import LINES_SHOWN, LessonState
from ....zones import zone_named
from .._dependencies import MAY_ASK_A_MODEL, ThisVisitor
from .._events import Event, event_stream, wants_events
from .._limits import MAX_MESSAGE_CHARS
from .._rendering import redirect, render, render_text, url
from .._services import TheirLesson
from . import _lesson_view

router = APIRouter()


class MessageForm(BaseModel):
    # Whose page it was. On a shared computer, someone else may have signed in since.
    learner: str
    key: str
    seen: int
    text: str = ""
    # What the button that was pressed says, or else the boxes that were ticked.
    said: list[str] = Field(default_factory=list)

    @property
    def words(self) -> str:
        return ", ".join(self.said) or without_blank_ends(self.text.replace("\r\n", "\n"))


def _browsers_zone(request: Request) -> str | None:
    """A pupil cannot mend what their browser says, so one that is unknown must not stop the lesson."""
    zone = request.cookies.get("studymate_zone", "")
    return zone if zone_named(zone) else None


@router.get("/learn/{course}", dependencies=[MAY_ASK_A_MODEL])
async def learner_page(request: Request, lesson: TheirLesson) -> Response:
    state = await lesson.state(zone=_browsers_zone(request))
    return _page(request, state, draft="", is_trial=await lesson.is_trial())


@router.post("/learn/{course}", dependencies=[MAY_ASK_A_MODEL])
async def learner_sends(
    request: Request, course: str, lesson: TheirLesson, visitor: ThisVisitor, sent: Annotated[MessageForm, Form()]
) -> Response:
    if sent.learner != visitor.user_id:
        raise unauthorized()
    if not sent.words:
        return _page(request, await lesson.state(), draft="", is_empty=True)
    if len(sent.words) > MAX_MESSAGE_CHARS:
        await lesson.screen_refused(sent.words)
        raise StudyMateError(f"A message may have {MAX_MESSAGE_CHARS:,} characters at most. Go back, and shorten it.")
    pieces = lesson.send(sent.words, key=sent.key, seen=sent.seen, zone=_browsers_zone(request))
    if wants_events(request):
        return await event_stream(_events(request, pieces))
    async for piece in pieces:
        if isinstance(piece, LessonState) and piece.was_overtaken:
            return _page(request, piece, draft=sent.text)
    return redirect(url(request, "learner_page", course=course))


@router.get("/learn/{course}/earlier")
async def earlier_lines(
    request: Request, course: str, lesson: TheirLesson, before: Annotated[int, Query(ge=1, lt=2**31)]
) -> Response:
    lines = (await lesson.transcript(before=before)).lines
    values = _lesson_view.wording(await lesson.course()) | {
        "lines": lines,
        "open_question": None,
        "has_earlier": len(lines) == LINES_SHOWN,
    }
    return render(request, "learner/earlier.html", values)


async def _events(request: Request, pieces: AsyncIterator[str | LessonState]) -> AsyncIterator[Event]:
    """Turn the reply into events that hold HTML, so that Markdown is drawn in one place."""
    reply = ""
    async for piece in pieces:
        if isinstance(piece, str):
            reply += piece
            yield Event("reply", render_text(request, "learner/reply.html", {"text": reply}))
        else:
            yield Event("lesson", render_text(request, "learner/changes.html", _values(piece)))


def _page(
    request: Request, state: LessonState, *, draft: str, is_trial: bool = False, is_empty: bool = False
) -> Response:
    values = _values(state) | {
        "draft": draft,
        "is_trial": is_trial,
        "is_empty": is_empty,
        "max_chars": MAX_MESSAGE_CHARS,
    }
    return render(request, "learner/page.html", values, image_origins=_lesson_view.image_origins(state.course))


def _values(state: LessonState) -> dict[str, Any]:
    return _lesson_view.values(state) | {"key": secrets.token_urlsafe(16)}
