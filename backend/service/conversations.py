"""What a caller may do with conversations."""

from collections.abc import Iterable
from uuid import NAMESPACE_OID, uuid4, uuid5

from ..checks import check_id
from ..db.steps import Steps, run_steps, step
from ..db.store import Store, run
from ..errors import StudyMateError
from ..safety.alerting import Alerts
from ..safety.concerns import find_concern
from ..storage.chat_messages import as_shown, draft_chat
from ..storage.conversations import Conversation, ConversationRow, Page, is_course_conversation_id, list_conversations
from ..storage.editing import Editor
from ..storage.messages import Draft, Message, MessageRow, draft_turn
from .caller import Caller, unauthorized
from .screening import Screen


def _not_found() -> StudyMateError:
    return StudyMateError("Conversation not found", "NOT_FOUND")


def _writer(conversation: ConversationRow) -> str:
    """A conversation that nobody owns stands for whoever wrote in it."""
    return conversation.user_id or conversation.id


class ConversationService:
    """Reads and changes a caller's conversations. Another learner's looks the same as one that does not exist."""

    def __init__(self, caller: Caller, store: Store, screen: Screen | None = None) -> None:
        """What a learner writes goes through `screen`, which by default alerts those in the settings."""
        self._caller, self._store = caller, store
        self._screen = screen or Screen(store, Alerts.of())

    def create(self, user_id: str | None, title: str | None) -> ConversationRow:
        created = run(self._store, Conversation(uuid4(), self._caller.acting_for(user_id)).create(title))
        self._screen.check(_writer(created), title)
        return created

    def describe(self, conversation_id: str) -> ConversationRow:
        if row := run(self._store, self._conversation(conversation_id).describe()):
            return row
        raise _not_found()

    def of_user(self, user_id: str | None, limit: int, before: str | None = None) -> list[ConversationRow]:
        return run(self._store, list_conversations(self._caller.acting_for(user_id), limit, before))

    def add_turn(
        self, conversation_id: str, user_message: str, assistant_response: str, metadata: object, key: str | None
    ) -> list[MessageRow]:
        conversation = self._conversation(conversation_id)
        return self._append(conversation, draft_turn(user_message, assistant_response, metadata), key)

    def add(self, conversation_id: str, messages: object, key: str | None) -> list[Message]:
        drafts = draft_chat(messages)
        if not self._caller.is_trusted:
            self.describe(conversation_id)
        return [as_shown(row) for row in self._append(self._conversation(conversation_id), drafts, key)]

    def update_message(self, conversation_id: str, message_id: str, content: object, metadata: object) -> Message:
        message = run_steps(self._store, self._editor(conversation_id).update_message(message_id, content, metadata))
        if content is not None:
            self._screen_messages([message])
        return message

    def delete_message(self, conversation_id: str, message_id: str) -> bool:
        return run(self._store, self._editor(conversation_id).delete_message(message_id))

    def truncate(self, conversation_id: str, after: int) -> int:
        return run(self._store, self._editor(conversation_id).truncate(after))

    def fork(self, conversation_id: str, at: int | None, key: str | None) -> ConversationRow:
        """Copy a conversation, under an id that the caller cannot choose. The same `key` gives the same fork."""
        editor, fork_id = self._editor(conversation_id), uuid4()
        if key is not None:
            fork_id = uuid5(NAMESPACE_OID, f"{conversation_id}\0{check_id(key, 'key')}")
        return self.describe(run_steps(self._store, editor.fork(at, fork_id)))

    def rename(self, conversation_id: str, title: str | None) -> ConversationRow:
        run(self._store, self._editor(conversation_id).rename(title))
        renamed = self.describe(conversation_id)
        self._screen.check(_writer(renamed), title)
        return renamed

    def delete(self, conversation_id: str) -> None:
        run(self._store, self._editor(conversation_id).delete())

    def history(self, conversation_id: str, limit: int, before: int | None = None) -> list[MessageRow]:
        return self._rows(step(self._conversation(conversation_id).page(limit, before=before)), _not_found())

    def history_if_owned(self, conversation_id: str, user_id: str | None, limit: int) -> list[MessageRow]:
        conversation = Conversation(conversation_id, self._caller.acting_for(user_id), field="conversation_id")
        return self._rows(step(conversation.page(limit)), unauthorized())

    def search(self, conversation_id: str, query: str, limit: int) -> list[MessageRow]:
        return self._rows(self._conversation(conversation_id).search(query, limit), _not_found())

    def _conversation(self, conversation_id: str) -> Conversation:
        return Conversation(conversation_id, self._caller.user_id, field="conversation_id")

    def _append(self, conversation: Conversation, drafts: list[Draft], key: str | None) -> list[MessageRow]:
        is_trusted = self._caller.is_trusted
        # No other operation makes a course conversation, and deciding reads nothing else.
        may_create = is_trusted and is_course_conversation_id(conversation.id)
        rows = run(self._store, conversation.append(drafts, key, create=may_create, as_learner=not is_trusted))
        self._screen_messages(rows)
        return rows

    def _screen_messages(self, messages: Iterable[Message | MessageRow]) -> None:
        for message in messages:
            if message.role == "user" and (kind := find_concern(message.content)):
                learner = _writer(self.describe(message.session_id))
                self._screen.keep(learner, message.content, kind, "rules", message.id)

    def _editor(self, conversation_id: str) -> Editor:
        """Check the owner first. The store does too, but its refusal would show that the conversation exists."""
        self.describe(conversation_id)
        return Editor(self._conversation(conversation_id), as_learner=not self._caller.is_trusted)

    def _rows(self, steps: Steps[Page], if_unknown: StudyMateError) -> list[MessageRow]:
        page = run_steps(self._store, steps)
        if not page.found:
            raise if_unknown
        return page.rows
