"""Stored messages as chat messages, in pieces that are kept or dropped whole, and fitted to a budget."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self, TypeAlias

from ..storage.messages import MessageRow
from ..storage.tokens import estimate_tokens
from ..storage.tool_traffic import ToolCall, ToolResult, tool_traffic

# As OpenAI's chat API takes it.
ChatMessage: TypeAlias = dict[str, Any]
_GAP = " … "


@dataclass(frozen=True, kw_only=True)
class Piece:
    """One message, or one tool call with its result."""

    row: MessageRow
    # The message's, or the result's.
    text: str
    call: ToolCall | None = None

    @property
    def tokens(self) -> int:
        call_tokens = estimate_tokens(self.call.name + self.call.arguments) if self.call else 0
        return call_tokens + estimate_tokens(self.text)

    def cut_to(self, tokens: int) -> Self | None:
        """With both ends of its text, since a question tends to be at one of them. None if nothing would be left."""
        if self.tokens <= tokens:
            return self
        sizes = range(1, min(len(self.text), 4 * tokens) + 1)
        size = bisect_right(sizes, tokens, key=lambda size: self._with_ends(size).tokens)
        return self._with_ends(size) if size else None

    def messages(self) -> list[ChatMessage]:
        if not self.call:
            return [{"role": self.row.role, "content": self.text}]
        function = {"name": self.call.name, "arguments": self.call.arguments}
        call = {"id": self.call.call_id, "type": "function", "function": function}
        return [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": self.call.call_id, "content": self.text},
        ]

    def _with_ends(self, size: int) -> Self:
        tail = size // 2
        return replace(self, text=self.text[: size - tail] + _GAP + self.text[len(self.text) - tail :])


def total_tokens(pieces: Sequence[Piece]) -> int:
    return sum(piece.tokens for piece in pieces)


def instructions_within(rows: Sequence[MessageRow], budget: int) -> list[Piece]:
    """The system messages, each text once: the first, cut if it must be, and the newest of the others that fit."""
    by_text: dict[str, Piece] = {}
    for row in rows:
        if row.role == "system":
            by_text.setdefault(row.content, Piece(row=row, text=row.content))
    pieces = list(by_text.values())
    first = pieces[0].cut_to(budget) if pieces else None
    if not first:
        return []
    return [first, *newest_within(pieces[1:], budget - first.tokens)]


def dialogue(rows: Sequence[MessageRow]) -> list[Piece]:
    """Without system messages, or a call or a result that lacks the other, which no provider would take."""
    pieces: list[Piece] = []
    spoken = (row for row in rows if row.role in ("user", "assistant", "tool"))
    for is_tool, run in groupby(spoken, lambda row: row.role == "tool"):
        if is_tool:
            pieces += _tool_uses(run)
        else:
            pieces += [Piece(row=row, text=row.content) for row in run]
    return pieces


def essentials(pieces: Sequence[Piece]) -> list[Piece]:
    """The newest user message, and the newest piece if that is another."""
    for piece in reversed(pieces):
        if piece.row.role == "user":
            return [piece] if piece is pieces[-1] else [piece, pieces[-1]]
    return []


def latest_within(pieces: Sequence[Piece], budget: int) -> list[Piece]:
    """The newest that fit, starting with a user message. The essentials are cut short rather than dropped."""
    kept = newest_within(pieces, budget)
    for start, piece in enumerate(kept):
        if piece.row.role == "user":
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


def _tool_uses(rows: Iterator[MessageRow]) -> Iterator[Piece]:
    waiting: dict[str, ToolCall] = {}
    for row in rows:
        match tool_traffic(row):
            case ToolCall() as call:
                waiting[call.call_id] = call
            case ToolResult(call_id=call_id, output=output) if call_id in waiting:
                yield Piece(row=row, text=output, call=waiting.pop(call_id))
