"""What several routes take."""

import json
from itertools import islice
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, model_validator

MOST_ITEMS = 200
MOST_TOKENS = 100_000
LARGEST_INTEGER = 2**31 - 1
# More than any body has.
_MOST_FIELDS = 50

Key = Annotated[str | None, Field(description="An idempotency key: sending the same one again changes nothing more.")]
Zone = Annotated[str | None, Field(description="Your time zone, such as America/Bogota. By default, the server's.")]
Position = Annotated[int, Field(ge=0, le=LARGEST_INTEGER)]
ConfirmVersion = Annotated[
    int | None,
    Field(ge=0, le=LARGEST_INTEGER, description="Leave it out for a preview. Send the preview's version to store."),
]

Limit = Annotated[int, Query(ge=1, le=MOST_ITEMS)]
MaxTokens = Annotated[int, Query(ge=1, le=MOST_TOKENS, description="The most that the messages may take, by estimate.")]
Before = Annotated[int | None, Query(ge=0, le=LARGEST_INTEGER, description="Only messages before this position.")]
OfClass = Annotated[str | None, Query(description="One class. By default, every learner whom you teach.")]


def _put_defaults_in_words(schema: dict[str, Any]) -> None:
    """TypeScript's generator would make a field that has a default required."""
    for field in schema["properties"].values():
        default = field.pop("default", None)
        if default is not None:
            field["description"] = f"{field.get('description', '')} Default: {json.dumps(default)}.".lstrip()


class Body(BaseModel):
    # A misspelt field is refused, and so is a `user_id`: the learner is the token's subject.
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra=_put_defaults_in_words)

    @model_validator(mode="before")
    @classmethod
    def _drop_surplus_fields(cls, given: object) -> object:
        """Keep enough fields to be refused. Pydantic would spend the event loop's time on an error for each."""
        if isinstance(given, dict):
            return dict(islice(given.items(), _MOST_FIELDS))
        return given
