"""Stored messages as chat messages, in pieces that are kept or dropped whole, and fitted to a budget."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ..storage.chat_messages import ChatMessage as ChatMessage
from ..storage.chat_messages import as_chat
from ..storage.messages import MessageRow
from ..storage.tokens import ATTACHMENT_TOKENS, message_tokens
from ._cutting import with_attachments, with_ends

# An attachment gives way before the texts beside it are cut shorter than this.
_FEWEST_CHARS_BESIDE_ATTACHMENTS = 100


@dataclass(frozen=True, kw_only=True)
class Piece:
    """One message, with the results of any tools that it calls."""

    row: MessageRow
    text: str
    # As they are sent, where that is more than the row's role and this text.
    whole: tuple[ChatMessage, ...] = ()

    @property
    def role(self) -> str:
        return str(self.messages()[0]["role"])

    @cached_property
    def tokens(self) -> int:
        return sum(map(message_tokens, self.messages()))

    def cut_to(self, tokens: int) -> Self | None:
        """Without the middle of its longest texts, and the attachments that cannot fit. None if nothing is left."""
        if self.tokens <= tokens:
            return self
        piece = self._with_attachments_within(tokens)
        if piece.tokens <= tokens:
            return piece
        sizes = range(1, 4 * tokens + 1)
        size = bisect_right(sizes, tokens, key=lambda size: piece._with_ends(size).tokens)
        return piece._with_ends(size) if size else None

    def messages(self) -> list[ChatMessage]:
        return list(self.whole) or [{"role": self.row.role, "content": self.text}]

    def _with_attachments_within(self, tokens: int) -> Self:
        shortest = self._with_ends(_FEWEST_CHARS_BESIDE_ATTACHMENTS)
        counts = range(1, tokens // ATTACHMENT_TOKENS + 1)
        most = bisect_right(counts, tokens, key=lambda count: shortest._with_attachments(count).tokens)
        return self._with_attachments(most)

    def _with_attachments(self, most: int) -> Self:
        return replace(self, whole=tuple(with_attachments(message, most) for message in self.messages()))

    def _with_ends(self, size: int) -> Self:
        return replace(self, whole=tuple(with_ends(message, size) for message in self.messages()))


def total_tokens(pieces: Sequence[Piece]) -> int:
    return sum(piece.tokens for piece in pieces)


def instructions_within(rows: Sequence[MessageRow], budget: int) -> list[Piece]:
    """The system messages, each text once: the first, cut if it must be, and the newest of the others that fit."""
    by_text: dict[str, Piece] = {}
    for row in rows:
        if row.role == "system" and (message := as_chat(row)):
            by_text.setdefault(row.content, Piece(row=row, text=row.content, whole=(message,)))
    pieces = list(by_text.values())
    first = pieces[0].cut_to(budget) if pieces else None
    if not first:
        return []
    return [first, *newest_within(pieces[1:], budget - first.tokens)]


def dialogue(rows: Sequence[MessageRow]) -> list[Piece]:
    """Without system messages, or a call or a result that lacks the other, which no provider would take."""
    exchanges: list[tuple[MessageRow, list[ChatMessage]]] = []
    # By call id: the message that made the call, and the results that it has so far.
    waiting: dict[str, list[ChatMessage]] = {}
    for row in rows:
        message = as_chat(row) if row.role in ("user", "assistant", "tool") else None
        if message is None:
            continue
        if message["role"] == "tool":
            if message["tool_call_id"] in waiting:
                waiting.pop(message["tool_call_id"]).append(message)
            continue
        exchange = [message]
        exchanges.append((row, exchange))
        for call in message.get("tool_calls") or ():
            waiting[call["id"]] = exchange
    pieces = (Piece(row=row, text=row.content, whole=_answered(*exchange)) for row, exchange in exchanges)
    return [piece for piece in pieces if piece.whole]


def essentials(pieces: Sequence[Piece]) -> list[Piece]:
    """The newest user message, and the newest piece if that is another."""
    for piece in reversed(pieces):
        if piece.role == "user":
            return [piece] if piece is pieces[-1] else [piece, pieces[-1]]
    return []


def latest_within(pieces: Sequence[Piece], budget: int) -> list[Piece]:
    """The newest that fit, starting with a user message. The essentials are cut short rather than dropped."""
    kept = newest_within(pieces, budget)
    for start, piece in enumerate(kept):
        if piece.role == "user":
            return kept[start:]
    needed = essentials(pieces)
    if not needed:
        return []
    asked = needed[0].cut_to(max(budget - total_tokens(needed[1:]), budget // 2))
    if not asked:
        return []
    if len(needed) == 1:
        return [asked]
    room = budget - asked.tokens
    since = newest_within(kept, room)
    if since:
        return [asked, *since]
    newest = pieces[-1].cut_to(room)
    return [asked, newest] if newest else [asked]


def newest_within(pieces: Sequence[Piece], budget: int) -> list[Piece]:
    for index in reversed(range(len(pieces))):
        budget -= pieces[index].tokens
        if budget < 0:
            return list(pieces[index + 1 :])
    return list(pieces)


def _answered(message: ChatMessage, *results: ChatMessage) -> tuple[ChatMessage, ...]:
    """Less the calls that have no result. Empty if the message had nothing else."""
    calls = message.get("tool_calls")
    if not calls:
        return (message,)
    if results:
        ids = {result["tool_call_id"] for result in results}
        return (message | {"tool_calls": [call for call in calls if call["id"] in ids]}, *results)
    said = {key: value for key, value in message.items() if key != "tool_calls"}
    return (said,) if said.get("content") else ()
