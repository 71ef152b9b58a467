"""Who the caller is."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ....checks import check_id
from ....service.access import posts_of
from ....storage.teachers import Post
from .._dependencies import HeldLink, ThisSite, ThisVisitor
from .._rights import changes_need, link_holder
from ._fields import Body

router = APIRouter(tags=["account"], route_class=changes_need(link_holder))


class Me(BaseModel):
    user_id: str
    is_operator: bool = Field(description="You hold the printed link, and may do whatever any teacher may.")
    posts: list[Post] = Field(description="What you teach. A `class_name` of null is the whole course.")


class TokenRequest(Body):
    learner: str


class Token(BaseModel):
    access_token: str


@router.get("/me")
async def get_me(site: ThisSite, visitor: ThisVisitor) -> Me:
    """Who your token says that you are, and what you teach."""
    posts = await posts_of(visitor.caller, site.store)
    return Me(user_id=visitor.user_id, is_operator=visitor.is_operator, posts=posts)


@router.post("/tokens", status_code=201)
async def create_token(link: HeldLink, body: TokenRequest) -> Token:
    """For developing with no Supabase: the printed link's holder gets anyone's token, until the server stops."""
    return Token(access_token=link.token_for(check_id(body.learner, "learner"), is_operator=False))
