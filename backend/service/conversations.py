"""The ContextManager operations, as plain functions that return plain dicts."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from typing_extensions import TypedDict

from ..checks import MAX_METADATA_BYTES, check_id, invalid
from ..db.connect import configured_target, shared_store
from ..db.store import Call, Store, run
from ..errors import StudyMateError
from ..storage.conversations import Conversation, Page, Row, draft_turn, iso_time, list_conversations

Metadata = dict[str, Any] | str | None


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


class Refusal(StudyMateError, ValueError):
    """This interface's callers expect `ValueError`."""


def unauthorized() -> Refusal:
    return Refusal("Unauthorized", "CONSTRAINT_VIOLATION")


def _not_found() -> Refusal:
    return Refusal("Conversation not found", "NOT_FOUND")


def server_store() -> Store:
    return shared_store(configured_target(default_local=True))


class Operations:
    """`learner` confines every operation to that learner, with a learner's rights."""

    def __init__(self, learner: str | None = None) -> None:
        self._learner = learner

    def user(self, user_id: str | None) -> str:
        """Whom a call is about. A confined caller need not say, and may not name anyone else."""
        if self._learner and user_id not in (None, self._learner):
            raise unauthorized()
        return self._learner or check_id(user_id, "user_id")

    def create_conversation(self, user_id: str | None, title: str | None) -> ConversationInfo:
        return _info(run(server_store(), Conversation(uuid4(), self.user(user_id)).create(title)))

    def get_conversation(self, conversation_id: str) -> ConversationInfo:
        if row := run(server_store(), self._conversation(conversation_id).describe()):
            return _info(row)
        raise _not_found()

    def list_conversations(self, user_id: str | None, limit: int) -> list[ConversationInfo]:
        return [_info(row) for row in run(server_store(), list_conversations(self.user(user_id), limit))]

    def record_interaction(
        self, conversation_id: str, user_message: str, assistant_response: str, metadata: Metadata, key: str | None
    ) -> Interaction:
        conversation = self._conversation(conversation_id)
        turn = draft_turn(user_message, assistant_response, _decoded(metadata))
        # No tool makes a course conversation, and deciding reads nothing else.
        create = self._learner is None and conversation.id.startswith("course_")
        append = conversation.append(turn, key, create=create, as_learner=self._learner is not None)
        question, answer = run(server_store(), append)
        return {
            "conversation_id": conversation.id,
            "user_message_id": question["id"],
            "assistant_message_id": answer["id"],
            "created_at": iso_time(answer["created_at"]),
        }

    def fetch_chat_history(self, conversation_id: str, limit: int) -> ChatHistory:
        conversation = self._conversation(conversation_id)
        return _history(conversation.id, _messages(conversation.page(limit), _not_found()))

    def fetch_chat_history_secure(self, conversation_id: str, user_id: str | None, limit: int) -> ChatHistory:
        conversation = Conversation(conversation_id, self.user(user_id), field="conversation_id")
        return _history(conversation.id, _messages(conversation.page(limit), unauthorized()))

    def search_messages(self, conversation_id: str, query: str, limit: int) -> list[ChatMessage]:
        return _messages(self._conversation(conversation_id).search(query, limit), _not_found())

    def _conversation(self, conversation_id: str) -> Conversation:
        return Conversation(conversation_id, self._learner, field="conversation_id")


def _decoded(metadata: Metadata) -> Mapping[str, Any] | None:
    if not isinstance(metadata, str):
        return metadata
    if len(metadata) > 8 * MAX_METADATA_BYTES:
        raise invalid("metadata", "is larger than the limit of 64 KiB")
    try:
        decoded: Mapping[str, Any] | None = json.loads(metadata or "null")
    except (ValueError, RecursionError):
        raise invalid("metadata", "must be a dict, or a string that holds a JSON object") from None
    return decoded


def _info(row: Row) -> ConversationInfo:
    return {
        "id": row["id"],
        "user_id": row["user_id"],
        "title": row["title"],
        "created_at": iso_time(row["created_at"]),
        "updated_at": iso_time(row["updated_at"]),
    }


def _messages(call: Call[Page], if_unknown: Refusal) -> list[ChatMessage]:
    page = run(server_store(), call)
    if not page.found:
        raise if_unknown
    return [
        {
            "id": row["id"],
            "role": row["role"],
            "content": row["content"],
            "metadata": json.dumps(row["metadata"], ensure_ascii=False) if row["metadata"] else None,
            "created_at": iso_time(row["created_at"]),
        }
        for row in page.rows
    ]


def _history(conversation_id: str, messages: list[ChatMessage]) -> ChatHistory:
    return {"conversation_id": conversation_id, "messages": messages, "message_count": len(messages)}


@contextmanager
def _as_value_errors() -> Iterator[Operations]:
    try:
        yield Operations()
    except StudyMateError as error:
        if error.code == "DATABASE_ERROR":
            raise
        raise Refusal(str(error), error.code, error.details) from None


class ContextService:
    """The MCP server's conversation tools, to call directly. Refusals are `ValueError`s."""

    @staticmethod
    def create_conversation(user_id: str, title: str | None = None) -> ConversationInfo:
        with _as_value_errors() as trusted:
            return trusted.create_conversation(user_id, title)

    @staticmethod
    def get_conversation(conversation_id: str) -> ConversationInfo:
        with _as_value_errors() as trusted:
            return trusted.get_conversation(conversation_id)

    @staticmethod
    def list_conversations(user_id: str, limit: int = 20) -> list[ConversationInfo]:
        with _as_value_errors() as trusted:
            return trusted.list_conversations(user_id, limit)

    @staticmethod
    def record_interaction(
        conversation_id: str,
        user_message: str,
        assistant_response: str,
        metadata: Metadata = None,
        *,
        key: str | None = None,
    ) -> Interaction:
        with _as_value_errors() as trusted:
            return trusted.record_interaction(conversation_id, user_message, assistant_response, metadata, key)

    @staticmethod
    def fetch_chat_history(conversation_id: str, limit: int = 10) -> ChatHistory:
        with _as_value_errors() as trusted:
            return trusted.fetch_chat_history(conversation_id, limit)

    @staticmethod
    def fetch_chat_history_secure(conversation_id: str, user_id: str, limit: int = 10) -> ChatHistory:
        with _as_value_errors() as trusted:
            return trusted.fetch_chat_history_secure(conversation_id, user_id, limit)

    @staticmethod
    def search_messages(conversation_id: str, query: str, limit: int = 50) -> list[ChatMessage]:
        with _as_value_errors() as trusted:
            return trusted.search_messages(conversation_id, query, limit)
