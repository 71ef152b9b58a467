"""The embeddings of a block's messages, at four bits for each dimension.

Every recall fetches them all, and with a byte for each that took most of its time. A cosine is off by about 0.01.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..llm.embeddings import Vectors

_MIDDLE = 7.5  # Of the levels 0 to 15.


@dataclass(frozen=True, kw_only=True, eq=False)
class BlockVectors:
    """A byte of `codes` holds two levels: one from the vector's first half, and below it one from its second.

    A row's levels, less the middle one, times its scale have length one. A scale of 0 means that it has no vector yet.
    """

    scales: NDArray[np.float32]
    codes: NDArray[np.uint8]

    @classmethod
    def empty(cls, rows: int, width: int = 0) -> Self:
        return cls(scales=np.zeros(rows, "<f4"), codes=np.zeros((rows, width), np.uint8))

    @classmethod
    def from_bytes(cls, stored: bytes | None, rows: int) -> Self:
        if not stored or len(stored) % rows or len(stored) <= 4 * rows:
            return cls.empty(rows)
        codes = np.frombuffer(stored, np.uint8, offset=4 * rows).reshape(rows, -1)
        return cls(scales=np.frombuffer(stored, "<f4", rows), codes=codes)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        width = max(part.codes.shape[1] for part in parts)
        alike = [part._of_width(width) for part in parts]
        return cls(
            scales=np.concatenate([part.scales for part in alike]),
            codes=np.concatenate([part.codes for part in alike]),
        )

    def to_bytes(self) -> bytes | None:
        return self.scales.tobytes() + self.codes.tobytes() if self.scales.any() else None

    def rows(self, start: int, count: int) -> Self:
        return type(self)(scales=self.scales[start : start + count], codes=self.codes[start : start + count])

    def missing(self, dimensions: int) -> NDArray[np.intp]:
        return np.flatnonzero(self._of_width((dimensions + 1) // 2).scales == 0)

    def with_row(self, row: int, vector: Vectors) -> Self:
        halves = _halves(vector)
        levels = np.rint(halves * (_MIDDLE / np.abs(vector).max()) + _MIDDLE).astype(np.uint8)
        held = self._of_width(halves.shape[1])
        scales, codes = held.scales.copy(), held.codes.copy()
        codes[row] = levels[0] << 4 | levels[1]
        scales[row] = 1 / np.linalg.norm(levels - _MIDDLE)
        return type(self)(scales=scales, codes=codes)

    def cosines(self, vector: Vectors) -> NDArray[np.float32]:
        """NaN for a message that has no vector."""
        first, second = _halves(vector)
        held = self._of_width(len(first))
        products = (held.codes >> 4).astype(np.float32) @ first + (held.codes & 15).astype(np.float32) @ second
        cosines: NDArray[np.float32] = (products - _MIDDLE * vector.sum()) * held.scales
        cosines[held.scales == 0] = np.nan
        return cosines

    def _of_width(self, width: int) -> Self:
        """Vectors of another size are another model's, whatever its name, and count as missing."""
        return self if width == self.codes.shape[1] else self.empty(len(self.scales), width)


def _halves(vector: Vectors) -> Vectors:
    if len(vector) % 2:
        vector = np.append(vector, np.float32(0))
    return vector.reshape(2, -1)
