"""The one place where text that may hold a learner's words is put into its stored form, and taken out of it again.

With a key, that form is an envelope (`_cipher.py`). Without one it is the text, escaped if it begins as envelopes do.
Each value is bound to its `owner`, which is a conversation or a learner, and to its kind.
"""

import hashlib
import logging
import re
from dataclasses import dataclass

import pybase64  # Ten times as fast as the standard library, and a recall can decode megabytes.

from ..checks import storable
from ._cipher import MARK, Damaged, Suspect, current_keys, is_envelope, open_envelope

log = logging.getLogger(__name__)

UNREADABLE = "[This text cannot be decrypted.]"
_LOOKS_SEALED = re.compile(r"\x01+sm\d:")
_ESCAPED = re.compile(r"\x01\x01+sm\d:")
_BYTEA = re.compile(r"\\x(?:[0-9a-f]{2})*")
_PRUNED_WORDING = re.compile(r"wording removed \(answer \d+\)")
# A question that has no id is known by a digest of its text, after this.
_QUESTION_DIGEST = "text:"


def is_encrypting() -> bool:
    return current_keys() is not None


def escaped(text: str) -> str:
    """The stored form where there is no key."""
    text = storable(text)
    return MARK + text if _LOOKS_SEALED.match(text) else text


@dataclass(frozen=True)
class Codec:
    """For one kind of text."""

    kind: str
    # Equal texts of one owner are stored alike.
    is_comparable: bool = False

    def encode(self, text: str, owner: str) -> str:
        keys = current_keys() if self._is_private(text) else None
        if keys is None:
            return escaped(text)
        seal = keys.seal_comparably if self.is_comparable else keys.seal
        return seal(storable(text).encode(), self._place(owner))

    def decode(self, stored: object, owner: str) -> str:
        if not isinstance(stored, str):
            raise TypeError("stored text must be a string")
        if not stored.startswith(MARK):
            return stored
        opened = open_envelope(stored, self._place(owner))
        if opened is not None:
            return opened.decode()
        return stored[1:] if _ESCAPED.match(stored) else stored

    def shown(self, stored: object, owner: str = "") -> str:
        """For what is read of many learners at once, which one learner's imitation of an envelope must not stop."""
        try:
            return self.decode(stored, owner)
        except Suspect as failure:
            log.warning("A stored text was passed over: %s", failure)
            return UNREADABLE

    def decode_all(self, stored: list[str], owner: str) -> list[str]:
        if stored and stored[0].startswith(MARK):
            keys = current_keys()
            if texts := keys and keys.open_own_texts(stored, self._place(owner)):
                return texts
        return [self.decode(each, owner) if each.startswith(MARK) else each for each in stored]

    def renewed(self, stored: str, owner: str) -> str:
        """As the first key stores it. A value that is so already stays as it is."""
        return stored if _is_under_first_key(stored) else self.encode(self.decode(stored, owner), owner)

    def _is_private(self, text: str) -> bool:
        return True

    def _place(self, owner: str) -> bytes:
        return f"{self.kind}\x00{owner}".encode()


class _Wording(Codec):
    def _is_private(self, text: str) -> bool:
        return not _PRUNED_WORDING.fullmatch(text)  # SQL writes these labels, and must know them again.


class _QuestionId(Codec):
    def is_stored_as_it_is(self, text: str) -> bool:
        return not text.startswith((_QUESTION_DIGEST, MARK))

    def _is_private(self, text: str) -> bool:
        return text.startswith(_QUESTION_DIGEST)


class _Receipt(Codec):
    """Both forms are `bytea` as JSON spells it. An empty one belongs to a key that no caller chose."""

    def encode(self, text: str, owner: str) -> str:
        if not is_encrypting() or not self._envelope(text):
            return text
        return r"\x" + super().encode(text, owner).encode().hex()

    def decode(self, stored: object, owner: str) -> str:
        envelope = self._envelope(str(stored))
        return super().decode(envelope, owner) if is_envelope(envelope) else str(stored)

    def renewed(self, stored: str, owner: str) -> str:
        return stored if _is_under_first_key(self._envelope(stored)) else super().renewed(stored, owner)

    @staticmethod
    def _envelope(stored: str) -> str:
        return bytes.fromhex(stored[2:]).decode("latin-1") if _BYTEA.fullmatch(stored) else ""


class _Block(Codec):
    """For the recall index, which holds messages' words as bytes."""

    def encode_bytes(self, data: bytes, owner: str) -> str:
        keys = current_keys()
        return keys.seal(data, self._place(owner)) if keys else pybase64.b64encode_as_string(data)

    def decode_bytes(self, stored: str, owner: str) -> bytes:
        """Empty where the stored form is damaged."""
        try:
            opened = open_envelope(stored, self._place(owner))
            return pybase64.b64decode(stored, validate=True) if opened is None else opened
        except (Damaged, ValueError):
            return b""

    def renewed(self, stored: str, owner: str) -> str:
        return stored if _is_under_first_key(stored) else self.encode_bytes(self.decode_bytes(stored, owner), owner)


class _Placed(Codec):
    """For a copy of a message's text. It carries its owner, so that SQL can make one from the message."""

    def encode(self, text: str, owner: str) -> str:
        return encode_placed(text, owner)

    def decode(self, stored: object, owner: str) -> str:
        return decode_placed(stored)


class _Searchable(Codec):
    """For a value that is looked up before its owner is known, and so is bound to none."""

    def every_form(self, text: str) -> list[str]:
        """How it may be stored: plain, or under any of the keys, since `db encrypt` may not have reached it."""
        keys = current_keys()
        sealers = keys.by_id.values() if keys else []
        return [escaped(text), *(key.seal_comparably(text.encode(), self._place("")) for key in sealers)]

    def _place(self, owner: str) -> bytes:
        return super()._place("")


# A conversation owns these.
CONTENT = Codec("content")
ITEM = Codec("item")
TITLE = Codec("title")
RECEIPT = _Receipt("receipt")
COPY = _Placed("content")
# A learner owns these.
NOTE = Codec("note")
NOTE_DIGEST = Codec("note digest", is_comparable=True)
RECORD = Codec("record")
WORDING = _Wording("wording", is_comparable=True)
QUESTION_ID = _QuestionId("question id", is_comparable=True)
BLOCK = _Block("block")
# A name, an address or a school's id.
PERSONAL = Codec("personal")
ALIAS_DIGEST = _Searchable("alias digest", is_comparable=True)


def decode_placed(stored: object) -> str:
    """A message's text from `studymate_private.placed`, which puts its conversation after an envelope."""
    if isinstance(stored, str) and is_envelope(stored):
        envelope, _, session_id = stored.partition(" ")
        return CONTENT.decode(envelope, session_id)
    return CONTENT.decode(stored, "")


def encode_placed(text: str, session_id: str) -> str:
    stored = CONTENT.encode(text, session_id)
    return f"{stored} {session_id}" if is_envelope(stored) else stored


def stored_bytes(plain_bytes: int) -> int:
    """The size in the store of a text of this size."""
    keys = current_keys()
    return keys.sealed_size(plain_bytes) if keys else plain_bytes


def digest(text: str) -> str:
    """For telling whether two texts are the same, after one of them has gone. Encode it before it is stored."""
    return hashlib.sha256(text.encode()).hexdigest()


def _is_under_first_key(stored: str) -> bool:
    keys = current_keys()
    return keys is not None and stored.startswith(keys.prefix)
