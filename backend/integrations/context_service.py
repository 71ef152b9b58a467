"""The ContextManager's conversation tools as plain dicts: the form that MCP carries, and `ContextService`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from typing_extensions import TypedDict

from ..checks import MAX_METADATA_BYTES, check_session_id, invalid
from ..db.connect import configured_target, shared_store
from ..db.store import Store
from ..errors import StudyMateError
from ..service.caller import Caller
from ..service.conversations import ConversationService
from ..storage.conversations import ConversationRow
from ..storage.messages import MessageRow
from ..times import exact_iso

__all__ = ["ContextService"]

Metadata = dict[str, Any] | str | None
# JSON's escapes can make a string this many times longer than the value that it holds.
_MOST_ESCAPING = 8


class ConversationInfo(TypedDict):
    id: str
    user_id: str | None
    title: str | None
    created_at: str
    updated_at: str


class ChatMessage(TypedDict):
    id: str
    role: str
    content: str
    metadata: str | None
    created_at: str


class ChatHistory(TypedDict):
    conversation_id: str
    messages: list[ChatMessage]
    message_count: int


class Interaction(TypedDict):
    conversation_id: str
    user_message_id: str
    assistant_message_id: str
    created_at: str


def server_store() -> Store:
    return shared_store(configured_target(default_local=True))


def as_info(row: ConversationRow) -> ConversationInfo:
    return {
        "id": row.id,
        "user_id": row.user_id,
        "title": row.title,
        "created_at": exact_iso(row.created_at),
        "updated_at": exact_iso(row.updated_at),
    }


def as_chat_message(row: MessageRow) -> ChatMessage:
    return {
        "id": row.id,
        "role": row.role,
        "content": row.content,
        "metadata": json.dumps(row.raw_metadata, ensure_ascii=False) if row.raw_metadata else None,
        "created_at": exact_iso(row.created_at),
    }


def as_history(conversation_id: str, rows: list[MessageRow]) -> ChatHistory:
    messages = [as_chat_message(row) for row in rows]
    return {"conversation_id": check_session_id(conversation_id), "messages": messages, "message_count": len(messages)}


def as_interaction(turn: list[MessageRow]) -> Interaction:
    question, answer = turn
    return {
        "conversation_id": answer.session_id,
        "user_message_id": question.id,
        "assistant_message_id": answer.id,
        "created_at": exact_iso(answer.created_at),
    }


def decoded(metadata: Metadata) -> object:
    if not isinstance(metadata, str):
        return metadata
    if len(metadata) > _MOST_ESCAPING * MAX_METADATA_BYTES:
        raise invalid("metadata", "is larger than the limit of 64 KiB")
    try:
        return json.loads(metadata or "null")
    except (ValueError, RecursionError):
        raise invalid("metadata", "must be a dict, or a string that holds a JSON object") from None


class _Refusal(StudyMateError, ValueError):
    """`ContextService`'s callers expect `ValueError`."""


@contextmanager
def _trusted() -> Iterator[ConversationService]:
    try:
        yield ConversationService(Caller.trusted(), server_store())
    except StudyMateError as error:
        if error.code == "DATABASE_ERROR":
            raise
        raise _Refusal(str(error), error.code, error.details) from None


class ContextService:
    """The MCP server's conversation tools, to call directly as a trusted caller, on the store from settings.

    Each takes its tool's arguments and returns plain dicts. Each raises `StudyMateError`, which for a refusal (bad
    input, or a conversation that is unknown or someone else's) is a `ValueError` too.
    """

    @staticmethod
    def create_conversation(user_id: str, title: str | None = None) -> ConversationInfo:
        """Start an empty conversation that belongs to a user."""
        with _trusted() as conversations:
            return as_info(conversations.create(user_id, title))

    @staticmethod
    def get_conversation(conversation_id: str) -> ConversationInfo:
        """A conversation's owner, title and times."""
        with _trusted() as conversations:
            return as_info(conversations.describe(conversation_id))

    @staticmethod
    def list_conversations(user_id: str, limit: int = 20) -> list[ConversationInfo]:
        """A user's conversations, latest activity first."""
        with _trusted() as conversations:
            return [as_info(row) for row in conversations.of_user(user_id, limit)]

    @staticmethod
    def record_interaction(
        conversation_id: str,
        user_message: str,
        assistant_response: str,
        metadata: Metadata = None,
        *,
        key: str | None = None,
    ) -> Interaction:
        """Store a message and its reply, both or neither. Repeating a `key` stores nothing more."""
        with _trusted() as conversations:
            turn = conversations.add_turn(conversation_id, user_message, assistant_response, decoded(metadata), key)
            return as_interaction(turn)

    @staticmethod
    def fetch_chat_history(conversation_id: str, limit: int = 10) -> ChatHistory:
        """The newest messages, oldest first."""
        with _trusted() as conversations:
            return as_history(conversation_id, conversations.history(conversation_id, limit))

    @staticmethod
    def fetch_chat_history_secure(conversation_id: str, user_id: str, limit: int = 10) -> ChatHistory:
        """The newest messages, oldest first, if the conversation is that user's."""
        with _trusted() as conversations:
            return as_history(conversation_id, conversations.history_if_owned(conversation_id, user_id, limit))

    @staticmethod
    def search_messages(conversation_id: str, query: str, limit: int = 50) -> list[ChatMessage]:
        """The newest messages that contain the query, in any letter case, oldest first."""
        with _trusted() as conversations:
            return [as_chat_message(row) for row in conversations.search(conversation_id, query, limit)]
