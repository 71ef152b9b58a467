"""Which messages answer a query, best first.

A score is a weighted sum of signs that each run from 0 to 1. The weights are round numbers, chosen with LoCoMo in
view. Halving any one, or raising it by half, moved the figures there by under two points, about their standard error.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ._history import Flags, History, Numbers, Scores
from ._matching import Vocabulary, is_everyday
from ._query import Query
from ._terms import letters_worth

WEIGHTS = {
    "words": 1.0,  # The message has the query's words.
    "question": 0.5,  # The question before it has them. An answer seldom repeats its question.
    "window": 1.5,  # They are spread over it and the two messages on either side.
    "conversation": 0.75,  # They are in its conversation.
    "date": 3.0,  # It was written at a time that the query names.
    "speaker": 1.0,  # Its writer is the one whom the query names.
    "substance": 0.5,  # It says more than "ok".
    "meaning": 2.0,  # Its embedding, with its neighbours', is close to the query's.
}
_WINDOW = 2
_SATURATION = 1.2  # BM25's k1.
_LENGTH_PENALTY = 0.6  # BM25's b.
_DAY = 86_400
# People tell of a day's events over the days that follow.
_DAYS_TO_FADE_AFTER = 5
_DAYS_TO_FADE_BEFORE = 1
# A minute past midnight is another day, and must not win by being a longer message.
_NEAR_MISS = 0.7
# Of "the week before 3 May", what was said on 3 May.
_TOLD_THEN = 0.8

# Nothing is relevant unless one message is from a time that the query names, or has a short word's worth of it,
_ENOUGH_LETTERS = 3
# or is this close to it in meaning, where unrelated texts are at 0 and the same text is at 1.
_CLOSE_ENOUGH = 0.3
# Once something is relevant, so is a message that has this much of the best one's "meaning".
_WORTH_A_LOOK = 0.25
# With this share of a learner's messages in Spanish, French or Portuguese, a bare word may be too.
_ROMANCE_SHARE = 0.05


@dataclass(frozen=True, kw_only=True)
class Signs:
    """What speaks for each message, by the names of `WEIGHTS`, and which may be returned at all."""

    values: dict[str, Scores]
    relevant: Flags
    # A bit for each of the query's telling terms that the message has, or the question that it answers.
    terms_held: Numbers


def rank(history: History, signs: Signs) -> Numbers:
    """The numbers of the relevant messages, best first. Of equals, the newer comes first."""
    scores = np.zeros(len(history), np.float32)
    for name, values in signs.values.items():
        scores += WEIGHTS[name] * values
    numbers = np.flatnonzero(signs.relevant)
    return numbers[np.lexsort((-history.at[numbers], -scores[numbers]))]


def read_signs(history: History, query: Query, closeness: Scores | None, wanted: Flags) -> Signs:
    """`closeness` is each message's in meaning, or NaN where it has no vector. The rest of `wanted` play no part."""
    values = {
        "date": _nearness_in_time(history, query),
        "speaker": _is_speaker(history, query).astype(np.float32),
        "substance": history.length / (history.length + history.length.mean() + 1),
    }
    in_period = (values["date"] >= _TOLD_THEN) & wanted
    if not query.terms:
        return Signs(values=values, relevant=in_period, terms_held=np.zeros(len(history), np.intp))

    uses = _count_uses(history, query, wanted)
    values |= _by_words(history, uses.values())
    telling = {term: counts for term, counts in uses.items() if not is_everyday(term)} or uses
    has_enough = _has_enough(telling) or bool(in_period.any())
    relevant = (values["window"] > 0) | (values["date"] > 0.5)
    if closeness is not None:
        closeness = np.where(wanted, closeness, np.nan)
        values["meaning"] = _by_meaning(history, closeness)
        relevant |= (closeness >= _CLOSE_ENOUGH) | (values["meaning"] > _WORTH_A_LOOK)
        has_enough |= bool((closeness >= _CLOSE_ENOUGH).any())
    terms_held = np.zeros(len(history), np.intp)
    for bit, counts in enumerate(telling.values()):
        terms_held[counts > 0.5] |= 1 << bit
    terms_held |= history.earlier(terms_held * history.asks)
    return Signs(values=values, relevant=relevant & wanted & has_enough, terms_held=terms_held)


class _Bm25:
    """Scores for one kind of text (messages, windows or conversations), added up a term at a time."""

    def __init__(self, lengths: Scores) -> None:
        relative = lengths / max(float(lengths.mean()), 1)
        self._damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative)
        self._scores = np.zeros(len(lengths), np.float32)

    def add(self, counts: Scores) -> None:
        texts_with_term = float(np.minimum(counts, 1).sum())
        rarity = np.log1p((len(counts) - texts_with_term + 0.5) / (texts_with_term + 0.5))
        self._scores += np.float32(rarity) * counts / (counts + self._damping)

    def shares_of_best(self) -> Scores:
        return _shares_of_best(self._scores)


def _count_uses(history: History, query: Query, wanted: Flags) -> dict[str, Scores]:
    """For each of the query's terms, how often each message uses it. Near matches count in part."""
    has_romance = query.is_romance
    if has_romance is None:
        has_romance = bool(history.is_romance.mean() >= _ROMANCE_SHARE)
    vocabulary = Vocabulary(history.blocks, has_romance=has_romance)
    # That the query was asked before does not show that its words are the learner's, or spelt right.
    others = wanted & (history.checksum != query.checksum)
    uses = {}
    for term in query.terms:
        forms = vocabulary.forms(term)
        counts = history.count_uses(dict.fromkeys(forms, 1))
        near = vocabulary.near(term, is_used=bool((counts * others).any()))
        counts += history.count_uses({other: share for other, share in near.items() if other not in forms})
        uses[term] = counts * wanted
    return uses


def _has_enough(uses: dict[str, Scores]) -> bool:
    # Squared, since a distant match says very little.
    letters_found = sum(letters_worth(term) * np.square(np.minimum(counts, 1)) for term, counts in uses.items())
    return bool(np.max(letters_found) >= min(_ENOUGH_LETTERS, sum(map(letters_worth, uses)) / 2))


def _by_words(history: History, uses: Iterable[Scores]) -> dict[str, Scores]:
    messages = _Bm25(history.length)
    windows = _Bm25(history.length + history.around(history.length, _WINDOW))
    conversations = _Bm25(history.by_conversation(history.length))
    for counts in uses:
        if not counts.any():
            continue
        messages.add(counts)
        windows.add(counts + history.around(counts, _WINDOW))
        conversations.add(history.by_conversation(counts))
    words = messages.shares_of_best()
    return {
        "words": words,
        "question": history.earlier(words * history.asks),
        "window": windows.shares_of_best(),
        "conversation": conversations.shares_of_best()[history.conversation],
    }


def _by_meaning(history: History, closeness: Scores) -> Scores:
    known = ~np.isnan(closeness)
    if not known.any():
        return np.zeros(len(history), np.float32)
    # A message that has no vector yet counts as an ordinary one.
    above_usual = np.where(known, closeness - closeness[known].mean(), 0)
    blended = above_usual + history.around(above_usual, 1) / 3
    # Where nothing stands out, small differences must stay small.
    scaled = blended / max(float(blended.max()), _CLOSE_ENOUGH)
    return scaled.astype(np.float32)


def _nearness_in_time(history: History, query: Query) -> Scores:
    nearness = np.zeros(len(history), np.float32)
    for start, end, told_by in query.periods:
        if told_by is not None:
            days_early = np.maximum(start - history.at, 0) / _DAY
            days_late = np.maximum(history.at - told_by, 0) / _DAY
            faded = np.exp(-days_early / _DAYS_TO_FADE_BEFORE - days_late / _DAYS_TO_FADE_AFTER)
            nearness = np.maximum(nearness, np.minimum(faded, _NEAR_MISS).astype(np.float32))
            nearness[(end < history.at) & (history.at <= told_by) & (nearness < 1)] = _TOLD_THEN
        nearness[(start <= history.at) & (history.at <= end)] = 1
    return nearness


def _is_speaker(history: History, query: Query) -> Flags:
    flags: Flags = np.zeros(len(history), bool)
    if query.speaker:
        flags = history.speaker == history.speakers.index(query.speaker)
    elif query.from_user is not None:
        flags = history.from_user == query.from_user
    return flags


def _shares_of_best(scores: Scores) -> Scores:
    best = scores.max()
    return scores / best if best > 0 else scores
