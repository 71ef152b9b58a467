"""A piece of a learner's index: the terms of some hundreds of messages, and their form as bytes.

A block refers to nothing outside itself and the database never looks inside one, so it can be encrypted whole.
"""

import json
import struct
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..storage.index import PositionRun

# Blocks of any other format are built again.
FORMAT = "3"
MOST_MESSAGES = 256  # So that a row's number is one byte.
MOST_TERMS = 50_000  # So that, with the most that a last message can add, a place in `rows` is two bytes.

_HEADER = struct.Struct("<4I")
_FACTS = np.dtype(
    [
        ("session", "u1"),
        ("speaker", "u1"),
        ("from_user", "?"),
        ("asks", "?"),
        ("claim", "u1"),
        ("is_specific", "?"),
        ("is_romance", "?"),
        ("is_copy", "?"),
        ("checksum", "<u4"),
        ("length", "<u2"),
        ("tokens", "<u4"),
        ("covers_from", "<i8"),
        ("position", "<i8"),
        ("at", "<f8"),
    ]
)


class DamagedBlock(Exception):
    """The bytes are not what was written."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry:
    """One message as the index knows it."""

    session_id: str
    position: int
    # As in `Said`.
    covers_from: int
    from_user: bool
    speaker: str
    at: float
    # Whether it holds a question, which the next message probably answers.
    asks: bool
    # As _manner.py judges them.
    claim: int
    is_specific: bool
    is_romance: bool
    # As in `Said`. A copy has its original's time and, until either is edited, the same checksum of its text.
    is_copy: bool
    checksum: int
    tokens: int
    terms: Sequence[str]


@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    """Messages are rows. For each term of the sorted `vocabulary`, `rows` lists a row once for each use of it."""

    sessions: list[str]
    speakers: list[str]
    facts: NDArray[np.void]
    # The vocabulary, with a space after each term.
    spaced_terms: str
    # Term n's part of `rows` runs from bounds[n] to bounds[n + 1].
    bounds: NDArray[np.uint16]
    rows: bytes

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        sessions = list(dict.fromkeys(entry.session_id for entry in entries))
        speakers = list(dict.fromkeys(entry.speaker for entry in entries))
        uses: defaultdict[str, bytearray] = defaultdict(bytearray)
        facts = []
        for row, entry in enumerate(entries):
            for term in entry.terms:
                uses[term].append(row)
            who = (sessions.index(entry.session_id), speakers.index(entry.speaker), entry.from_user)
            manner = (entry.asks, entry.claim, entry.is_specific, entry.is_romance)
            what = (entry.is_copy, entry.checksum, len(entry.terms), entry.tokens)
            facts.append((*who, *manner, *what, entry.covers_from, entry.position, entry.at))
        vocabulary = sorted(uses)
        lists = [uses[term] for term in vocabulary]
        return cls(
            sessions=sessions,
            speakers=speakers,
            facts=np.array(facts, _FACTS),
            spaced_terms="".join(f"{term} " for term in vocabulary),
            bounds=np.fromiter(accumulate(map(len, lists), initial=0), "<u2"),
            rows=b"".join(lists),
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """Raises `DamagedBlock`."""
        body = _checked(stored)
        parts = []
        start = _HEADER.size
        for size in _HEADER.unpack_from(body):
            parts.append(body[start : start + size])
            start += size
        names, facts, vocabulary, bounds = parts
        sessions, speakers = json.loads(names)
        return cls(
            sessions=sessions,
            speakers=speakers,
            facts=np.frombuffer(facts, _FACTS),
            spaced_terms=vocabulary.decode(),
            bounds=np.frombuffer(bounds, "<u2"),
            rows=body[start:],
        )

    def to_bytes(self) -> bytes:
        names = json.dumps([self.sessions, self.speakers]).encode()
        parts = (names, self.facts.tobytes(), self.spaced_terms.encode(), self.bounds.tobytes())
        return _with_check(b"".join((_HEADER.pack(*map(len, parts)), *parts, self.rows)))

    def __len__(self) -> int:
        return len(self.facts)

    @cached_property
    def vocabulary(self) -> list[str]:
        return self.spaced_terms.split(" ")[:-1]

    @property
    def is_small(self) -> bool:
        """Under half full, and so worth merging with others."""
        return 2 * len(self) < MOST_MESSAGES and 2 * len(self.rows) < MOST_TERMS

    def place(self, row: int) -> tuple[str, int]:
        """The conversation and position of a row's message."""
        facts = self.facts[row]
        return self.sessions[facts["session"]], int(facts["position"])

    def spans(self) -> Iterator[PositionRun]:
        """What the block covers."""
        for session, first, last in self.facts[["session", "covers_from", "position"]].tolist():
            yield PositionRun(self.sessions[session], first, last)

    def terms_containing(self, part: str) -> Iterator[str]:
        terms, end = self.spaced_terms, 0
        while (found := terms.find(part, end)) >= 0:
            end = terms.index(" ", found)
            yield terms[terms.rfind(" ", 0, found) + 1 : end]

    def rows_with(self, term: str) -> bytes:
        number = bisect_left(self.vocabulary, term)
        if self.vocabulary[number : number + 1] != [term]:
            return b""
        return self.rows[self.bounds[number] : self.bounds[number + 1]]

    def terms_of(self, rows: Iterable[int]) -> dict[int, list[str]]:
        terms: dict[int, list[str]] = {row: [] for row in rows}
        is_wanted = np.zeros(len(self), bool)
        is_wanted[list(terms)] = True
        uses = np.flatnonzero(is_wanted.take(np.frombuffer(self.rows, np.uint8)))
        numbers = self.bounds.searchsorted(uses.astype(np.uint16), "right") - 1
        for use, number in zip(uses.tolist(), numbers.tolist(), strict=True):
            terms[self.rows[use]].append(self.vocabulary[number])
        return terms

    def entries(self) -> list[Entry]:
        """What it was made of, but for the order of each message's terms."""
        terms = self.terms_of(range(len(self)))
        entries = []
        for row, values in enumerate(self.facts.tolist()):
            facts = dict(zip(_FACTS.names or (), values, strict=True))
            del facts["length"]
            session_id, speaker = self.sessions[facts.pop("session")], self.speakers[facts.pop("speaker")]
            entries.append(Entry(session_id=session_id, speaker=speaker, terms=terms[row], **facts))
        return entries


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def pack(entries: Iterable[Entry]) -> Iterator[Block]:
    """The entries in order, in as few blocks as will hold them."""
    batch: list[Entry] = []
    terms = 0
    for entry in entries:
        batch.append(entry)
        terms += len(entry.terms)
        if len(batch) == MOST_MESSAGES or terms >= MOST_TERMS:
            yield Block.of(batch)
            batch, terms = [], 0
    if batch:
        yield Block.of(batch)


def _with_check(body: bytes) -> bytes:
    return body + zlib.crc32(body).to_bytes(4)


def _checked(stored: bytes) -> bytes:
    body = stored[:-4]
    if len(body) < _HEADER.size or zlib.crc32(body).to_bytes(4) != stored[-4:]:
        raise DamagedBlock
    return body
