"""The first page: the courses that a visitor can learn or teach."""

from fastapi import APIRouter, Request, Response

from .._rendering import render

router = APIRouter()


@router.get("/")
async def home(request: Request) -> Response:
    return render(request, "home.html", {})
