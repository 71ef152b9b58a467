"""What the steps of signing in share: their forms, what they say of a refusal, and handing out the cookie."""

import logging
import re
from typing import Annotated

from fastapi import Form, Query, Request, Response

from ...auth.supabase_auth import AuthRefused
from .._cookies import read_cookie, write_cookie
from .._rendering import redirect, render, url
from .._sign_ins import Unfinished
from .._site import site_of

log = logging.getLogger(__name__)

Email = Annotated[str, Form(max_length=320)]
Password = Annotated[str, Form(max_length=1024)]
# The page that they were going to.
WantedNext = Annotated[str, Query(alias="next")]
SentNext = Annotated[str, Form(alias="next")]

# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they do.
_PATH_ON_THIS_SITE = re.compile(r"/(?![/\\])[!-~]*")
_TOO_LATE = "That took too long. Please start again."
# By Supabase's code.
_PROBLEMS = {
    "invalid_credentials": "That email address and password do not match an account.",
    "email_not_confirmed": "Confirm your email address first, with the link that was sent to it.",
    "user_banned": "This account has been suspended. Ask your school.",
    "captcha_failed": "The sign-in service asks for a captcha, which this page cannot show. Tell this site's owner.",
    "email_provider_disabled": "Signing in with a password is switched off. Ask your school.",
    "otp_expired": "That code is wrong, or too old.",
    "mfa_verification_failed": "That code is wrong, or too old.",
    "mfa_factor_not_found": "This page can take only an authenticator app's code, and your account has no such app.",
    "session_expired": _TOO_LATE,
    "session_not_found": _TOO_LATE,
}
# Supabase's own words say what to change.
_ABOUT_WHAT_WAS_TYPED = ("weak_password", "same_password", "validation_failed", "email_address_invalid")


def step_form(
    request: Request, step: str, wanted: str, *, email: str = "", code: str = "", problem: str = "", status: int = 200
) -> Response:
    site = site_of(request)
    values = {
        "by_link": not site.has_tokens,
        "by_password": site.sign_ins.takes_passwords,
        "wanted": wanted,
        "email": email,
        "code": code,
        "problem": problem,
    }
    return render(request, f"entrance/{step}.html", values, status=status)


def refused_form(request: Request, step: str, wanted: str, refusal: AuthRefused, *, email: str = "") -> Response:
    if refusal.code in _ABOUT_WHAT_WAS_TYPED:
        return step_form(request, step, wanted, email=email, problem=str(refusal), status=400)
    if refusal.code == "captcha_failed":
        log.warning("Supabase Auth asked for a captcha. It asks none of a server that has the secret key.")
    problem = _PROBLEMS.get(refusal.code, f"The sign-in service refused ({refusal.code}). Tell this site's owner.")
    return step_form(request, step, wanted, email=email, problem=problem, status=401)


async def next_step(request: Request, unfinished: Unfinished, wanted: str) -> Response:
    """Ask for what is still needed, or else let them in."""
    sign_ins = site_of(request).sign_ins
    if await sign_ins.needs_second_factor(unfinished.grant):
        form = step_form(request, "second_factor", wanted)
    elif unfinished.code_sent_to:
        form = step_form(request, "new_password", wanted, email=unfinished.code_sent_to)
    else:
        return await admit(request, await sign_ins.begin_by_grant(unfinished.grant), wanted)
    return await _with_cookie(request, form, await sign_ins.begin_unfinished(unfinished))


async def admit(request: Request, secret: str, wanted: str) -> Response:
    path = wanted if _PATH_ON_THIS_SITE.fullmatch(wanted) else url(request, "home")
    return await _with_cookie(request, redirect(path), secret)


async def _with_cookie(request: Request, response: Response, secret: str) -> Response:
    """The sign-in that the browser held is ended, since nobody could sign out of it afterwards."""
    await site_of(request).sign_ins.end(read_cookie(request))
    write_cookie(request, response, secret)
    return response
