"""What makes one of a learner's answers the same answer in another file. Stored answers hold these keys for ever."""

import hashlib
from collections import Counter
from collections.abc import Mapping

from .log import Row


def answer_keys(rows: list[Row], set_aside: list[Row], renamed: Mapping[str, str]) -> list[str]:
    """A key for each of one learner's `rows`, which are in the file's order.

    With a time, it is the row itself. Without, it is the row and all the learner's rows before it. It is made of what
    the file says, so that a pass mark, a zone or a better reading of the same file adds nothing.
    """
    if not set_aside or rows[0].at is not None:
        return _keys(rows, renamed)
    everything = sorted([*rows, *set_aside], key=lambda row: row.line)
    keys = dict(zip(map(id, everything), _keys(everything, renamed), strict=True))
    return [keys[id(row)] for row in rows]


def _keys(rows: list[Row], renamed: Mapping[str, str]) -> list[str]:
    repeats: Counter[str] = Counter()
    keys, key = [], ""
    for row in rows:
        item, grade = row.written or (row.item, f"{row.correct:d}")
        identity = f"{renamed.get(row.topic, row.topic)}\0{item or ''}\0{grade}\0"
        if row.at is None:
            identity += key
        else:
            identity += f"{row.at if row.written_at is None else row.written_at:.3f}"
            repeats[identity] += 1
            identity += f"\0{repeats[identity]}"
        key = hashlib.blake2b(identity.encode(), digest_size=10).hexdigest()
        keys.append(key)
    return keys
