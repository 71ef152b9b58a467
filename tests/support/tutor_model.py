"""A scripted model for the tutor's steps."""

import json

from .model_server import Pieces, reads_as


def tutoring(*, says="Think of a number line.", heard=None, concern_at=None, concern="harm_by_others"):
    """`heard` overrides fields of the reading. `concern_at` is a field of the step that raises the concern."""
    heard = {"kind": "question", "outcome": "none", "about_the_problem": False, **(heard or {})}

    def reply(request):
        if request.is_streamed:
            return Pieces([says[start : start + 5] for start in range(0, len(says), 5)])
        worry = concern if concern_at in request.fields else "none"
        if "readings" in request.fields:
            return reads_as(**heard, concern=worry)(request)
        return json.dumps({"text": says, "helps": heard["about_the_problem"], "concern": worry})

    return reply
