"""The routes under /v1. A function's name is its operation's id, and its docstring is in the OpenAPI document."""

from . import (
    account,
    classes,
    conversations,
    courses,
    generating,
    learners,
    memory,
    questions,
    reports,
    settings,
    tutor,
    uploads,
)

_MODULES = (
    account,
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
    uploads,
)
API_ROUTERS = [module.router for module in _MODULES]
