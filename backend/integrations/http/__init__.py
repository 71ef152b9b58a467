"""The HTTP API and its pages. See docs/http.md."""

from ...extras import needs_extra

with needs_extra("web"):
    from ._app import create_app

__all__ = ["create_app"]
