"""The SQLModel face of `chat_history`."""

from datetime import UTC, datetime

from ..extras import needs_extra
from . import _message_text

with needs_extra("sqlmodel"):
    from sqlalchemy import BigInteger, Dialect, TypeDecorator
    from sqlalchemy.orm import registry
    from sqlalchemy.types import DateTime, Text
    from sqlmodel import Field, SQLModel


class _UtcTime(TypeDecorator[datetime]):
    """Some drivers give times in the connection's own zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)


class _MessageText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else _message_text.encode(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else _message_text.decode(value)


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
