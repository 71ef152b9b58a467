"""A learner's own conversations. The service's calls block, so FastAPI runs these plain functions in threads."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ....storage.conversations import ConversationRow
from ....storage.messages import Message
from .._dependencies import MAY_ASK_A_MODEL, ThisSite
from .._limits import MAX_MESSAGES_BYTES
from .._rights import changes_need, conversation_owner
from .._services import TheirConversations, TheirMemory
from ._fields import MOST_ITEMS, Before, Body, Key, Limit, MaxTokens, Position, Zone

router = APIRouter(prefix="/conversations", tags=["conversations"], route_class=changes_need(conversation_owner))


class NewConversation(Body):
    title: str | None = None


class Renaming(Body):
    title: str | None


class NewMessages(Body):
    messages: list[dict[str, Any]] = Field(max_length=MOST_ITEMS, description="As OpenAI's chat API takes them.")
    key: Key = None


class MessageChange(Body):
    content: str | None = None
    metadata: dict[str, Any] | None = Field(None, description="Merged into what is there.")


class Truncation(Body):
    after: Position


class Truncated(BaseModel):
    removed: int


class Forking(Body):
    at: Position | None = Field(None, description="The last position to copy; by default all.")
    key: Key = None


@router.post("", status_code=201)
def create_conversation(body: NewConversation, conversations: TheirConversations) -> ConversationRow:
    """Start one. The server chooses its id."""
    return conversations.create(None, body.title)


@router.get("")
def list_conversations(
    conversations: TheirConversations,
    limit: Limit = 20,
    before: Annotated[str | None, Query(description="The id of the last one on the page before.")] = None,
) -> list[ConversationRow]:
    """Yours, latest activity first."""
    return conversations.of_user(None, limit, before)


@router.get("/{conversation}")
def get_conversation(conversation: str, conversations: TheirConversations) -> ConversationRow:
    """Someone else's looks the same as one that does not exist."""
    return conversations.describe(conversation)


@router.patch("/{conversation}")
def rename_conversation(conversation: str, body: Renaming, conversations: TheirConversations) -> ConversationRow:
    """Give it another title, or none."""
    return conversations.rename(conversation, body.title)


@router.delete("/{conversation}", status_code=204)
def delete_conversation(conversation: str, conversations: TheirConversations) -> None:
    """Delete it and its messages."""
    conversations.delete(conversation)


@router.get("/{conversation}/messages")
def list_messages(
    conversation: str, conversations: TheirConversations, limit: Limit = 50, before: Before = None
) -> list[Message]:
    """Its latest messages, oldest first."""
    return [row.as_message() for row in conversations.history(conversation, limit, before)]


@router.post("/{conversation}/messages", status_code=201, max_body_size=MAX_MESSAGES_BYTES)
def add_messages(conversation: str, body: NewMessages, conversations: TheirConversations) -> list[Message]:
    """Store all of these messages or none. A conversation that is graded takes only `user` messages."""
    return conversations.add(conversation, body.messages, body.key)


@router.patch("/{conversation}/messages/{message}", max_body_size=MAX_MESSAGES_BYTES)
def update_message(conversation: str, message: str, body: MessageChange, conversations: TheirConversations) -> Message:
    """Change a message's text or metadata."""
    return conversations.update_message(conversation, message, body.content, body.metadata)


@router.delete("/{conversation}/messages/{message}", status_code=204)
def delete_message(conversation: str, message: str, conversations: TheirConversations) -> None:
    """Deleting one that is gone already is no error."""
    conversations.delete_message(conversation, message)


@router.post("/{conversation}/truncate")
def truncate_conversation(conversation: str, body: Truncation, conversations: TheirConversations) -> Truncated:
    """Delete the messages after a position, as for "regenerate"."""
    return Truncated(removed=conversations.truncate(conversation, body.after))


@router.post("/{conversation}/fork", status_code=201)
def fork_conversation(conversation: str, body: Forking, conversations: TheirConversations) -> ConversationRow:
    """A new conversation, with a copy of this one up to a position."""
    return conversations.fork(conversation, body.at, body.key)


@router.get("/{conversation}/search")
def search_messages(
    conversation: str, query: str, conversations: TheirConversations, limit: Limit = 50
) -> list[Message]:
    """Its messages that hold this text, in any letter case."""
    return [row.as_message() for row in conversations.search(conversation, query, limit)]


@router.get("/{conversation}/context", dependencies=[MAY_ASK_A_MODEL])
async def get_context(
    conversation: str,
    conversations: TheirConversations,
    memory: TheirMemory,
    site: ThisSite,
    max_tokens: MaxTokens = 2000,
    query: str | None = None,
    zone: Zone = None,
) -> list[dict[str, Any]]:
    """Chat messages that are ready to send: your notes and what is recalled for `query`, then the latest."""
    await asyncio.to_thread(conversations.describe, conversation)  # The memory takes an unknown one for a new one.
    context = await memory.context(conversation, None, max_tokens, query, zone)
    memory.reflect_if_back(conversation, site.llm, zone)
    return context
