"""What a route can ask for by annotating a parameter. `_gate.py` has refused whoever is not signed in."""

from typing import Annotated

from fastapi import Depends, Request

from ...service.caller import unauthorized
from ._limits import MODEL_REQUESTS
from ._site import Site, site_of, visitor_of
from ._visitor import Visitor


async def _site(request: Request) -> Site:
    return site_of(request)


async def _visitor(request: Request) -> Visitor:
    visitor = visitor_of(request)
    if visitor is None:
        raise unauthorized()
    return visitor


ThisSite = Annotated[Site, Depends(_site)]
ThisVisitor = Annotated[Visitor, Depends(_visitor)]


async def _spend_model_request(site: ThisSite, visitor: ThisVisitor) -> None:
    site.rates.spend(MODEL_REQUESTS, visitor.user_id)


# For a route's `dependencies`.
MAY_ASK_A_MODEL = Depends(_spend_model_request)
