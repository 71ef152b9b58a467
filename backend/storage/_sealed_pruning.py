"""The part of pruning that compares words, which SQL cannot do once they are encrypted."""

import unicodedata

from ..db.steps import Steps, step
from ..db.store import Call
from ._cipher import current_keys
from ._message_text import CONTENT, TITLE
from ._private_fields import ANSWERS, MARKS, TURNS
from ._renewing import renew
from .encryption import store_key

_WORDS_IN_A_QUOTE = 3
_SHORTEST_QUOTED_MESSAGE = 4


def prepare_to_prune(older_than_days: float) -> Steps[None]:
    yield from _drop_quoting_titles(older_than_days)
    keys = current_keys()
    # With several keys set, a rotation may have begun that the store has yet to hear of.
    if keys and (len(keys.by_id) > 1 or not (yield from step(store_key())).covers_all):
        # SQL finds each copy of a misconception by its stored form, so they must all be under one key.
        for table in (ANSWERS, MARKS, TURNS):
            yield from renew(table, keys)


def _drop_quoting_titles(older_than_days: float) -> Steps[None]:
    after: dict[str, object] = {}
    while page := (yield from step(Call("sealed_titles", {"days": older_than_days} | after, list, bulk=True))):
        quoting = set()
        for session_id, position, title, content in page:
            after = {"session_id": session_id, "position": position}
            if _quotes(TITLE.shown(title, session_id), CONTENT.shown(content, session_id)):
                quoting.add(session_id)
        if quoting:
            yield from step(Call("drop_titles", {"session_ids": sorted(quoting)}, writes=True))


def _quotes(title: str, content: str) -> bool:
    """As `studymate_private.quotes`."""
    words, said = _words(title), " ".join(_words(content))
    if len(said) >= _SHORTEST_QUOTED_MESSAGE and said in " ".join(words):
        return True
    starts = range(max(len(words) - _WORDS_IN_A_QUOTE + 1, 1))
    return bool(words) and any(" ".join(words[start : start + _WORDS_IN_A_QUOTE]) in said for start in starts)


def _words(text: str) -> list[str]:
    gaps = {ord(each): " " for each in set(text) if unicodedata.category(each)[0] in "PS"}
    return text.translate(gaps).lower().split()
