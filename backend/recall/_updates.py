"""Which later messages bring an earlier one up to date, and an order in which they come before it."""

from collections import defaultdict
from functools import cache

import numpy as np

from ._history import Flags, History, Numbers, Scores
from ._manner import Claim
from ._matching import stem
from ._ranking import Signs

# For a message's number, those of the messages that update it.
Updates = dict[int, list[int]]

_FEWEST_CHECKED = 16
_MOST_CHECKED = 60  # As many as a context can quote.
_MOST_CHANGES = 24  # Of the messages that tell of a change, this many of the best are read, and this many others.
_MOST_UPDATES = 2
_LEADERS = 5
_MOST_WITH_RARE_WORDS = 4
_MOST_TERMS_OF_AN_AFTERTHOUGHT = 4

# How alike two messages must be for the later to update the earlier, by the later's `Claim`: none, a statement, a
# hinted change and a plain change. It takes least where both have the query's words and the later is a leader anyway.
_NEVER = np.inf
_ALIKE_AS_A_LEADER = np.array([_NEVER, 0.2, 0.12, 0])
_ALIKE_AS_AN_ANSWER = np.array([_NEVER, 0.5, 0.4, 0.2])
# Where both give a figure, such as a day or a grade, one of the query's words is enough.
_ALIKE_WITH_A_NEW_FIGURE = np.array([_NEVER, _NEVER, 0.2, 0.15])
# Otherwise, the words that they share must be rare. It takes most where the earlier lacks the query's words.
_ALIKE_AS_A_SEQUEL = np.array([_NEVER, _NEVER, 0.5, 0.33])
_ALIKE_AFTER_THE_BEST = np.array([_NEVER, _NEVER, 0.5, 0.15])
_ALIKE_IN_PASSING = np.array([_NEVER, _NEVER, _NEVER, 0.5])


def with_updates(
    history: History, signs: Signs, ranked: Numbers, wanted: Flags, limit: int | None
) -> tuple[Numbers, Updates]:
    """The ranking, with each message's updates moved up to stand before it. Any of `wanted` may be an update."""
    if not len(ranked):
        return ranked, {}
    checked = ranked[: np.clip(limit or _MOST_CHECKED, _FEWEST_CHECKED, _MOST_CHECKED)]
    candidates = _Candidates(history, signs, ranked, _worth_reading(history, ranked, wanted, checked))
    order: list[int] = []
    updates: Updates = {}
    timely = signs.values["date"].round(1)

    def place(number: int) -> None:
        if number in updates:
            return
        updates[number] = candidates.updates_of(number)
        for update in updates[number]:
            if timely[update] >= timely[number]:  # One who asks what was said in March wants that first.
                place(update)
        order.append(number)
        for update in updates[number]:
            place(update)

    for number in checked.tolist():
        place(number)
    return np.concatenate([order, ranked[~np.isin(ranked, order)]]), updates


class _Candidates:
    """Some messages, compared with each other. In a table of pairs, the row is the old one and the column the new."""

    def __init__(self, history: History, signs: Signs, ranked: Numbers, numbers: Numbers) -> None:
        self._history = history
        old, new = numbers[:, None], numbers
        self._numbers: list[int] = new.tolist()
        self._forms: defaultdict[str, set[str]] = defaultdict(set)
        self._words = self._read(new)
        self._having = cache(self._messages_with)

        claim, held = history.claim[new], signs.terms_held
        is_leader = np.isin(new, ranked[:_LEADERS])
        has_some = held[old] & held[new] != 0
        has_all = has_some & (held[old] & ~held[new] == 0)
        # "The exam has moved" is about "my maths exam", and "my French exam has moved" is not.
        is_another = has_some & ~has_all & history.is_specific[new]
        may_overrule = _may_overrule(history, new, old) & ~is_another

        likeness = _likeness(self._words)
        sure = _is_afterthought(history, new, old)
        sure |= has_some & is_leader & (claim == Claim.PLAIN_CHANGE)
        sure |= has_all & is_leader & (likeness >= _ALIKE_AS_A_LEADER[claim])
        sure |= has_all & (likeness >= _ALIKE_AS_AN_ANSWER[claim])
        has_figure = np.array([any(map(str.isdecimal, own)) for own in self._words])
        sure |= has_some & has_figure[:, None] & has_figure & (likeness >= _ALIKE_WITH_A_NEW_FIGURE[claim])
        if_rare = likeness >= np.where(held[old] != 0, _ALIKE_AS_A_SEQUEL[claim], _ALIKE_IN_PASSING[claim])
        if_rare |= (old == ranked[0]) & (likeness >= _ALIKE_AFTER_THE_BEST[claim])
        self._sure = sure
        self._possible = may_overrule & (sure | if_rare)

    def updates_of(self, number: int) -> list[int]:
        old = self._numbers.index(number)
        updates = []
        for new in self._possible[old].nonzero()[0].tolist():
            if self._sure[old, new] or self._are_rare(self._words[old] & self._words[new], number):
                updates.append(self._numbers[new])
            if len(updates) == _MOST_UPDATES:
                break
        return updates

    def _read(self, numbers: Numbers) -> list[set[str]]:
        """Each message's words, as stems."""
        terms = self._history.terms_of(numbers)
        stems = {term: stem(term) for term in set().union(*terms)}
        for term, root in stems.items():
            self._forms[root].add(term)
        return [{stems[term] for term in own} for own in terms]

    def _are_rare(self, words: set[str], old: int) -> bool:
        """Only what the same side has stated counts, so that lessons on a subject do not make its name common."""
        history = self._history
        is_stated = (history.from_user == history.from_user[old]) & (history.claim > Claim.NONE)
        has_all = np.logical_and.reduce([is_stated, *(self._having(word) for word in words)])
        return bool(has_all.sum() <= _MOST_WITH_RARE_WORDS)

    def _messages_with(self, word: str) -> Flags:
        return self._history.count_uses(dict.fromkeys(self._forms[word], 1)) > 0


def _worth_reading(history: History, ranked: Numbers, wanted: Flags, checked: Numbers) -> Numbers:
    """Those to be checked, and some that tell of a change: the plainest changes first, and of those the newest."""

    def in_order(numbers: Numbers) -> Numbers:
        return numbers[np.lexsort((-history.at[numbers], -history.claim[numbers].astype(int)))]

    is_change = (history.claim > Claim.STATEMENT) & wanted
    best_changes = ranked[is_change[ranked]][:_MOST_CHANGES]
    other_changes = in_order(np.flatnonzero(is_change))[:_MOST_CHANGES]
    return in_order(np.unique(np.concatenate([checked, best_changes, other_changes])))


def _may_overrule(history: History, new: Numbers, old: Numbers) -> Flags:
    """The old one states something, and its writer later wrote something else."""
    same_writer = (history.from_user[new] == history.from_user[old]) & (history.speaker[new] == history.speaker[old])
    is_news = (history.at[new] > history.at[old]) & (history.checksum[new] != history.checksum[old])
    flags: Flags = same_writer & is_news & (history.claim[old] > Claim.NONE)
    return flags


def _is_afterthought(history: History, new: Numbers, old: Numbers) -> Flags:
    """A short correction in the next turn, such as "I meant the 17th", does not repeat its subject."""
    is_next = (history.conversation[new] == history.conversation[old]) & (new - old <= 2)
    is_short = history.length[new] <= _MOST_TERMS_OF_AN_AFTERTHOUGHT
    flags: Flags = is_next & is_short & (history.claim[new] == Claim.PLAIN_CHANGE)
    return flags


def _likeness(words: list[set[str]]) -> Scores:
    """For each pair of messages, the cosine of their words: 0 with none in common, and 1 with all."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for number, own in enumerate(words):
        for word in own:
            holders[word].append(number)
    shared = [numbers for numbers in holders.values() if len(numbers) > 1]
    has = np.zeros((len(shared), len(words)), np.float32)
    for row, numbers in zip(has, shared, strict=True):
        row.put(numbers, 1)
    sizes = np.sqrt([len(own) or 1 for own in words])
    # Not `@`, whose threads would take longer to wake than this takes.
    likeness: Scores = np.einsum("wa,wb->ab", has, has) / np.outer(sizes, sizes)
    return likeness
