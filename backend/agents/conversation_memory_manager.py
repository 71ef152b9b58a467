"""The memory behind request and reply envelopes, for agents that pass dicts."""

from collections.abc import Mapping
from typing import Annotated, Any
from uuid import UUID, uuid4

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from ..checks import check_id, check_session_id, check_text, invalid
from ..db.connect import StoreLike, as_store
from ..db.store import Store, arun
from ..errors import ErrorCode, StudyMateError
from ..storage.conversations import Conversation
from ..storage.messages import MessageRow, draft
from ..times import exact_iso

__all__ = ["ConversationMemoryManager"]


def _some_text(value: object, field: ValidationInfo) -> str:
    if value is None or value == "":
        raise invalid(str(field.field_name), "is required")
    return check_text(value, str(field.field_name))


class _Request(BaseModel):
    # A misspelt `limit` must not quietly take its default.
    model_config = ConfigDict(extra="forbid", validate_default=True)

    operation: str
    conversation_id: Annotated[str, BeforeValidator(lambda value: check_session_id(value, "conversation_id"))] = ""
    user_id: Annotated[str, BeforeValidator(lambda value: check_id(value, "user_id"))] = ""

    @property
    def conversation(self) -> Conversation:
        return Conversation(self.conversation_id, self.user_id)

    async def perform(self, store: Store) -> dict[str, Any]:
        raise NotImplementedError


def _message(row: MessageRow) -> dict[str, Any]:
    return {
        "message_id": row.id,
        "role": row.role,
        "content": row.content,
        "created_at": exact_iso(row.created_at),
    }


class _StoreMessage(_Request):
    role: Annotated[str, BeforeValidator(_some_text)] = ""
    content: Annotated[str, BeforeValidator(_some_text)] = ""
    key: str | None = None

    async def perform(self, store: Store) -> dict[str, Any]:
        [row] = await arun(store, self.conversation.append([draft(self.role, self.content)], self.key))
        return {"conversation_id": self.conversation_id, "user_id": self.user_id, **_message(row)}


class _Retrieve(_Request):
    limit: Annotated[int, Field(ge=1, strict=True)] | None = 50
    before: UUID | None = None

    async def perform(self, store: Store) -> dict[str, Any]:
        before = str(self.before) if self.before else None
        page = await arun(store, self.conversation.page(self.limit or 50, before_id=before, with_total=True))
        messages = [_message(row) for row in page.rows]
        return {"conversation_id": self.conversation_id, "messages": messages, "total_count": page.total}


class _Clear(_Request):
    async def perform(self, store: Store) -> dict[str, Any]:
        return {"conversation_id": self.conversation_id, "deleted_count": await arun(store, self.conversation.clear())}


class _Create(_Request):
    title: str | None = None

    async def perform(self, store: Store) -> dict[str, Any]:
        row = await arun(store, self.conversation.create(self.title))
        return {"conversation_id": row.id, "user_id": row.user_id, "created_at": exact_iso(row.created_at)}


_OPERATIONS: dict[str, type[_Request]] = {
    "store": _StoreMessage,
    "retrieve": _Retrieve,
    "clear": _Clear,
    "create": _Create,
}


class _Error(BaseModel):
    code: ErrorCode
    message: str
    details: dict[str, Any]


class _Reply(BaseModel):
    success: bool
    data: dict[str, Any] | None = None
    error: _Error | None = None


def _validated(request: object) -> _Request:
    if not isinstance(request, Mapping):
        raise invalid("request", "must be a dict")
    operation = request.get("operation")
    if not isinstance(operation, str) or operation not in _OPERATIONS:
        raise invalid("operation", f"must be one of {', '.join(_OPERATIONS)}" if operation else "is required")
    fields = dict(request)
    if operation == "create" and "conversation_id" not in fields:
        fields["conversation_id"] = str(uuid4())
    try:
        return _OPERATIONS[operation].model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        field = str(first["loc"][0]) if first["loc"] else "request"
        unknown = first["type"] == "extra_forbidden"
        raise invalid(field, f"is not a field of {operation}" if unknown else f"is invalid: {first['msg']}") from None


class ConversationMemoryManager:
    """Stores, retrieves, clears and creates conversations, one request at a time. It holds no state."""

    def __init__(self, store: StoreLike = None) -> None:
        """`store` is a store, a supabase client or an `AsyncSession`; by default the one from settings."""
        self._store = store

    async def handle(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Carry out a request, which has `operation`, `conversation_id`, `user_id` and that operation's own fields.

        Returns `{"success", "data", "error"}`. Bad input and database faults are replies, not exceptions.
        """
        try:
            reply = _Reply(success=True, data=await _validated(request).perform(as_store(self._store)))
        except StudyMateError as error:
            reply = _Reply(success=False, error=_Error(code=error.code, message=str(error), details=error.details))
        return reply.model_dump()
