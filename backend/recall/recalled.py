"""A message that was recalled for a prompt, which must not be quoted without those that bring it up to date."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..storage.messages import Message

# A conversation, and a position in it.
Place = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Recalled(Message):
    updated_by: tuple[Place, ...]

    @property
    def place(self) -> Place:
        return self.session_id, self.position


def without(messages: Sequence[Recalled], left_out: Iterable[Place]) -> list[Recalled]:
    """Less those that are left out, and any that they update."""
    gone = set(left_out)
    for message in sorted(messages, key=lambda message: message.created_at.timestamp(), reverse=True):
        if gone.intersection(message.updated_by):
            gone.add(message.place)
    return [message for message in messages if message.place not in gone]
