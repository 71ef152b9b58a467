"""A learner's index for the length of one call: loaded, brought up to date, and saved where that is worth it.

A recall takes two round trips, and a third when it saves new blocks. It never waits more than a tenth of a second for
another change.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import uuid4

from ..db.steps import Steps, step
from ..llm.embeddings import Embedder
from ..storage.index import IndexRows, PositionRun, Read, Said, StoredBlock, Unindexed
from ..storage.tokens import estimate_tokens
from ._blocks import FORMAT, Block, DamagedBlock, Entry, checksum, pack
from ._manner import Claim, asks, claim_of, is_romance, is_specific
from ._terms import TermReader
from ._vectors import BlockVectors

log = logging.getLogger(__name__)

# Reading a few new messages again costs less than a write.
_MESSAGES_WORTH_SAVING = 32
_TERMS_WORTH_SAVING = 2000
_MOST_SMALL_BLOCKS = 4
_MOST_TOKENS_TO_FETCH = 500_000


@dataclass(kw_only=True, eq=False)
class _Part:
    block: Block
    vectors: BlockVectors
    # None until it is stored as it now is.
    stored_as: str | None = None


class LearnerIndex:
    """Messages of more than `longest` bytes are left out, unless they were indexed before."""

    def __init__(self, user_id: str, embedder: Embedder | None, *, longest: int | None = None) -> None:
        embedder_name = embedder.name if embedder else None
        self.rows = IndexRows(user_id=user_id, format=FORMAT, embedder=embedder_name, longest=longest)
        self.now = 0.0
        self.newly_indexed = 0
        self._parts: list[_Part] = []
        # What the unsaved parts were made from.
        self._replaces: list[str] = []
        self._read: list[Read] = []

    @property
    def blocks(self) -> list[Block]:
        return [part.block for part in self._parts]

    @property
    def vectors(self) -> list[BlockVectors]:
        return [part.vectors for part in self._parts]

    def load(self) -> Steps[None]:
        """The stored blocks, and new ones for every message that they lack."""
        stored = yield from step(self.rows.load())
        self.now = stored.now
        for block in stored.blocks:
            self._take(block)
        page = stored.unindexed
        if self._replaces:  # The store took the damaged blocks to cover their messages.
            page = yield from step(self.rows.unindexed(self._spans()))
        passed: list[PositionRun] = []
        self._add(page)
        while page.has_more:
            passed += [PositionRun(run.session_id, run.first, run.last) for run in page.read]
            yield from self.save()
            page = yield from step(self.rows.unindexed([*self._spans(), *passed]))
            self._add(page)

    def embed(self, embedder: Embedder, dimensions: int, most: int) -> Steps[int]:
        """Give vectors to the newest messages that have none, and return how many. Raises `EmbedderDown`."""
        wanted = self._without_vectors(dimensions, most)
        if not wanted:
            return 0
        messages = yield from step(self.rows.messages(list(wanted)))
        if not messages:
            return 0
        vectors = embedder.embed([message.content for message in messages])
        for message, vector in zip(messages, vectors, strict=True):
            part, row = wanted[message.session_id, message.position]
            part.vectors = part.vectors.with_row(row, vector)
            self._unstore(part)
        return len(messages)

    @property
    def is_worth_saving(self) -> bool:
        unsaved = self._unsaved()
        if self._replaces or any(part.vectors.scales.any() for part in unsaved):
            return True
        if sum(len(part.block) for part in unsaved) >= _MESSAGES_WORTH_SAVING:
            return True
        return sum(len(part.block.rows) for part in unsaved) >= _TERMS_WORTH_SAVING

    def save(self) -> Steps[bool]:
        """False if another change came first. What is in hand still serves this call, and the next starts afresh."""
        if not self._unsaved() and not self._replaces:
            return True
        self._merge_small_parts()
        blocks = []
        for part in self._unsaved():
            part.stored_as = str(uuid4())
            stored = StoredBlock(id=part.stored_as, words=part.block.to_bytes(), vectors=part.vectors.to_bytes())
            blocks.append((stored, part.block.spans()))
        call = self.rows.save(blocks, replaces=self._replaces, read=self._read)
        self._replaces, self._read = [], []
        return (yield from step(call))

    def _take(self, stored: StoredBlock) -> None:
        try:
            block = Block.from_bytes(stored.words)
        except DamagedBlock:
            log.warning("A damaged block of the recall index is being built again")
            self._replaces.append(stored.id)
            return
        vectors = BlockVectors.from_bytes(stored.vectors, len(block))
        self._parts.append(_Part(block=block, vectors=vectors, stored_as=stored.id))

    def _add(self, page: Unindexed) -> None:
        reader = TermReader()
        for block in pack(entry_for(message, reader) for message in page.messages):
            self._parts.append(_Part(block=block, vectors=BlockVectors.empty(len(block))))
        self._read += page.read
        self.newly_indexed += len(page.messages)

    def _spans(self) -> Iterator[PositionRun]:
        for part in self._parts:
            yield from part.block.spans()

    def _unsaved(self) -> list[_Part]:
        return [part for part in self._parts if part.stored_as is None]

    def _unstore(self, part: _Part) -> None:
        if part.stored_as:
            self._replaces.append(part.stored_as)
            part.stored_as = None

    def _merge_small_parts(self) -> None:
        small = [part for part in self._parts if part.block.is_small]
        if len(small) <= _MOST_SMALL_BLOCKS:
            return
        for part in small:
            self._unstore(part)
            self._parts.remove(part)
        vectors = BlockVectors.joined([part.vectors for part in small])
        start = 0
        for block in pack(entry for part in small for entry in part.block.entries()):
            self._parts.append(_Part(block=block, vectors=vectors.rows(start, len(block))))
            start += len(block)

    def _without_vectors(self, dimensions: int, most: int) -> dict[tuple[str, int], tuple[_Part, int]]:
        """By conversation and position. Blocks are finished one at a time, so that few are written again."""
        wanted: dict[tuple[str, int], tuple[_Part, int]] = {}
        tokens_left = _MOST_TOKENS_TO_FETCH
        for part in sorted(self._parts, key=lambda part: part.block.facts["at"].max(), reverse=True):
            for row in part.vectors.missing(dimensions)[::-1].tolist():
                if len(wanted) == most or tokens_left < 0:
                    return wanted
                wanted[part.block.place(row)] = (part, row)
                tokens_left -= int(part.block.facts["tokens"][row])
        return wanted


def entry_for(message: Said, reader: TermReader) -> Entry:
    claim = claim_of(message.text)
    return Entry(
        session_id=message.session_id,
        position=message.position,
        covers_from=message.covers_from,
        from_user=message.role == "user",
        speaker=message.speaker,
        at=message.at,
        asks=asks(message.text),
        claim=claim,
        is_specific=claim == Claim.PLAIN_CHANGE and is_specific(message.text),
        is_romance=bool(is_romance(message.text)),
        is_copy=message.is_copy,
        checksum=checksum(message.text),
        tokens=estimate_tokens(message.text),
        terms=reader.read(message.text),
    )
