"""Unicode normalisation that takes linear time, whatever the text."""

import unicodedata
from typing import Literal

import regex

# The halfwidth sound marks are classed as letters, but decompose into combining marks.
_MARK = r"[\p{M}\uff9e\uff9f]"
# Unicode's stream-safe format allows 30 marks in a row, which is more than any language needs.
_AFTER_THIRTY_MARKS = regex.compile(rf"{_MARK}{{30}}\K(?={_MARK})")


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """As `unicodedata.normalize`, but a run of over 30 combining marks is put in order 30 at a time.

    The standard library's sort of a run is quadratic, so one message could hold the interpreter for seconds.
    """
    if text.isascii():
        return text
    pieces = _AFTER_THIRTY_MARKS.split(text)
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)  # noqa: TID251
