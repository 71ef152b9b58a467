"""A stand-in for Supabase Auth on loopback, for what @supabase/lite lacks: published keys, MFA, bans and rate limits.

It answers as Supabase Auth's source does. No real Auth server has been compared with it.
"""

import secrets
import time
import uuid
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from .web import running

LONG_AGO = "2026-01-01T00:00:00Z"
AUTHENTICATOR_CODE = "246810"


@dataclass
class Account:
    email: str
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    password: str = field(default_factory=lambda: secrets.token_hex(12))
    # Over what /user says of an ordinary account.
    facts: dict = field(default_factory=dict)
    emailed_code: str | None = None

    @property
    def form(self):
        return {"email": self.email, "password": self.password}

    def add_authenticator(self):
        self.facts["factors"] = [{"id": "app", "factor_type": "totp", "status": "verified"}]


def refusal(status, code):
    return JSONResponse({"code": status, "error_code": code, "msg": f"Supabase's words for {code}"}, status)


class AuthServer:
    def __init__(self):
        self.url = None
        self.accounts, self.sessions, self.refresh_tokens = {}, {}, {}
        # By id. The last one signs.
        self.keys = {}
        self.add_key()
        self.policy = {"mailer_autoconfirm": False, "disable_signup": False}
        self.token_seconds = 3600
        # By the last part of the path, or the type of grant.
        self.asked = Counter()
        self.forwarded = []
        # Answers that are given in place of the real ones, by the same names.
        self.faults = {}
        # Grants that it will still give; None is no limit.
        self.allowance = None

    @property
    def settings(self):
        """For a server whose store is passed to it."""
        keys = f"{self.url}/auth/v1/.well-known/jwks.json"
        return {"SUPABASE_URL": self.url, "SUPABASE_AUTH_KEY": "sb_secret_test", "SUPABASE_JWKS_URL": keys}

    def add_key(self):
        self.keys[secrets.token_hex(4)] = ec.generate_private_key(ec.SECP256R1())

    def add_account(self, email=None, **facts):
        account = Account(email or f"{secrets.token_hex(6)}@example.com", facts=facts)
        self.accounts[account.email] = account
        return account

    def token(self, account, session=None, **claims):
        """Of a new session, unless one is named. A claim of None is left out."""
        session = session or str(uuid.uuid4())
        self.sessions[session] = account
        usual = {"sub": account.id, "aud": "authenticated", "iss": f"{self.url}/auth/v1", "email": account.email}
        usual |= {"session_id": session, "aal": "aal1", "iat": time.time(), "exp": time.time() + self.token_seconds}
        said = {name: value for name, value in (usual | claims).items() if value is not None}
        key_id, key = list(self.keys.items())[-1]
        return jwt.encode(said, key, "ES256", {"kid": key_id})

    def change_password(self, account, password, *, spared=None):
        account.password = password
        self._end(lambda session: self.sessions[session] is account and session != spared)

    async def answer(self, request):
        name = request.query_params.get("grant_type") or request.url.path.rpartition("/")[2]
        self.asked[name] += 1
        if name in self.faults:
            return self.faults[name]
        if name == "jwks.json":
            return JSONResponse({"keys": [self._published(key_id) for key_id in self.keys]})
        if name == "settings":
            return JSONResponse(self.policy)
        body = await request.json() if request.method != "GET" else {}
        if "authorization" in request.headers:
            return self._for_a_user(request, name, body)
        self.forwarded.append(request.headers.get("sb-forwarded-for"))
        return self._for_anyone(name, body)

    def _for_anyone(self, name, body):
        if self.allowance == 0:
            return refusal(429, "over_request_rate_limit")
        if self.allowance:
            self.allowance -= 1
        if name == "refresh_token":
            session, level = self.refresh_tokens.pop(body["refresh_token"], (None, None))
            if session not in self.sessions:
                return refusal(400, "refresh_token_not_found")
            return self._grant(self.sessions[session], session, level)
        account = self.accounts.get(body["email"], Account(""))
        if name == "recover":
            account.emailed_code = f"{secrets.randbelow(10**6):06}"
            return JSONResponse({})
        if name == "verify" and body["token"] != account.emailed_code:
            return refusal(403, "otp_expired")
        if name == "password" and body["password"] != account.password:
            return refusal(400, "invalid_credentials")
        account.emailed_code = None
        return self._grant(account, str(uuid.uuid4()), "aal1")

    def _for_a_user(self, request, name, body):
        claims = jwt.decode(request.headers["authorization"].split()[1], options={"verify_signature": False})
        own = claims["session_id"]
        account = self.sessions.get(own)
        if account is None:
            return refusal(403, "session_not_found")
        if name == "logout":
            is_local = request.query_params["scope"] == "local"
            self._end(lambda session: self.sessions[session] is account and (session == own) == is_local)
            return JSONResponse({})
        if name == "challenge":
            return JSONResponse({"id": "challenge"})
        if name == "verify":
            is_right = body == {"challenge_id": "challenge", "code": AUTHENTICATOR_CODE}
            return self._grant(account, own, "aal2") if is_right else refusal(422, "mfa_verification_failed")
        if request.method == "PUT":
            self.change_password(account, body["password"], spared=own)
        return JSONResponse({"id": account.id, "email": account.email, "email_confirmed_at": LONG_AGO} | account.facts)

    def _grant(self, account, session, level):
        refresh_token = secrets.token_hex(8)
        self.refresh_tokens[refresh_token] = session, level
        return JSONResponse({"access_token": self.token(account, session, aal=level), "refresh_token": refresh_token})

    def _end(self, is_chosen):
        self.sessions = {session: account for session, account in self.sessions.items() if not is_chosen(session)}

    def _published(self, key_id):
        public = jwt.algorithms.ECAlgorithm.to_jwk(self.keys[key_id].public_key(), as_dict=True)
        return public | {"kid": key_id, "alg": "ES256"}


@contextmanager
def auth_server():
    server = AuthServer()
    with running(
        Starlette(routes=[Route("/auth/v1/{path:path}", server.answer, methods=["GET", "POST", "PUT"])])
    ) as site:
        server.url = site.url
        yield server
