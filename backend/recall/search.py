"""Recalling a learner's messages, and indexing ahead of that. Importing this loads numpy."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import islice

import numpy as np

from ..db.steps import Steps, step
from ..errors import StudyMateError
from ..llm.embeddings import Embedder, EmbedderDown, configured_embedder
from ..storage.messages import Message
from ..storage.profile import BREAK_SECONDS
from ..storage.tokens import estimate_tokens
from ..zones import on_local_clock
from ._blocks import checksum
from ._calendar import Calendar
from ._history import History, Scores
from ._index import LearnerIndex
from ._matching import stem
from ._query import read_query
from ._ranking import rank, read_signs
from ._terms import TermReader, letters_worth
from ._updates import with_updates
from .recalled import Place

# Places of messages, each with those of its updates.
_Places = dict[Place, tuple[Place, ...]]

_EMBEDDED_BY_A_RECALL = 32
_EMBEDDED_AT_ONCE = 128
_BYTES_TO_A_TOKEN = 4  # At most.
_MOST_CONFLICTS = 5
_PASSAGE_CHARS = 800


@dataclass(frozen=True, kw_only=True)
class Search:
    """What to recall."""

    query: str
    limit: int | None
    # For all the messages together.
    max_tokens: int | None = None
    # A message of more tokens than this is neither read nor returned.
    longest: int | None = None
    # Messages that the caller has already, as positions in one conversation.
    session_id: str | None = None
    shown: Collection[int] = ()
    # What "yesterday" is counted from. By default it is the database's time.
    now: float | None = None
    # Whose days the query names, and on whose clock the messages are dated.
    zone: tzinfo = UTC


@dataclass(frozen=True, kw_only=True)
class Indexed:
    """How many messages a call indexed by their words, and how many it gave vectors."""

    messages: int
    embedded: int


def recall(user_id: str, search: Search) -> Steps[list[Message]]:
    """Best first."""
    return [message for message, _ in (yield from recall_with_updates(user_id, search))]


def recall_with_updates(user_id: str, search: Search) -> Steps[list[tuple[Message, tuple[Place, ...]]]]:
    """Each message, best first, with the places of the later ones that bring it up to date."""
    if not search.query.strip() or search.limit == 0:
        return []
    embedder = configured_embedder()
    index = LearnerIndex(user_id, embedder, longest=search.longest and search.longest * _BYTES_TO_A_TOKEN)
    yield from index.load()
    places = {}
    if index.blocks:
        places = yield from _best_places(index, embedder, search)
    if index.is_worth_saving:
        yield from index.save()
    if not places:
        return []
    # The text is never taken from the index, so a message that has gone meanwhile is not returned.
    messages = yield from step(index.rows.messages(list(places)))
    messages = [replace(message, created_at=on_local_clock(message.created_at, search.zone)) for message in messages]
    return [(message, places[message.session_id, message.position]) for message in messages]


def catch_up(user_id: str) -> Steps[Indexed]:
    """Index all of a learner's messages, with vectors if there is an embedder. Each batch is saved as it is done."""
    embedder = configured_embedder()
    embedded = 0
    for _ in range(_MOST_CONFLICTS):
        index = LearnerIndex(user_id, embedder)
        yield from index.load()
        while (yield from index.save()):
            added = 0
            if embedder:
                added = yield from _embed_batch(index, embedder)
            if not added:
                return Indexed(messages=index.newly_indexed, embedded=embedded)
            embedded += added
    raise StudyMateError(
        "This learner's index could not be saved: their messages keep changing, or the database is read-only",
        "DATABASE_ERROR",
    )


class Passages:
    """Cuts long texts for one query, which is read once at most."""

    def __init__(self, query: str) -> None:
        self._query = query

    @cached_property
    def _wanted(self) -> set[str]:
        return set(map(stem, read_query(self._query, (), Calendar(today=datetime.now(UTC).date())).terms))

    def best(self, text: str) -> str:
        """Of a long text, the stretch that has most of the query's words."""
        if len(text) <= _PASSAGE_CHARS:
            return text
        reader = TermReader()

        def found_from(start: int) -> float:
            terms = set(reader.read(text[start : start + _PASSAGE_CHARS]))
            return sum(map(letters_worth, self._wanted.intersection(map(stem, terms))))

        half = _PASSAGE_CHARS // 2
        start = max(range(0, len(text) - half, half), key=found_from)
        end = start + _PASSAGE_CHARS
        opening = "…" if start else ""
        closing = "…" if end < len(text) else ""
        return opening + text[start:end] + closing


def _embed_batch(index: LearnerIndex, embedder: Embedder) -> Steps[int]:
    try:
        dimensions = embedder.embed(["How long is a vector?"]).shape[1]
        return (yield from index.embed(embedder, dimensions, _EMBEDDED_AT_ONCE))
    except EmbedderDown as failure:
        raise StudyMateError(f"{failure}. What was done is kept. Check STUDYMATE_EMBEDDING_MODEL.") from None


def _best_places(index: LearnerIndex, embedder: Embedder | None, search: Search) -> Steps[_Places]:
    history = History(index.blocks)
    stored_question = _take_question(history, search)
    if not len(history):
        return stored_question
    now = search.now or index.now
    last_spoke = min(now, history.at.max())
    last_visit = _last_visit(history, now) or last_spoke
    today, spoke, visit = (datetime.fromtimestamp(at, search.zone).date() for at in (now, last_spoke, last_visit))
    calendar = Calendar(today=today, zone=search.zone, last_spoke=spoke, last_visit=visit)
    query = read_query(search.query, history.speakers, calendar)
    closeness = None
    if embedder and query.terms:
        closeness = yield from _closeness(index, history, embedder, query.subject)
    wanted = ~history.among(search.session_id, search.shown) & ~history.repeats(search.session_id)
    if search.longest is not None:
        wanted &= history.tokens <= search.longest
    signs = read_signs(history, query, closeness, wanted)
    best, updates = with_updates(history, signs, rank(history, signs), wanted, search.limit)
    if search.max_tokens is not None:
        best = best[history.tokens[best] <= search.max_tokens]  # One that could never fit must not end the list.
        best = best[np.cumsum(history.tokens[best]) <= search.max_tokens]
    places = {}
    for number in best[: search.limit].tolist():
        places[history.place(number)] = tuple(map(history.place, updates.get(number, ())))
    tokens = history.tokens[best].sum() + estimate_tokens(search.query) * len(stored_question)
    if search.max_tokens is None or tokens <= search.max_tokens:
        places |= stored_question
    return dict(islice(places.items(), search.limit))


def _take_question(history: History, search: Search) -> _Places:
    """An app stores a question before it searches for it. That must change nothing, so it leaves the history.

    Returns its place, unless the caller has it already.
    """
    is_query = history.from_user & (history.checksum == checksum(search.query))
    if not is_query.any():
        return {}
    shown = is_query & history.among(search.session_id, search.shown)
    unanswered = is_query & history.asks & history.ends_conversation() & ~shown
    forks_copies = is_query & history.repeats(search.session_id)
    offered = np.flatnonzero(unanswered & ~forks_copies)
    places: _Places = dict.fromkeys(map(history.place, offered.tolist()), ())
    history.leave_out(shown | unanswered | forks_copies)
    return places


def _last_visit(history: History, now: float) -> float | None:
    """When the latest message before this visit was written."""
    earlier = history.at[history.at < now - BREAK_SECONDS]
    return float(earlier.max()) if len(earlier) else None


def _closeness(index: LearnerIndex, history: History, embedder: Embedder, subject: str) -> Steps[Scores | None]:
    """Each message's in meaning, from 0 for unrelated texts to 1 for the same. None while the embedder is down."""
    try:
        [vector] = embedder.embed([subject])
        unrelated = embedder.unrelated_cosine
        yield from index.embed(embedder, len(vector), _EMBEDDED_BY_A_RECALL)
    except EmbedderDown:
        return None
    cosines = history.in_order([vectors.cosines(vector) for vectors in index.vectors])
    return (cosines - unrelated) / (1 - unrelated)
