"""What is known about a learner that bears on a query."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import UTC, tzinfo

from ..db.steps import Steps, arun_steps, step
from ..db.store import Store
from ..storage.notes import Note, Notebook
from .briefing import without_briefings
from .recalled import Recalled, without

# A prompt cannot use much of a longer message, and reading many of them would hold up a live turn.
_LONGEST_TOKENS = 8000


@dataclass(frozen=True, kw_only=True)
class Remembered:
    # Oldest first.
    notes: list[Note]
    # Best first.
    messages: list[Recalled]


def recall_for_prompt(
    user_id: str,
    query: str,
    *,
    limit: int,
    session_id: str | None = None,
    shown: Collection[int] = (),
    now: float | None = None,
    zone: tzinfo = UTC,
) -> Steps[list[Recalled]]:
    """Long messages are cut to a passage. `shown` are the positions in `session_id` that the prompt holds already."""
    if not query:
        return []
    from .search import Passages, Search, recall_with_updates  # Only now, since it loads numpy.

    passages = Passages(query)
    search = Search(
        query=query, limit=limit, longest=_LONGEST_TOKENS, session_id=session_id, shown=shown, now=now, zone=zone
    )
    recalled = []
    for message, updates in (yield from recall_with_updates(user_id, search)):
        values = {field.name: getattr(message, field.name) for field in fields(message)}
        values["content"] = passages.best(without_briefings(message.content))
        recalled.append(Recalled(**values, updated_by=updates))
    beyond_limit = {place for each in recalled for place in each.updated_by} - {each.place for each in recalled}
    return without(recalled, beyond_limit)


async def remembered(
    store: Store,
    user_id: str,
    query: str,
    *,
    limit: int = 5,
    session_id: str | None = None,
    shown: Collection[int] = (),
    now: float | None = None,
    zone: tzinfo = UTC,
) -> Remembered:
    """A learner's notes, and the messages that `recall_for_prompt` gives."""

    def steps() -> Steps[Remembered]:
        notes = yield from step(Notebook(user_id).notes())
        messages = yield from recall_for_prompt(
            user_id, query, limit=limit, session_id=session_id, shown=shown, now=now, zone=zone
        )
        return Remembered(notes=notes, messages=messages)

    return await arun_steps(store, steps())
