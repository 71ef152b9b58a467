"""The SQLModel face of `chat_history`."""

from datetime import UTC, datetime

from ..errors import StudyMateError
from ..extras import needs_extra
from ._message_text import decode_placed, encode_placed, escaped, is_encrypting

with needs_extra("sqlmodel"):
    from sqlalchemy import BigInteger, Dialect, TypeDecorator, event
    from sqlalchemy.orm import registry
    from sqlalchemy.orm.attributes import set_committed_value
    from sqlalchemy.types import DateTime, Text
    from sqlmodel import Field, SQLModel


class _UtcTime(TypeDecorator[datetime]):
    """Some drivers give times in the connection's own zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)


class _Added(str):
    """The text of a message that is being added. It carries its stored form, since a column's type sees no row."""

    stored: str


class _MessageText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None:
            return None
        if isinstance(value, _Added):
            return value.stored
        if is_encrypting():
            raise StudyMateError(
                "With encryption on, SQL cannot compare a message's content, and a message is added with "
                "`session.add` or `store_message`. To find words, use `SessionMemory.search`."
            )
        return escaped(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else decode_placed(value)


class _OurModel(SQLModel, registry=registry()):
    """Keeps our model apart from the app's.

    Together, a `Message` of the app's could no longer be named in a relationship, and the app's `create_all`
    and Alembic would make a table in our view's place.
    """


class Message(_OurModel, table=True):
    """A message of a conversation whose id is an integer. It maps a view of `chat_history`."""

    __tablename__ = "studymate_numbered_messages"
    # The database sets the time, so an added message must read it back.
    __mapper_args__ = {"eager_defaults": True}

    id: int = Field(default=None, primary_key=True, sa_type=BigInteger)
    conversation_id: int = Field(sa_type=BigInteger)
    user_id: str | None = None
    role: str
    content: str = Field(sa_type=_MessageText)
    created_at: datetime = Field(default=None, sa_type=_UtcTime, sa_column_kwargs={"server_default": "now()"})


@event.listens_for(Message, "before_insert")
def _seal(_mapper: object, _connection: object, message: Message) -> None:
    if is_encrypting() and isinstance(message.content, str):
        added = _Added(message.content)
        added.stored = encode_placed(message.content, str(message.conversation_id))
        message.content = added


@event.listens_for(Message, "after_insert")
def _unwrap(_mapper: object, _connection: object, message: Message) -> None:
    if isinstance(message.content, _Added):
        set_committed_value(message, "content", str(message.content))
