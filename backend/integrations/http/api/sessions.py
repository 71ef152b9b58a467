"""Signing in with a card, and signing out."""

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from ....errors import StudyMateError
from .._card_sign_in import MAX_CODE_CHARS, WRONG_CODE, sign_in_by_card
from .._cookies import read_cookie
from .._dependencies import ThisSite
from .._gate import bearer_token
from ._fields import Body

router = APIRouter(prefix="/sessions", tags=["account"])
open_router = APIRouter(prefix="/sessions", tags=["account"])


class SessionRequest(Body):
    code: str = Field(max_length=MAX_CODE_CHARS, description="From a pupil's card. Case and punctuation do not matter.")


class Session(BaseModel):
    token: str = Field(description="A bearer token for that pupil. It lapses after 12 hours without use.")


@open_router.post("", status_code=201)
async def create_session(request: Request, body: SessionRequest) -> Session:
    """Sign a pupil in with their card."""
    token = await sign_in_by_card(request, body.code)
    if token is None:
        raise HTTPException(401, WRONG_CODE, {"WWW-Authenticate": "Bearer"})
    return Session(token=token)


@router.delete("/current", status_code=204)
async def end_session(request: Request, site: ThisSite) -> None:
    """End your sign-in, on every worker at once. A Supabase token is refused from now on, as are its renewals."""
    token = bearer_token(request)
    if token is None:
        return await site.sign_ins.end(read_cookie(request))
    if site.sign_ins.is_link_key(token):
        raise StudyMateError("The printed link's key is not a sign-in. It works until the server stops.")
    await site.sign_ins.end_by_bearer_token(token)
