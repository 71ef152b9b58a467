"""The teacher's console. Every right is the service layer's to check. See docs/console.md."""

from fastapi import APIRouter

from . import (
    _cards,
    _classes,
    _concerns,
    _courses,
    _learner,
    _people,
    _progress,
    _questions,
    _results,
    _settings,
    _today,
)

router = APIRouter()
for _pages in (
    _courses,
    _concerns,
    _today,
    _learner,
    _people,
    _questions,
    _progress,
    _classes,
    _cards,
    _results,
    _settings,
):
    router.include_router(_pages.router)
