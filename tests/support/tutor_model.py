"""A scripted model for the tutor's steps."""

import json

from .model_server import Pieces


def tutoring(*, says="Think of a number line.", heard=None, concern_at=None, concern="harm_by_others"):
    """`heard` overrides fields of the listening step. `concern_at` is a field of the step that raises the concern."""

    def reply(request):
        if request.is_streamed:
            return Pieces([says[start : start + 5] for start in range(0, len(says), 5)])
        fields = {"concern": concern if concern_at in request.fields else "none"}
        if "action" in request.fields:
            fields |= {"reasoning": "So it seems.", "action": "teach_concept", "wants": "question", **(heard or {})}
        elif "given" in request.fields:
            fields |= {"is_answer": False, "given": ""}
        elif "is_answer" in request.fields:
            fields |= {"is_answer": True, "correct": False, "misconception": "", "feedback": says}
        else:
            fields |= {"text": says}
        return json.dumps(fields)

    return reply
