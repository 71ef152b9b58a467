"""The routes under /v1. A function's name is its operation's id, and its docstring is in the OpenAPI document."""

from . import (
    account,
    cards,
    classes,
    conversations,
    courses,
    generating,
    learners,
    memory,
    questions,
    reports,
    sessions,
    settings,
    tutor,
    uploads,
)

_MODULES = (
    account,
    sessions,
    tutor,
    conversations,
    memory,
    courses,
    generating,
    reports,
    learners,
    questions,
    classes,
    settings,
    cards,
    uploads,
)
API_ROUTERS = [module.router for module in _MODULES]
# These need no token.
OPEN_API_ROUTER = sessions.open_router
