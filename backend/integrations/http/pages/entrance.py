"""Signing in and out: with a card, a Supabase account or the printed link."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from ....errors import StudyMateError
from ...auth.supabase_auth import AuthRefused
from .._card_sign_in import MAX_CODE_CHARS, WRONG_CODE, sign_in_by_card
from .._cookies import read_cookie, write_cookie
from .._dependencies import ThisSite
from .._gate import peer_of
from .._limits import SIGN_INS
from .._rendering import redirect, url
from .._sign_ins import GUEST, Unfinished
from ._admitting import Email, Password, SentNext, WantedNext, admit, next_step, refused_form, step_form

router = APIRouter()


@router.get("/sign-in")
async def sign_in_page(request: Request, wanted: WantedNext = "") -> Response:
    return step_form(request, "sign_in", wanted)


@router.post("/sign-in")
async def sign_in(
    request: Request, site: ThisSite, email: Email = "", password: Password = "", wanted: SentNext = ""
) -> Response:
    if not site.has_tokens:
        return step_form(request, "sign_in", wanted, status=401)
    email = email.strip().lower()
    # By account as well as address, since a whole school may share one address.
    site.rates.spend(SIGN_INS, email, str(peer_of(request)))
    try:
        grant = await site.sign_ins.accounts.auth.sign_in(email, password, peer_of(request))
        return await next_step(request, Unfinished(grant=grant), wanted)
    except AuthRefused as refusal:
        return refused_form(request, "sign_in", wanted, refusal, email=email)


@router.post("/sign-in/card")
async def sign_in_with_card(
    request: Request, code: Annotated[str, Form(max_length=MAX_CODE_CHARS)] = "", wanted: SentNext = ""
) -> Response:
    secret = await sign_in_by_card(request, code)
    if secret is None:
        return step_form(request, "sign_in", wanted, code=code, problem=WRONG_CODE, status=401)
    return await admit(request, secret, wanted)


@router.post("/sign-in/second-factor")
async def pass_second_factor(
    request: Request, site: ThisSite, code: Annotated[str, Form(max_length=64)] = "", wanted: SentNext = ""
) -> Response:
    unfinished = await site.sign_ins.unfinished(read_cookie(request))
    if unfinished is None:
        return refused_form(request, "sign_in", wanted, AuthRefused("session_expired"))
    auth, token = site.sign_ins.accounts.auth, unfinished.grant.access_token
    try:
        user = await auth.user(token)
        site.rates.spend(SIGN_INS, user.id)
        unfinished.grant = await auth.pass_second_factor(token, user, "".join(code.split()), peer_of(request))
        return await next_step(request, unfinished, wanted)
    except AuthRefused as refusal:
        return refused_form(request, "second_factor", wanted, refusal)


@router.get("/enter")
async def enter(request: Request, site: ThisSite, key: str = "") -> Response:
    """Swaps the link's key for a cookie, so that it leaves the address bar."""
    if site.sign_ins.serves(peer_of(request)) and site.sign_ins.is_link_key(key):
        return await admit(request, await site.sign_ins.begin_by_link(GUEST, is_operator=True), "")
    return step_form(request, "sign_in", "", problem="That link does not work any more.", status=401)


@router.post("/sign-out")
async def sign_out(request: Request, site: ThisSite) -> Response:
    """It is open to all, so that it works while Supabase cannot say who is calling."""
    with suppress(StudyMateError):  # With the database down, the browser still forgets its secret.
        await site.sign_ins.end(read_cookie(request))
    response = redirect(url(request, "sign_in_page"))
    write_cookie(request, response, "")
    return response
