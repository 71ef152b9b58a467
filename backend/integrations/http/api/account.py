"""Who the caller is."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ....checks import check_id
from ....service.access import posts_of
from ....storage.teachers import Post
from .._dependencies import ThisSite, ThisVisitor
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
async def create_token(site: ThisSite, body: TokenRequest) -> Token:
    """For developing with no Supabase: the printed link's holder gets anyone's token, until the server stops."""
    learner = check_id(body.learner, "learner")
    return Token(access_token=await site.sign_ins.begin_by_link(learner, is_operator=False))
