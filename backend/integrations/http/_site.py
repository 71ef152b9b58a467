"""What one server was started with."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from starlette.requests import HTTPConnection

from ...courses.uncharted import AnyCourse
from ...db.store import Store
from ...llm.choice import LLM
from ...llm.models import resolve_model
from ...safety.alerting import Alerts
from ._limits import RateLimiter
from ._sign_ins import SignIns
from ._visitor import Visitor


@dataclass(frozen=True, kw_only=True)
class Site:
    store: Store
    llm: LLM
    # Those named at the start. Every saved course is served as well.
    courses: Sequence[AnyCourse]
    sign_ins: SignIns
    # The scheme, host and port that browsers use, where a proxy stands in front.
    public_origin: str | None
    # The demo's learners are not real, and every page says so.
    is_simulated: bool
    alerts: Alerts
    # Learners who have signed in may have a model make courses for them.
    learners_generate: bool = False
    rates: RateLimiter = field(default_factory=RateLimiter)

    @property
    def has_tokens(self) -> bool:
        return self.sign_ins.link_key is None

    @property
    def has_model(self) -> bool:
        return resolve_model(self.llm, "openai") is not None


def site_of(request: HTTPConnection) -> Site:
    site: Site = request.app.state.site
    return site


def visitor_of(request: HTTPConnection) -> Visitor | None:
    """Return who is calling. It is None only on the few routes that are open to everyone, and in a refusal."""
    return getattr(request.state, "visitor", None)
