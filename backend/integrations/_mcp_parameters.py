"""The parameters of the MCP tools, each with the description that a model reads."""

from typing import Annotated

from pydantic import Field

from ..storage.notes import NoteKind
from .context_service import Metadata

UserId = Annotated[str | None, Field(description="The learner. Leave it out when signed in as that learner.")]
CourseId = Annotated[str | None, Field(description="A course's id. Leave it out when the server has only one.")]
ConversationId = Annotated[str, Field(description="A conversation's id, as create_conversation gave it.")]
Title = Annotated[str | None, Field(description="A name for the conversation, of at most 1,000 characters.")]
Limit = Annotated[int, Field(description="The most to return.")]
Key = Annotated[str | None, Field(description="Any text that is new for this message. A retry repeats it.")]
LearnerText = Annotated[str, Field(description="The learner's message, exactly as typed.")]
Reply = Annotated[str, Field(description="The assistant's reply to it.")]
MessageMetadata = Annotated[Metadata, Field(description="A JSON object of at most 64 KiB, stored with both messages.")]
Query = Annotated[str, Field(description="The text to look for, of at most 1,000 characters.")]
Topic = Annotated[str | None, Field(description="The topic to decide on. By default, the one that they are on.")]
History = Annotated[
    list[dict[str, object]] | None, Field(description="Earlier messages, oldest first, each with role and content.")
]
MaxTokens = Annotated[int, Field(description="The most tokens that the messages may take, by estimate.")]
OptionalMaxTokens = Annotated[int | None, Field(description="Stop before the messages pass about this many tokens.")]
RecallQuery = Annotated[str, Field(description="A question or a few words about the learner's past.")]
ContextQuery = Annotated[str | None, Field(description="What to recall. By default, the newest user message.")]
Zone = Annotated[str | None, Field(description="The learner's time zone, such as America/Bogota.")]
NoteText = Annotated[str, Field(description="One short fact about the learner.")]
NoteId = Annotated[str, Field(description="A note's id, from list_notes.")]
KindOfNote = Annotated[NoteKind, Field(description="What sort of fact it is.")]
Goal = Annotated[str, Field(description="What the learner wants to learn, in their words; at most 2,000 characters.")]
Source = Annotated[str | None, Field(description="Text or Markdown to keep to, of at most 50,000 characters.")]
Language = Annotated[str, Field(description="The course's language, as a code such as en or pt-BR.")]
