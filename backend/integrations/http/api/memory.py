"""A learner's long-term memory."""

from typing import Annotated

from fastapi import APIRouter, Query

from ....errors import StudyMateError
from ....storage.messages import Message
from ....storage.notes import Note, NoteKind
from .._dependencies import MAY_ASK_A_MODEL, ThisSite
from .._services import TheirMemory
from ._fields import MOST_TOKENS, Body, Key, Limit, Zone

router = APIRouter(tags=["memory"])


class NewNote(Body):
    text: str
    kind: NoteKind = "fact"
    key: Key = None


@router.get("/recall", dependencies=[MAY_ASK_A_MODEL])
async def recall(
    query: str,
    memory: TheirMemory,
    limit: Limit = 10,
    max_tokens: Annotated[int | None, Query(ge=1, le=MOST_TOKENS)] = None,
    zone: Zone = None,
) -> list[Message]:
    """The messages of all your conversations that bear on `query`, best first."""
    return await memory.recall(None, query, limit, max_tokens, zone)


@router.get("/notes")
async def list_notes(memory: TheirMemory) -> list[Note]:
    """What is remembered about you, oldest first."""
    return await memory.notes(None)


@router.post("/notes", status_code=201)
async def remember(body: NewNote, memory: TheirMemory) -> Note:
    """Write a note. The same text again gives the first note."""
    return await memory.remember(None, body.text, body.kind, body.key)


@router.delete("/notes/{note}", status_code=204)
async def forget(note: str, memory: TheirMemory) -> None:
    """Remove a note, so that reflecting cannot write it again."""
    if not await memory.forget(None, note):
        raise StudyMateError("You have no such note", "NOT_FOUND")


@router.post("/notes/reflect", dependencies=[MAY_ASK_A_MODEL])
async def reflect(memory: TheirMemory, site: ThisSite, zone: Zone = None) -> list[Note]:
    """Have the server's model read your new messages. Gives the notes that it added or replaced."""
    return await memory.reflect(None, site.llm, zone)
