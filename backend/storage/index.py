"""A learner's index for recall, as the store holds it. What is inside a block is no concern of this package."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ..db.store import Call, Store, run
from ._message_text import BLOCK, CONTENT, stored_bytes
from .messages import Message, decode_row


class PositionRun(NamedTuple):
    """A run of positions in a conversation, with both of its ends."""

    session_id: str
    first: int
    last: int


@dataclass(frozen=True, kw_only=True)
class Read:
    """A run of messages as they were read. Something made from them is saved only while `stamp` still holds."""

    session_id: str
    first: int
    last: int
    stamp: int


@dataclass(frozen=True, kw_only=True)
class StoredBlock:
    id: str
    words: bytes
    # None without an embedder, or where they are another's.
    vectors: bytes | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Said:
    """A message to index."""

    session_id: str
    position: int
    # The positions from here up to its own hold nothing to recall: system messages and tool traffic.
    covers_from: int
    role: str
    at: float
    # `metadata["name"]`, or "".
    speaker: str
    text: str
    # Whether a fork began with it.
    is_copy: bool


@dataclass(frozen=True, kw_only=True)
class Unindexed:
    """One page of what no block covers."""

    messages: list[Said]
    read: list[Read]
    has_more: bool


@dataclass(frozen=True, kw_only=True)
class StoredIndex:
    now: float
    blocks: list[StoredBlock]
    unindexed: Unindexed


@dataclass(frozen=True, kw_only=True)
class IndexRows:
    """The calls on one learner's index. Messages of more than `longest` bytes are not read."""

    user_id: str
    format: str
    embedder: str | None
    longest: int | None

    def load(self) -> Call[StoredIndex]:
        def decode(reply: dict[str, Any]) -> StoredIndex:
            blocks = [_stored_block(self.user_id, *row) for row in reply["blocks"]]
            return StoredIndex(now=reply["now"], blocks=blocks, unindexed=_unindexed(reply["unindexed"]))

        return Call("index", asdict(self) | self._size_limit, decode)

    def unindexed(self, held: Iterable[PositionRun]) -> Call[Unindexed]:
        return Call("unindexed", {"user_id": self.user_id, "held": _ranges(held)} | self._size_limit, _unindexed)

    @property
    def _size_limit(self) -> dict[str, Any]:
        return {"longest": self.longest and stored_bytes(self.longest)}

    def save(
        self, blocks: Sequence[tuple[StoredBlock, Iterable[PositionRun]]], *, replaces: list[str], read: list[Read]
    ) -> Call[bool]:
        """It stores nothing if what the blocks were made from has changed."""
        arguments = {
            "user_id": self.user_id,
            "format": self.format,
            "embedder": self.embedder,
            "blocks": [_encode_block(self.user_id, block, spans) for block, spans in blocks],
            "replaces": replaces,
            "read": [asdict(each) for each in read],
        }
        # It is not marked as a write, because a recall must not commit the work in a caller's own session.
        return Call("save_blocks", arguments, lambda reply: bool(reply["saved"]))

    def messages(self, places: Sequence[tuple[str, int]]) -> Call[list[Message]]:
        """By conversation and position, in the order given. Those that have gone are left out."""

        def decode(rows: list[dict[str, Any]]) -> list[Message]:
            return [decode_row(row["session_id"], row).as_message() for row in rows]

        return Call("recalled", {"user_id": self.user_id, "places": [list(place) for place in places]}, decode)


def every_learner(store: Store) -> Iterator[str]:
    """Those who have a conversation."""
    last = ""
    while page := run(store, Call("learners", {"after": last}, list)):
        yield from page
        last = page[-1]


def _stored_block(user_id: str, block_id: str, words: str, vectors: str | None) -> StoredBlock:
    return StoredBlock(
        id=block_id,
        words=BLOCK.decode_bytes(words, user_id),
        vectors=None if vectors is None else BLOCK.decode_bytes(vectors, user_id),
    )


def _encode_block(user_id: str, block: StoredBlock, spans: Iterable[PositionRun]) -> dict[str, Any]:
    return {
        "id": block.id,
        "spans": _ranges(spans),
        "words": BLOCK.encode_bytes(block.words, user_id),
        "vectors": None if block.vectors is None else BLOCK.encode_bytes(block.vectors, user_id),
    }


def _ranges(spans: Iterable[PositionRun]) -> dict[str, str]:
    """For each conversation, an `int8multirange` as text."""
    runs: defaultdict[str, list[list[int]]] = defaultdict(list)
    for session_id, first, last in sorted(spans):
        own = runs[session_id]
        if own and first <= own[-1][1] + 1:
            own[-1][1] = max(last, own[-1][1])
        else:
            own.append([first, last])
    return {session_id: "{" + ",".join(map(str, own)) + "}" for session_id, own in runs.items()}


def _unindexed(page: dict[str, Any]) -> Unindexed:
    messages, read = [], []
    for rows in _unbroken_runs(page["messages"]):
        session_id, first = rows[0][:2]
        read.append(Read(session_id=session_id, first=first, last=rows[-1][1], stamp=sum(row[2] for row in rows)))
        for _, position, _, *details in rows:
            if not details:
                continue
            role, at, speaker, content, is_copy = details
            text = CONTENT.decode(content, session_id)
            if not text:  # SQL cannot tell that an envelope is empty.
                continue
            said = Said(
                session_id=session_id,
                position=position,
                covers_from=first,
                role=role,
                at=at,
                speaker=speaker or "",
                is_copy=is_copy,
                text=text,
            )
            messages.append(said)
            first = position + 1
    return Unindexed(messages=messages, read=read, has_more=page["more"])


def _unbroken_runs(rows: list[list[Any]]) -> list[list[list[Any]]]:
    """Rows start with a conversation and a position."""
    runs: list[list[list[Any]]] = []
    expected = None
    for row in rows:
        if (row[0], row[1]) != expected:
            runs.append([])
        runs[-1].append(row)
        expected = (row[0], row[1] + 1)
    return runs
