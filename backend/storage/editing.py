"""Changing a conversation after it is written: editing, deleting, renaming and forking."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from ..checks import check_count, check_id, check_metadata, check_optional_count, check_session_id
from ..db.steps import Steps, step
from ..db.store import Call
from ..errors import StudyMateError
from .chat_messages import as_shown, redraft
from .conversations import Conversation, decode_title, encode_title
from .keys import change_key
from .messages import Draft, Message, MessageRow, decode_row, encode_draft

_MOST_FORK_ATTEMPTS = 5
# A repeat of a fork is known by its `until`, which therefore must not depend on how long the conversation is by then.
_EVERY_POSITION = 2**53 - 1


@dataclass(frozen=True, kw_only=True)
class _Transcript:
    title: str | None
    rows: list[MessageRow]
    # By message id. A row's changes whenever the row does.
    versions: dict[str, str]


class Editor:
    """`as_learner` holds a trusted caller to a signed-in learner's limits."""

    def __init__(self, conversation: Conversation, *, as_learner: bool = False) -> None:
        self._id = conversation.id
        self._scope = conversation.scope
        self._as_learner = as_learner

    def update_message(self, message_id: object, content: object, metadata: object) -> Steps[Message]:
        wanted, merged = _as_uuid(message_id), check_metadata(metadata)
        if wanted is None:
            raise StudyMateError("Message not found in this conversation", "NOT_FOUND")
        reworded = None
        if content is not None:
            # Only the library can put new content into an item. If there is no such row, the write says why.
            transcript = yield from step(self._transcript(message_id=wanted))
            if transcript and transcript.rows:
                reworded = redraft(transcript.rows[0], content)
        arguments = self._change(
            message_id=wanted, message=reworded and encode_draft(reworded, self._id), metadata=merged
        )
        row = yield from step(Call("update_message", arguments, lambda row: decode_row(self._id, row), writes=True))
        return as_shown(row)

    def delete_message(self, message_id: object) -> Call[bool]:
        arguments = self._change(message_id=_as_uuid(message_id))
        return Call("delete_messages", arguments, lambda reply: bool(reply["deleted"]), writes=True)

    def truncate(self, after: object) -> Call[int]:
        arguments = self._change(after=check_count(after, "after"))
        return Call("delete_messages", arguments, lambda reply: int(reply["deleted"]), writes=True)

    def rename(self, title: object) -> Call[None]:
        return Call("rename", self._change(title=encode_title(title, self._id)), lambda _: None, writes=True)

    def delete(self) -> Call[bool]:
        return Call("delete_conversation", self._change(), lambda reply: bool(reply["deleted"]), writes=True)

    def fork(self, at: object, session_id: object = None) -> Steps[str]:
        """Returns the fork's id. The text is read and written back, since its stored form may be bound to its place."""
        until = check_optional_count(at, "at")
        fork_id = check_session_id(uuid4() if session_id is None else session_id)
        for _ in range(_MOST_FORK_ATTEMPTS):
            transcript = yield from step(self._transcript(until=until))
            if transcript is None:
                raise StudyMateError("Conversation not found", "NOT_FOUND")
            if (yield from step(self._copy(transcript, until, fork_id))):
                return fork_id
        raise StudyMateError("The conversation kept changing, so it was not forked. Try again.", "DATABASE_ERROR")

    def _copy(self, transcript: _Transcript, until: int | None, fork_id: str) -> Call[bool]:
        """False, with nothing stored, if a message has changed since it was read."""
        if until is None:
            until = _EVERY_POSITION
        copies = []
        for row in transcript.rows:
            text = encode_draft(Draft(role=row.role, content=row.content, item=row.item), fork_id)
            copies.append(text | {"id": row.id, "version": transcript.versions[row.id]})
        title = encode_title(transcript.title, fork_id)
        arguments = {**self._scope, "fork_id": fork_id, "until": until, "messages": copies, "title": title}
        return Call("fork", arguments, lambda reply: bool(reply["forked"]), writes=True)

    def _transcript(self, *, until: int | None = None, message_id: str | None = None) -> Call[_Transcript | None]:
        """None where the conversation is unknown, or is not the caller's."""

        def decode(reply: dict[str, Any]) -> _Transcript | None:
            if reply["messages"] is None:
                return None
            return _Transcript(
                title=decode_title(reply["title"], self._id),
                rows=[decode_row(self._id, row) for row in reply["messages"]],
                versions={row["id"]: row["version"] for row in reply["messages"]},
            )

        return Call("transcript", {**self._scope, "until": until, "message_id": message_id}, decode)

    def _change(self, **arguments: object) -> dict[str, Any]:
        return {**self._scope, "key": change_key(), "as_learner": self._as_learner, **arguments}


def _as_uuid(message_id: object) -> str | None:
    """None for text that no message could have as its id."""
    try:
        return str(UUID(check_id(message_id, "id")))
    except ValueError:
        return None
