"""A forgotten password: Supabase emails a one-time code, and whoever gives it chooses a new one."""

import logging
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from ...auth.supabase_auth import AuthRefused
from .._cookies import read_cookie
from .._dependencies import ThisSite
from .._gate import peer_of
from .._limits import SIGN_INS
from .._sign_ins import Unfinished
from ._admitting import Email, Password, SentNext, WantedNext, admit, next_step, refused_form, step_form

log = logging.getLogger(__name__)
router = APIRouter(prefix="/sign-in")


@router.get("/forgotten")
async def forgotten_page(request: Request, wanted: WantedNext = "") -> Response:
    return step_form(request, "forgotten", wanted)


@router.post("/forgotten")
async def send_emailed_code(request: Request, site: ThisSite, email: Email = "", wanted: SentNext = "") -> Response:
    email = email.strip().lower()
    site.rates.spend(SIGN_INS, email, str(peer_of(request)))
    try:
        await site.sign_ins.accounts.auth.send_code(email, peer_of(request))
    except AuthRefused as refusal:
        # Only an address that has an account can have been sent a code lately, and the page must not tell.
        if refusal.code != "over_email_send_rate_limit":
            return refused_form(request, "forgotten", wanted, refusal, email=email)
        log.warning("Supabase sent no code, because of its limit on emails")
    return step_form(request, "emailed_code", wanted, email=email)


@router.post("/emailed-code")
async def give_emailed_code(
    request: Request,
    site: ThisSite,
    email: Email = "",
    code: Annotated[str, Form(max_length=64)] = "",
    wanted: SentNext = "",
) -> Response:
    email = email.strip().lower()
    site.rates.spend(SIGN_INS, email)  # From any address, since a code has as few as six digits.
    try:
        grant = await site.sign_ins.accounts.auth.sign_in_with_code(email, "".join(code.split()), peer_of(request))
        return await next_step(request, Unfinished(grant=grant, code_sent_to=email), wanted)
    except AuthRefused as refusal:
        return refused_form(request, "emailed_code", wanted, refusal, email=email)


@router.post("/new-password")
async def set_new_password(
    request: Request, site: ThisSite, password: Password = "", wanted: SentNext = ""
) -> Response:
    unfinished = await site.sign_ins.unfinished(read_cookie(request))
    if unfinished is None or unfinished.code_sent_to is None:
        return refused_form(request, "sign_in", wanted, AuthRefused("session_expired"))
    try:
        secret = await site.sign_ins.begin_with_new_password(unfinished, password, peer_of(request))
    except AuthRefused as refusal:
        return refused_form(request, "new_password", wanted, refusal, email=unfinished.code_sent_to)
    return await admit(request, secret, wanted)
