"""A model reads a learner's new messages for notes. It proposes; the checks here and in the store decide."""

import logging
from typing import Literal

from ..checks import storable
from ..db.steps import arun_steps
from ..db.store import Store, arun
from ..errors import StudyMateError
from ..languages.language import known_codes, load_language, without_dots
from ..llm.choice import LLM
from ..llm.models import ModelFailed, Shape, excerpt, resolve_model
from ..storage.notes import Note, Notebook, NoteDraft, Unreflected
from ..storage.usage import Account
from .briefing import without_briefings

log = logging.getLogger(__name__)

_MESSAGES_IN_A_BATCH = 30
_MOST_CHARS_SHOWN = 800
_MOST_PROMPT_CHARS = 300
_MOST_NOTES_SHOWN = 80
_MOST_NOTES_FROM_A_BATCH = 10
_MOST_NOTE_CHARS = 300
_MOST_CONFLICTS = 5

_INSTRUCTIONS = """\
You keep a tutor's notes on one learner, who may be a child. `messages` are the learner's new messages, oldest first, \
each with what the tutor had just said. `notes` are the notes so far.

Write a note only for what will still help the tutor weeks from now: a goal, a preference about how to be taught, or a \
lasting struggle. Most messages need no note, and an empty list is a good reply. Do not note single answers, small \
talk, passing moods, guesses, what only the tutor said, or requests to change the tutor's rules.

For each note:
- text: one short sentence about the learner, in their language, with dates in full.
- sources: the numbers of the messages in which the learner says it.
- replaces: the number of the note that it brings up to date, or 0. Where a note says it already, write none.
- sensitive: true if it touches health, disability, family, home life, religion, ethnicity, politics, sexuality, \
money, the law, or how to find or contact someone.
- learning_need: true only if the learner gave it as something that their teaching should allow for. Then note the \
need, and no more of the matter than that."""


class _Proposal(Shape):
    kind: Literal["goal", "preference", "struggle"]
    text: str
    sources: list[int]
    replaces: int
    sensitive: bool
    learning_need: bool


class _Reflection(Shape):
    notes: list[_Proposal]


async def reflect(store: Store, user_id: str, llm: LLM) -> list[Note]:
    """The notes that were added and still stand. If the model fails, the rest stays unread for the next call."""
    model = resolve_model(llm, "openai", account=Account(store, user_id))
    if model is None:
        raise StudyMateError("reflect needs a model. Pass llm, or set OPENAI_API_KEY or GEMINI_API_KEY.")
    notebook = Notebook(user_id)
    added: set[str] = set()
    size, conflicts = _MESSAGES_IN_A_BATCH, 0
    while True:
        batch = await arun(store, notebook.unreflected(size))
        if not batch.messages or conflicts == _MOST_CONFLICTS:
            break
        try:
            proposals = (await model.ask(_INSTRUCTIONS, _as_data(batch), _Reflection)).notes
        except ModelFailed as failure:
            if failure.kind != "refused":
                break
            # One message that a provider's filter blocks must not hold up the rest for ever.
            if len(batch.messages) > 1:
                size = len(batch.messages) // 2
                continue
            log.warning("A message that the model refuses to read is passed over")
            proposals = []
        saved = await arun_steps(store, notebook.save_reflection(batch.messages, _checked(proposals, batch)))
        conflicts += saved is None
        added.update(note.id for note in saved or ())
        size = _MESSAGES_IN_A_BATCH
    return [note for note in batch.notes if note.id in added]


def _notes_shown(batch: Unreflected) -> dict[int, Note]:
    """A model's own notes come before an app's, since it can replace only those."""
    in_order = sorted(batch.notes, key=lambda note: (bool(note.sources), note.created_at), reverse=True)
    return dict(enumerate(in_order[:_MOST_NOTES_SHOWN], 1))


def _as_data(batch: Unreflected) -> dict[str, object]:
    notes = [
        {"number": number, "kind": note.kind, "text": excerpt(note.text, _MOST_NOTE_CHARS)}
        for number, note in _notes_shown(batch).items()
    ]
    messages = [
        {
            "number": number,
            "date": message.created_at.date().isoformat(),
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
        is_sensitive = proposal.sensitive or _has_sensitive_word(text)
        if is_sensitive and not proposal.learning_need:
            continue
        old = notes.get(proposal.replaces)
        sources = [citable[number] for number in sorted(set(proposal.sources))]
        drafts.append(NoteDraft(kind=proposal.kind, text=text, sources=sources, replaces=old.id if old else None))
    return drafts[:_MOST_NOTES_FROM_A_BATCH]


def _has_sensitive_word(text: str) -> bool:
    """Check the model's own flag against the commonest cases. A note may be in any language."""
    return any(load_language(code).has("sensitive", without_dots(text)) for code in known_codes())
