"""What one server was started with, and who has come to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from starlette.requests import HTTPConnection

from ...courses.uncharted import AnyCourse
from ...db.store import Store
from ...llm.choice import LLM
from ...safety.alerting import OnConcern
from ...service.caller import Caller
from ._limits import Rates

if TYPE_CHECKING:
    from ._link import PrintedLink
    from ._supabase_auth import SupabaseAuth


@dataclass(frozen=True, kw_only=True)
class Visitor:
    """Whoever sent a valid token, cookie or link."""

    user_id: str
    # What a page calls them.
    name: str
    # They hold the printed link, so they may do everything. `user_id` is then the learner whom they are playing.
    is_operator: bool = False

    @property
    def caller(self) -> Caller:
        """Anyone may be a teacher: the service asks the store what they teach, if anything."""
        return Caller.trusted() if self.is_operator else Caller.teacher(self.user_id)

    @property
    def learner(self) -> Caller:
        return Caller.learner(self.user_id)


@dataclass(frozen=True, kw_only=True)
class Site:
    store: Store
    llm: LLM
    # Those named at the start. Every saved course is served as well.
    courses: Sequence[AnyCourse]
    entrance: "SupabaseAuth | PrintedLink"
    # The scheme, host and port that browsers use, where a proxy stands in front.
    public_origin: str | None
    # The demo's learners are not real, and every page says so.
    is_simulated: bool
    on_concern: OnConcern | None = None
    rates: Rates = field(default_factory=Rates)

    @property
    def has_tokens(self) -> bool:
        return self.entrance.takes_supabase_tokens


def site_of(request: HTTPConnection) -> Site:
    site: Site = request.app.state.site
    return site


def visitor_of(request: HTTPConnection) -> Visitor | None:
    """None only on the few routes that are open to everyone, and in a refusal."""
    return getattr(request.state, "visitor", None)
