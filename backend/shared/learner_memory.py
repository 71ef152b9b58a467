"""What is remembered of one learner, across all of their conversations."""

from datetime import datetime

from ..checks import check_id, check_optional_count, check_text
from ..db.connect import StoreLike, as_store
from ..db.steps import Steps, arun_steps, run_steps
from ..db.store import arun, run
from ..errors import StudyMateError
from ..llm.choice import LLM
from ..process import wait_in_background
from ..recall.standing import CourseSummary, course_summaries
from ..storage.conversations import ConversationRow, list_conversations
from ..storage.messages import Message
from ..storage.notes import Note, Notebook, NoteKind
from ..storage.usage import Account
from ..zones import learner_zone


class _Learner:
    def __init__(self, store: StoreLike, user_id: str) -> None:
        """
        Args:
            store: A supabase client, or a store from `connect`. None means the store from settings.
                A signed-in client can read its own `notes` and `conversations`. The rest needs a trusted one.
            user_id: The learner. Their conversations are those that were stored with this id.
        """
        self.user_id = check_id(user_id, "user_id")
        self._store = as_store(store)
        self._notebook = Notebook(self.user_id)

    def _recall(self, query: object, limit: object, max_tokens: object, zone: object) -> Steps[list[Message]]:
        from ..recall.search import Search, recall

        search = Search(
            query=check_text(query, "query"),
            limit=check_optional_count(limit, "limit"),
            max_tokens=check_optional_count(max_tokens, "max_tokens"),
            zone=learner_zone(zone),
        )
        return (yield from recall(self.user_id, search))

    async def _reflect(self, llm: LLM, zone: str | None) -> list[Note]:
        from ..llm.models import resolve_model
        from ..recall.reflection import reflect

        model = resolve_model(llm, "openai", account=Account(self._store, self.user_id))
        if model is None:
            raise StudyMateError("reflect needs a model. Pass llm, or set OPENAI_API_KEY or GEMINI_API_KEY.")
        return await reflect(self._store, self.user_id, model, learner_zone(zone))


class LearnerMemory(_Learner):
    """The long-term memory of one learner. It holds no state, so make one wherever it is needed.

    Every method raises `StudyMateError` for bad input, a caller without the right or a database fault.
    """

    def recall(
        self, query: str, limit: int | None = 10, max_tokens: int | None = None, zone: str | None = None
    ) -> list[Message]:
        """The messages that bear on `query`, best first, within both limits. Empty when none does.

        `zone` is the learner's time zone, in which days are read and shown; by default `STUDYMATE_ZONE`, or else UTC.
        """
        return run_steps(self._store, self._recall(query, limit, max_tokens, zone))

    def remember(self, text: str, kind: NoteKind = "fact", key: str | None = None) -> Note:
        """Write a note of up to 2,000 characters. The same text, or a `key` used before, returns the first note."""
        return run_steps(self._store, self._notebook.remember(text, kind, key))

    def notes(self) -> list[Note]:
        """All of them, oldest first."""
        return run(self._store, self._notebook.notes(with_summaries=True))

    def forget(self, note_id: str) -> bool:
        """Remove a note, and the summaries that may repeat it, for good. False if this learner has no such note."""
        return run(self._store, self._notebook.forget(note_id))

    def reflect(self, llm: LLM = None, zone: str | None = None) -> list[Note]:
        """Have a model read the learner's new messages, and return the notes and summaries that it wrote.

        It raises if there is no model. If the model fails, what is left is read by the next call.
        Lessons are dated in `zone`, as for `recall`.
        """
        return wait_in_background(self._reflect(llm, zone))

    def courses(self) -> list[CourseSummary]:
        """The courses that they are taking, latest first, each with where they are and what is due."""
        return run_steps(self._store, course_summaries(self.user_id))

    def conversations(self, limit: int = 20, before: datetime | str | None = None) -> list[ConversationRow]:
        """Latest activity first. For the next page, `before` is the last one's `id` or its `updated_at`."""
        return run(self._store, list_conversations(self.user_id, limit, before))


class AsyncLearnerMemory(_Learner):
    """`LearnerMemory`, awaited. It works on any event loop, and blocks none."""

    async def recall(
        self, query: str, limit: int | None = 10, max_tokens: int | None = None, zone: str | None = None
    ) -> list[Message]:
        """The messages that bear on `query`, best first, within both limits. Empty when none does.

        `zone` is the learner's time zone, in which days are read and shown; by default `STUDYMATE_ZONE`, or else UTC.
        """
        return await arun_steps(self._store, self._recall(query, limit, max_tokens, zone))

    async def remember(self, text: str, kind: NoteKind = "fact", key: str | None = None) -> Note:
        """Write a note of up to 2,000 characters. The same text, or a `key` used before, returns the first note."""
        return await arun_steps(self._store, self._notebook.remember(text, kind, key))

    async def notes(self) -> list[Note]:
        """All of them, oldest first."""
        return await arun(self._store, self._notebook.notes(with_summaries=True))

    async def forget(self, note_id: str) -> bool:
        """Remove a note, and the summaries that may repeat it, for good. False if this learner has no such note."""
        return await arun(self._store, self._notebook.forget(note_id))

    async def reflect(self, llm: LLM = None, zone: str | None = None) -> list[Note]:
        """Have a model read the learner's new messages, and return the notes and summaries that it wrote.

        It raises if there is no model. If the model fails, what is left is read by the next call.
        Lessons are dated in `zone`, as for `recall`.
        """
        return await self._reflect(llm, zone)

    async def courses(self) -> list[CourseSummary]:
        """The courses that they are taking, latest first, each with where they are and what is due."""
        return await arun_steps(self._store, course_summaries(self.user_id))

    async def conversations(self, limit: int = 20, before: datetime | str | None = None) -> list[ConversationRow]:
        """Latest activity first. For the next page, `before` is the last one's `id` or its `updated_at`."""
        return await arun(self._store, list_conversations(self.user_id, limit, before))
