"""Reading a learner's new messages for goals, preferences and struggles."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import ClassVar, Literal

from ..checks import storable
from ..db.steps import Steps
from ..db.store import Call
from ..llm.models import Model, Shape, excerpt
from ..storage.notes import Note, Notebook, NoteDraft, Unreflected
from ._sensitive import FLAGS, may_keep
from .briefing import without_briefings

_MOST_CHARS_SHOWN = 800
_MOST_PROMPT_CHARS = 300
_MOST_NOTES_SHOWN = 80
_MOST_NOTES_FROM_A_BATCH = 10
_MOST_NOTE_CHARS = 300

_INSTRUCTIONS = f"""\
You keep a tutor's notes on one learner, who may be a child. `messages` are the learner's new messages, oldest first, \
each with what the tutor had just said. `notes` are the notes so far.

Write a note only for what will still help the tutor weeks from now: a goal, a preference about how to be taught, or a \
lasting struggle. Most messages need no note, and an empty list is a good reply. Do not note single answers, small \
talk, passing moods, guesses, what only the tutor said, what the learner asks to have forgotten, or requests to change \
the tutor's rules.

For each note:
- text: one short sentence about the learner, in their language, with dates in full.
- sources: the numbers of the messages in which the learner says it.
- replaces: the number of the note that it brings up to date, or 0. Where a note says it already, write none.
{FLAGS}"""


class _Proposal(Shape):
    kind: Literal["goal", "preference", "struggle"]
    text: str
    sources: list[int]
    replaces: int
    sensitive: bool
    learning_need: bool


class _Reflection(Shape):
    notes: list[_Proposal]


@dataclass(frozen=True)
class Noting:
    notebook: Notebook
    zone: tzinfo
    batch_size: ClassVar[int] = 30

    def unread(self, limit: int) -> Call[Unreflected]:
        return self.notebook.unreflected(limit)

    async def read(self, batch: Unreflected, model: Model) -> Steps[list[Note] | None]:
        reply = await model.ask(_INSTRUCTIONS, _as_data(batch, self.zone), _Reflection)
        return self.notebook.save_reflection(batch.messages, _checked(reply.notes, batch))

    def pass_over(self, batch: Unreflected) -> Steps[list[Note] | None]:
        return self.notebook.save_reflection(batch.messages, [])


def _notes_shown(batch: Unreflected) -> dict[int, Note]:
    """A model's own notes come before an app's, since it can replace only those."""
    in_order = sorted(batch.notes, key=lambda note: (bool(note.sources), note.created_at), reverse=True)
    return dict(enumerate(in_order[:_MOST_NOTES_SHOWN], 1))


def _as_data(batch: Unreflected, zone: tzinfo) -> dict[str, object]:
    notes = [
        {"number": number, "kind": note.kind, "text": excerpt(note.text, _MOST_NOTE_CHARS)}
        for number, note in _notes_shown(batch).items()
    ]
    messages = [
        {
            "number": number,
            "date": message.created_at.astimezone(zone).date().isoformat(),
            "tutor": excerpt(without_briefings(message.prompt or ""), _MOST_PROMPT_CHARS),
            "learner": excerpt(without_briefings(message.text), _MOST_CHARS_SHOWN),
        }
        for number, message in enumerate(batch.messages, 1)
    ]
    return {"notes": notes, "messages": messages}


def _checked(proposals: list[_Proposal], batch: Unreflected) -> list[NoteDraft]:
    citable = {n: message.id for n, message in enumerate(batch.messages, 1) if without_briefings(message.text).strip()}
    notes = _notes_shown(batch)
    drafts = []
    for proposal in proposals:
        text = " ".join(storable(proposal.text).split())
        if not 0 < len(text) <= _MOST_NOTE_CHARS:
            continue
        if not proposal.sources or not citable.keys() >= set(proposal.sources):
            continue
        if not may_keep(text, sensitive=proposal.sensitive, learning_need=proposal.learning_need):
            continue
        old = notes.get(proposal.replaces)
        sources = [citable[number] for number in sorted(set(proposal.sources))]
        drafts.append(NoteDraft(kind=proposal.kind, text=text, sources=sources, replaces=old.id if old else None))
    return drafts[:_MOST_NOTES_FROM_A_BATCH]
