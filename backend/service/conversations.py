"""What a caller may do with conversations."""

from uuid import uuid4

from ..db.steps import Steps, run_steps, step
from ..db.store import Store, run
from ..errors import StudyMateError
from ..storage.conversations import Conversation, ConversationRow, Page, is_course_conversation_id, list_conversations
from ..storage.messages import MessageRow, draft_turn
from .caller import Caller, unauthorized


def _not_found() -> StudyMateError:
    return StudyMateError("Conversation not found", "NOT_FOUND")


class Conversations:
    """Another learner's conversation looks the same as one that does not exist."""

    def __init__(self, caller: Caller, store: Store) -> None:
        self._caller, self._store = caller, store

    def create(self, user_id: str | None, title: str | None) -> ConversationRow:
        return run(self._store, Conversation(uuid4(), self._caller.acting_for(user_id)).create(title))

    def describe(self, conversation_id: str) -> ConversationRow:
        if row := run(self._store, self._conversation(conversation_id).describe()):
            return row
        raise _not_found()

    def of_user(self, user_id: str | None, limit: int, before: str | None = None) -> list[ConversationRow]:
        return run(self._store, list_conversations(self._caller.acting_for(user_id), limit, before))

    def add_turn(
        self, conversation_id: str, user_message: str, assistant_response: str, metadata: object, key: str | None
    ) -> list[MessageRow]:
        conversation, is_trusted = self._conversation(conversation_id), self._caller.is_trusted
        turn = draft_turn(user_message, assistant_response, metadata)
        # No other operation makes a course conversation, and deciding reads nothing else.
        may_create = is_trusted and is_course_conversation_id(conversation.id)
        return run(self._store, conversation.append(turn, key, create=may_create, as_learner=not is_trusted))

    def history(self, conversation_id: str, limit: int, before: int | None = None) -> list[MessageRow]:
        return self._rows(step(self._conversation(conversation_id).page(limit, before=before)), _not_found())

    def history_if_owned(self, conversation_id: str, user_id: str | None, limit: int) -> list[MessageRow]:
        conversation = Conversation(conversation_id, self._caller.acting_for(user_id), field="conversation_id")
        return self._rows(step(conversation.page(limit)), unauthorized())

    def search(self, conversation_id: str, query: str, limit: int) -> list[MessageRow]:
        return self._rows(self._conversation(conversation_id).search(query, limit), _not_found())

    def _conversation(self, conversation_id: str) -> Conversation:
        return Conversation(conversation_id, self._caller.user_id, field="conversation_id")

    def _rows(self, steps: Steps[Page], if_unknown: StudyMateError) -> list[MessageRow]:
        page = run_steps(self._store, steps)
        if not page.found:
            raise if_unknown
        return page.rows
