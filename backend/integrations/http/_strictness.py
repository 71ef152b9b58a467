"""Refusing a query or form field that a route does not take, as its JSON body does.

FastAPI would ignore it, and a misspelt `class_name` or `replace` would then mean every class, or a replaced roster.
"""

from collections.abc import Collection, Iterable

from starlette.requests import Request

from ...errors import StudyMateError

_FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")


async def refuse_unknown_fields(request: Request) -> None:
    declared = request.scope["route"].dependant
    _require_among([field.alias for field in declared.query_params], request.query_params, "query")
    body_fields = [field.alias for field in declared.body_params]
    if "file" in body_fields and request.headers.get("content-type", "").startswith(_FORMS):
        _require_among(body_fields, await request.form(), "form")


def _require_among(known: Collection[str], given: Iterable[str], place: str) -> None:
    for name in given:
        if name not in known:
            message = f"{name}: this route's {place} has no such field. It takes: {', '.join(known) or 'none'}"
            raise StudyMateError(message, details={"field": name})
