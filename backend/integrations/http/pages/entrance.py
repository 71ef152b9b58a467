"""Signing in and out: with a Supabase account, or with the printed link."""

import logging
import re
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from .._cookies import write_session
from .._dependencies import ThisSite
from .._gate import visitor_with
from .._limits import SIGN_INS
from .._link import PrintedLink
from .._rendering import redirect, render, url
from .._site import site_of
from .._supabase_auth import SupabaseAuth
from .._visitor import SessionTokens

log = logging.getLogger(__name__)
router = APIRouter()

# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they do.
_PATH_ON_THIS_SITE = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in")
async def sign_in_page(request: Request, wanted: Annotated[str, Query(alias="next")] = "") -> Response:
    return _form(request, wanted)


@router.post("/sign-in")
async def sign_in(
    request: Request,
    site: ThisSite,
    email: Annotated[str, Form(max_length=320)] = "",
    password: Annotated[str, Form(max_length=1024)] = "",
    wanted: Annotated[str, Form(alias="next")] = "",
) -> Response:
    if not isinstance(site.entrance, SupabaseAuth):
        return _form(request, wanted, status=401)
    email = email.strip().lower()
    # By account as well as address, since a whole school may share one address.
    site.rates.spend(SIGN_INS, email, request.client.host if request.client else "")
    session = await site.entrance.sign_in(email, password)
    if session is None:
        problem = "That email address and password do not match an account that is ready to use."
        return _form(request, wanted, email=email, problem=problem, status=401)
    if await site.entrance.visitor(session.token) is None:
        log.warning("Supabase's own token was refused. Check SUPABASE_JWT_SECRET and SUPABASE_JWKS_URL.")
        raise HTTPException(503, "Your password is right, but this server is not set up to check it. Tell its owner.")
    return _admit(request, session, wanted)


@router.get("/enter")
async def enter(request: Request, site: ThisSite, key: str = "") -> Response:
    """Swaps the link's key for a cookie, so that it leaves the address bar."""
    if isinstance(site.entrance, PrintedLink) and await visitor_with(request, key):
        return _admit(request, SessionTokens(key), "")
    return _form(request, "", problem="That link does not work any more.", status=401)


@router.post("/sign-out")
async def sign_out(request: Request, site: ThisSite) -> Response:
    if isinstance(site.entrance, SupabaseAuth):
        await site.entrance.sign_out(request.state.session)
    response = redirect(url(request, "sign_in_page"))
    write_session(request, response, None)
    return response


def _admit(request: Request, session: SessionTokens, wanted: str) -> Response:
    response = redirect(wanted if _PATH_ON_THIS_SITE.fullmatch(wanted) else url(request, "home"))
    write_session(request, response, session)
    return response


def _form(request: Request, wanted: str, *, email: str = "", problem: str = "", status: int = 200) -> Response:
    entrance = site_of(request).entrance
    values = {
        "by_link": isinstance(entrance, PrintedLink),
        "by_password": isinstance(entrance, SupabaseAuth) and entrance.can_sign_in,
        "wanted": wanted,
        "email": email,
        "problem": problem,
    }
    return render(request, "sign_in.html", values, status=status)
