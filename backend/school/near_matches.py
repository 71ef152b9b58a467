"""Suggesting the learner who was meant, when an id finds nobody."""

import difflib
from dataclasses import dataclass

from ..db.store import Store
from ..storage.people import find_aliases
from ..storage.personal_data import known_learners
from ..unicode import normalize

_MOST_NAMED = 5
_LIKENESS_OF_A_TYPO = 0.8


@dataclass(frozen=True, kw_only=True)
class NearMatches:
    ids: list[str]
    # They differ only in capitals, accents, spaces or punctuation, and so are very likely the one meant.
    are_respellings: bool

    @property
    def question(self) -> str:
        """A "Did you mean" to add to an error, or nothing if no id is near."""
        return f" Did you mean {' or '.join(map(repr, self.ids))}?" if self.ids else ""


async def near_matches(store: Store, user_id: str) -> NearMatches:
    if owners := (await find_aliases(store, [user_id], "", None)).get(user_id):  # It is an address, or a school's id.
        return NearMatches(ids=sorted(owners)[:_MOST_NAMED], are_respellings=True)
    by_letters: dict[str, list[str]] = {}
    for known in sorted(await known_learners(store)):
        by_letters.setdefault(_letters(known), []).append(known)
    wanted = _letters(user_id)
    if wanted in by_letters:
        return NearMatches(ids=by_letters[wanted][:_MOST_NAMED], are_respellings=True)
    close = difflib.get_close_matches(wanted, by_letters, _MOST_NAMED, _LIKENESS_OF_A_TYPO)
    return NearMatches(ids=[by_letters[letters][0] for letters in close], are_respellings=False)


def _letters(user_id: str) -> str:
    decomposed = normalize("NFKD", user_id).casefold()
    return "".join(filter(str.isalnum, decomposed)) or user_id
