"""Telling a repeated append from a reused key, where the messages are encrypted.

SQL does it for plain messages, by their digest. Envelopes differ each time, so here the digest of the plain form is
stored encrypted, and a repeat gets it back to compare. One digest serves before encryption, and under any key.
"""

import json
from decimal import Decimal
from typing import Any

from ..errors import StudyMateError
from . import _message_text

_json_text = json.JSONEncoder(ensure_ascii=False).encode


class Receipt:
    """Of `plain_messages`, as they would be sent to `studymate_append` with no key set."""

    def __init__(self, session_id: str, plain_messages: list[dict[str, Any]]) -> None:
        self._session_id = session_id
        # This is `sha256(jsonb_send(messages))`.
        self._digest = r"\x" + _message_text.digest("\x01" + _as_jsonb_prints(plain_messages))

    def stored(self) -> str:
        return _message_text.RECEIPT.encode(self._digest, self._session_id)

    def check(self, earlier: str | None = None) -> None:
        """`earlier` comes back only where the key had been used."""
        if earlier is not None and _message_text.RECEIPT.decode(earlier, self._session_id) != self._digest:
            raise StudyMateError(
                "This key was already used in this conversation, for other content", "CONSTRAINT_VIOLATION"
            )


def _as_jsonb_prints(value: object) -> str:
    if isinstance(value, dict):
        names = sorted(value, key=lambda name: (len(name.encode()), name))
        return "{" + ", ".join(f"{_json_text(name)}: {_as_jsonb_prints(value[name])}" for name in names) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_jsonb_prints, value)) + "]"
    if isinstance(value, float):
        return format(Decimal(_json_text(value)), "zf")
    return _json_text(value)
