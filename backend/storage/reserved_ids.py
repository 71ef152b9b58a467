"""Conversation ids that only a trusted caller may begin."""

from dataclasses import dataclass

from ..db.store import Call
from ._shapes import read

EVERY_ID = ""


@dataclass(frozen=True, kw_only=True)
class Reservation:
    prefix: str
    # Conversations with that prefix which have an owner. A reservation takes none away.
    owned: int


def reservations() -> Call[list[Reservation]]:
    return Call("reserve", {}, _decode, bulk=True)


def set_reserved(prefix: str, *, is_reserved: bool) -> Call[list[Reservation]]:
    """Returns every reservation that then stands."""
    return Call("reserve", {"prefix": prefix, "reserved": is_reserved}, _decode, writes=True, bulk=True)


def _decode(rows: object) -> list[Reservation]:
    return read(list[Reservation], rows)
