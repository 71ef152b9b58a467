"""Conversations with integer ids, for agents built on SQLModel. Database errors propagate."""

import re
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..checks import check_id, invalid
from ..db.connect import as_store, configured_target, shared_store
from ..db.store import Store, arun
from ..storage.conversations import Conversation
from ..storage.messages import MessageRow, draft
from ..storage.numbered_messages import Message

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncSession

__all__ = ["Message", "fetch_conversation_history", "store_message"]

_T = TypeVar("_T")


def _session_may_come_first(function: Callable[..., Awaitable[_T]]) -> Callable[..., Awaitable[_T]]:
    @wraps(function)
    async def call(*arguments: Any, **named: Any) -> _T:
        from sqlalchemy.ext.asyncio import AsyncSession

        if arguments and isinstance(arguments[0], AsyncSession):
            return await function(*arguments[1:], session=arguments[0], **named)
        return await function(*arguments, **named)

    return call


@_session_may_come_first
async def store_message(
    conversation_id: int, user_id: str, role: str, content: str, *, session: "AsyncSession | None" = None
) -> Message:
    """Append a message, commit, and return the stored `Message`.

    Args:
        conversation_id: Conversation 42 is session "42". Its first message creates it.
        user_id: The learner whose conversation it is.
        role: `user`, `assistant` or `system`.
        content: The message's text.
        session: Your own session, which may also be passed first. By default the database from settings is used.

    Raises:
        StudyMateError: For bad input, another learner's conversation or a database fault.
    """
    number, owner = _integer(conversation_id), check_id(user_id, "user_id")
    [row] = await arun(_store(session), Conversation(number, owner).append([draft(role, content)]))
    return _message(row, number, owner)


@_session_may_come_first
async def fetch_conversation_history(conversation_id: int, *, session: "AsyncSession | None" = None) -> list[Message]:
    """The whole conversation, oldest first, whoever owns it; `[]` when it is unknown.

    The arguments are as for `store_message`. Raises `StudyMateError` for bad input or a database fault.
    """
    number = _integer(conversation_id)
    page = await arun(_store(session), Conversation(number).page(None))
    return [_message(row, number, page.owner) for row in page.rows]


def _store(session: "AsyncSession | None") -> Store:
    # An engine of our own would be tied to one event loop; the shared pool reaches the same SQL from any.
    return shared_store(configured_target(sql=True)) if session is None else as_store(session)


def _integer(conversation_id: object) -> int:
    if isinstance(conversation_id, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,18}", conversation_id):
        conversation_id = int(conversation_id)
    if type(conversation_id) is not int or abs(conversation_id) >= 2**63:
        raise invalid("conversation_id", "must be an integer that fits in 64 bits")
    return conversation_id


def _message(row: MessageRow, conversation_id: int, user_id: str | None) -> Message:
    return Message(
        id=cast("int", row.serial),  # Every message of a numbered conversation has one.
        conversation_id=conversation_id,
        user_id=user_id,
        role=row.role,
        content=row.content,
        created_at=row.created_at,
    )
