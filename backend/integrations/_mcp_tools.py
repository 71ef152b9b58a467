"""The MCP server's tools. None of them accepts a grade."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import BaseModel

from ..agents.course_generation import branching
from ..agents.tool_selector import atool_selector
from ..agents.tutor import TopicProgress, Turn, Tutor
from ..courses.course import Course
from ..errors import StudyMateError
from ..service.conversations import (
    ChatHistory,
    ChatMessage,
    ConversationInfo,
    Interaction,
    Metadata,
    Operations,
    server_store,
    unauthorized,
)
from ..storage.catalogue import NO_COURSE

Caller = Callable[[], AbstractContextManager[Operations]]

_READS = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_ASKS_A_MODEL = ToolAnnotations(read_only_hint=True, destructive_hint=False)
_TEACHES = ToolAnnotations(read_only_hint=False, destructive_hint=False)
_SETTLES = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True)


class NextAction(BaseModel):
    action: str
    reasoning: str
    source: str


def add_tools(server: MCPServer, courses: list[Course], user: str | None, *, needs_token: bool) -> None:
    @contextmanager
    def caller() -> Iterator[Operations]:
        try:
            learner = user
            if needs_token:
                token = get_access_token()
                if not token or not token.subject or user not in (None, token.subject):
                    raise unauthorized()
                learner = token.subject
            yield Operations(learner)
        except StudyMateError as error:
            raise ToolError(str(error)) from None

    _add_conversation_tools(server, caller)
    _add_deciding_tools(server, caller, courses)
    if courses:
        _add_tutor_tools(server, caller, courses)


def _add_conversation_tools(server: MCPServer, caller: Caller) -> None:
    @server.tool(annotations=_ADDS)
    def create_conversation(user_id: str | None = None, title: str | None = None) -> ConversationInfo:
        """Start an empty conversation that belongs to a user."""
        with caller() as operations:
            return operations.create_conversation(user_id, title)

    @server.tool(annotations=_READS)
    def get_conversation(conversation_id: str) -> ConversationInfo:
        """A conversation's owner, title and times."""
        with caller() as operations:
            return operations.get_conversation(conversation_id)

    @server.tool(annotations=_READS)
    def list_conversations(user_id: str | None = None, limit: int = 20) -> list[ConversationInfo]:
        """A user's conversations, latest activity first."""
        with caller() as operations:
            return operations.list_conversations(user_id, limit)

    @server.tool(annotations=_ADDS)
    def record_interaction(
        conversation_id: str,
        user_message: str,
        assistant_response: str,
        metadata: Metadata = None,
        key: str | None = None,
    ) -> Interaction:
        """Store a message and its reply, both or neither. Repeating a `key` stores nothing more."""
        with caller() as operations:
            return operations.record_interaction(conversation_id, user_message, assistant_response, metadata, key)

    @server.tool(annotations=_READS)
    def fetch_chat_history(conversation_id: str, limit: int = 10) -> ChatHistory:
        """The newest messages, oldest first."""
        with caller() as operations:
            return operations.fetch_chat_history(conversation_id, limit)

    @server.tool(annotations=_READS)
    def fetch_chat_history_secure(conversation_id: str, user_id: str | None = None, limit: int = 10) -> ChatHistory:
        """The newest messages, oldest first, if the conversation is that user's."""
        with caller() as operations:
            return operations.fetch_chat_history_secure(conversation_id, user_id, limit)

    @server.tool(annotations=_READS)
    def search_messages(conversation_id: str, query: str, limit: int = 50) -> list[ChatMessage]:
        """The newest messages that contain the query, in any letter case, oldest first."""
        with caller() as operations:
            return operations.search_messages(conversation_id, query, limit)


def _served(courses: list[Course], course_id: str | None) -> Course:
    """Only ids are accepted: a caller must not be able to name a file on the server."""
    if course_id is None and len(courses) < 2:
        return courses[0] if courses else NO_COURSE
    for course in courses:
        if course.id == course_id:
            return course
    raise StudyMateError(f"course must be one that this server was started with: {[c.id for c in courses]}")


def _add_deciding_tools(server: MCPServer, caller: Caller, courses: list[Course]) -> None:
    @server.tool(annotations=_SETTLES)
    async def decide_next_lesson(
        current_topic: str, user_id: str | None = None, course: str | None = None
    ) -> branching.Lesson:
        """ADVANCE, REINFORCE or SIMPLIFY, from the learner's stored course conversation and graded answers."""
        with caller() as operations:
            return await branching.decide_next_lesson(
                operations.user(user_id), current_topic, course=_served(courses, course), store=server_store()
            )

    @server.tool(annotations=_ASKS_A_MODEL)
    async def select_action(user_input: str, session_history: list[dict[str, object]] | None = None) -> NextAction:
        """The tutor's next action: question_user, teach_concept, inject_failure or evaluate_answer."""
        with caller():
            return NextAction(**await atool_selector(user_input, session_history))


def _add_tutor_tools(server: MCPServer, caller: Caller, courses: list[Course]) -> None:
    def tutor(course: str | None) -> Tutor:
        return Tutor(_served(courses, course), store=server_store())

    @server.tool(annotations=_SETTLES)
    async def tutor_resume(user_id: str | None = None, course: str | None = None) -> Turn:
        """Where the learner is in the course, and what to show them."""
        with caller() as operations:
            return await tutor(course).resume(operations.user(user_id))

    @server.tool(annotations=_TEACHES)
    async def tutor_submit(
        text: str, user_id: str | None = None, course: str | None = None, key: str | None = None
    ) -> Turn:
        """Give the tutor the learner's message, exactly as typed, and get its reply."""
        with caller() as operations:
            return await tutor(course).submit(operations.user(user_id), text, key=key)

    @server.tool(annotations=_READS)
    async def tutor_progress(user_id: str | None = None, course: str | None = None) -> list[TopicProgress]:
        """Each topic's status, understanding, open misconceptions and next review."""
        with caller() as operations:
            return list((await tutor(course).progress(operations.user(user_id))).values())

    @server.tool(annotations=_READS)
    async def tutor_context(
        user_id: str | None = None, course: str | None = None, max_tokens: int = 2000
    ) -> list[dict[str, str]]:
        """Chat messages with a short learner profile and recent history."""
        with caller() as operations:
            return await tutor(course).context(operations.user(user_id), max_tokens)
