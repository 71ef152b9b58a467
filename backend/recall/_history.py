"""All of a learner's blocks as one table, with each conversation's messages side by side in order."""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ._blocks import Block

Scores = NDArray[np.float32]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.intp]
_Value = TypeVar("_Value", np.float32, np.intp)


class History:
    """Every array here has one value for each message, and a message's number is its place in them."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self._starts = np.cumsum([0, *map(len, blocks)])
        facts = np.frombuffer(b"".join(block.facts.data for block in blocks), blocks[0].facts.dtype)
        self._facts = facts
        self._sessions, sessions = self._renumbered([block.sessions for block in blocks], facts["session"])
        self.speakers, speakers = self._renumbered([block.speakers for block in blocks], facts["speaker"])
        order = np.lexsort((facts["position"], sessions))
        self._arrange(order, sessions[order], speakers[order])

    def _arrange(self, order: Numbers, conversation: Numbers, speaker: Numbers) -> None:
        """`order` has each message's row, counted through all the blocks."""
        facts = self._facts
        self._order = order
        self._numbers = np.full(len(facts), -1)
        self._numbers[order] = np.arange(len(order))
        self.conversation = conversation
        self.speaker = speaker
        self.position = facts["position"][order]
        self.from_user = facts["from_user"][order]
        self.asks = facts["asks"][order]
        self.claim = facts["claim"][order]
        self.is_specific = facts["is_specific"][order]
        self.is_romance = facts["is_romance"][order]
        self.checksum = facts["checksum"][order]
        self.at = facts["at"][order]
        self.tokens = facts["tokens"][order].astype(np.int64)
        self.length = facts["length"][order].astype(np.float32)

    def leave_out(self, flags: Flags) -> None:
        """As if those messages had never been stored. The others get new numbers."""
        self._sessions, conversation = _still_used(self._sessions, self.conversation[~flags])
        self.speakers, speaker = _still_used(self.speakers, self.speaker[~flags])
        self._arrange(self._order[~flags], conversation, speaker)

    def __len__(self) -> int:
        return len(self._order)

    def _renumbered(self, names: list[list[str]], local: NDArray[np.uint8]) -> tuple[list[str], Numbers]:
        """Each block numbers its own conversations and speakers. These numbers hold across them all."""
        numbers: dict[str, int] = {}
        table = [numbers.setdefault(name, len(numbers)) for own in names for name in own]
        offsets = np.cumsum([0, *map(len, names[:-1])])
        return list(numbers), np.array(table)[np.repeat(offsets, np.diff(self._starts)) + local]

    def place(self, number: int) -> tuple[str, int]:
        """The conversation and position of a message."""
        return self._sessions[self.conversation[number]], int(self.position[number])

    def among(self, session_id: str | None, positions: Collection[int]) -> Flags:
        if session_id is None or session_id not in self._sessions:
            return np.zeros(len(self), bool)
        flags: Flags = self.conversation == self._sessions.index(session_id)
        return flags & np.isin(self.position, list(positions))

    def repeats(self, session_id: str | None) -> Flags:
        """Of a message and its forks' copies, all but one: that in `session_id`, or else the original, or else any."""
        flags = np.zeros(len(self), bool)
        if not self._facts["is_copy"].any():
            return flags
        is_copy, checksum = self._facts["is_copy"][self._order], self.checksum
        here = self._sessions.index(session_id) if session_id in self._sessions else -1
        numbers = np.flatnonzero(np.isin(self.at, self.at[is_copy]))
        # Equal messages end up side by side, with the one to keep first.
        keys = (is_copy, self.conversation != here, checksum, self.at)
        numbers = numbers[np.lexsort([key[numbers] for key in keys])]
        earlier, later = numbers[:-1], numbers[1:]
        flags[later] = (self.at[later] == self.at[earlier]) & (checksum[later] == checksum[earlier])
        return flags

    def in_order(self, by_block: Sequence[Scores]) -> Scores:
        """Values given for each block's rows, in the order of this table."""
        return np.concatenate(by_block)[self._order]

    def ends_conversation(self) -> Flags:
        flags: Flags = np.diff(self.conversation, append=-1) != 0
        return flags

    def terms_of(self, numbers: Numbers) -> list[list[str]]:
        blocks = self._starts.searchsorted(self._order[numbers], "right") - 1
        rows = self._order[numbers] - self._starts[blocks]
        by_block = {each: self.blocks[each].terms_of(rows[blocks == each].tolist()) for each in set(blocks.tolist())}
        return [by_block[block][row] for block, row in zip(blocks.tolist(), rows.tolist(), strict=True)]

    def count_uses(self, shares: Mapping[str, float]) -> Scores:
        """How often each message uses those terms, where a use counts for the term's share."""
        counts = np.zeros(len(self), np.float32)
        for term, share in shares.items():
            np.add.at(counts, self._uses_of(term), np.float32(share))
        return counts

    def _uses_of(self, term: str) -> Numbers:
        """The number of each message that has the term, once for each use."""
        found = [block.rows_with(term) for block in self.blocks]
        rows = np.frombuffer(b"".join(found), np.uint8)
        numbers = self._numbers[np.repeat(self._starts[:-1], list(map(len, found))) + rows]
        kept: Numbers = numbers[numbers >= 0]
        return kept

    def earlier(self, values: NDArray[_Value], steps: int = 1) -> NDArray[_Value]:
        """For each message, the value of the one that many before it in its conversation, or 0."""
        moved = np.zeros_like(values)
        moved[steps:] = values[:-steps] * (self.conversation[steps:] == self.conversation[:-steps])
        return moved

    def around(self, values: Scores, reach: int) -> Scores:
        """For each message, the sum of the values of those up to `reach` before and after it."""
        total = np.zeros_like(values)
        for steps in range(1, reach + 1):
            together = self.conversation[steps:] == self.conversation[:-steps]
            total[steps:] += values[:-steps] * together
            total[:-steps] += values[steps:] * together
        return total

    def by_conversation(self, values: Scores) -> Scores:
        return np.bincount(self.conversation, values, len(self._sessions)).astype(np.float32)


def _still_used(names: list[str], numbers: Numbers) -> tuple[list[str], Numbers]:
    """The names that `numbers` refer to, and the numbers as places in that shorter list."""
    is_used = np.bincount(numbers, minlength=len(names)) > 0
    return list(compress(names, is_used)), (np.cumsum(is_used) - 1)[numbers]
