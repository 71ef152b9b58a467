"""Getting in with no accounts: from this machine only, with the link that the server printed."""

import secrets

import jwt

from ._visitor import Visitor

# The learner whom the link's holder plays, until they choose another.
GUEST = "guest"


class PrintedLink:
    """Admits whoever has the printed key, or a token made with it. Both end with the process."""

    def __init__(self) -> None:
        self.key = secrets.token_urlsafe(24)
        self._signing_key = secrets.token_bytes(32)

    def token_for(self, learner: str, *, is_operator: bool) -> str:
        return jwt.encode({"sub": learner, "operator": is_operator}, self._signing_key, "HS256")

    async def visitor(self, token: str) -> Visitor | None:
        if secrets.compare_digest(token.encode(), self.key.encode()):
            return Visitor(user_id=GUEST, name=GUEST, is_operator=True)
        try:
            claims = jwt.decode(token, self._signing_key, ["HS256"])
        except jwt.PyJWTError:
            return None
        return Visitor(user_id=claims["sub"], name=claims["sub"], is_operator=claims["operator"])
