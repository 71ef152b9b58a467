"""A scripted model that plans a course on doubling, writes its topics, and solves their problems."""

import json

from .model_server import reads_as

PLAN = {
    "title": "Doubling numbers",
    "topics": [
        {"title": "Small doubles", "aim": "Up to ten."},
        {"title": "Big doubles", "requires": ["small doubles"]},
    ],
}


def authoring(*, plan=PLAN, more_topics=(), extra_problems=()):
    """`more_topics` are proposed in turn, and then the goal is met. `extra_problems` come before the sound ones."""

    def reply(request):
        data, fields = request.data, request.fields
        if "topics" in fields:
            return json.dumps(plan)
        if "is_goal_met" in fields:
            left = [title for title in more_topics if title not in data.get("covered", ())]
            return json.dumps({"is_goal_met": not left, "title": left[0] if left else ""})
        if "problems" in fields:
            start = 11 + len(data.get("already_asked", ()))
            sound = [
                {"prompt": f"Double {n}", "answers": [str(2 * n)], "hint": "Add."} for n in range(start, start + 4)
            ]
            return json.dumps({"explanation": f"All about {data['topic']}.", "problems": [*extra_problems, *sound]})
        if "solutions" in fields:
            solved = [{"number": each["number"], "answer": doubled(each["text"])} for each in data["problems"]]
            return json.dumps({"solutions": solved})
        if "readings" in fields:
            return reads_as("none", kind="plea" if "explain" in request.newest else "chat")(request)
        return json.dumps({"text": f"Another way, after {len(data.get('already_explained', ()))}."})

    return reply


def doubled(prompt):
    return str(2 * int(next(word for word in prompt.split() if word.isdigit())))
