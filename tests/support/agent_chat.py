"""A course agent's side of `decide_next_lesson`."""

import json
from functools import partial

from backend import SessionMemory, decide_next_lesson, record_answer
from backend.reports import why

from .model_server import reads_as


def approves_of_everything(request):
    return reads_as("right")(request) if request.fields == {"readings"} else json.dumps({"text": "Something to show."})


class AgentChat:
    """An app that asks the course's problems in its own conversation."""

    def __init__(self, store, learner, course, llm):
        self.memory = SessionMemory(store, f"course_{learner}")
        self.decide = partial(decide_next_lesson, learner, course=course, store=store, llm=llm)
        self.record = partial(record_answer, learner, course=course, store=store)
        self._why = partial(why, learner, course=course, store=store)
        self._prompts = {problem.id: problem.prompt for topic in course.topics for problem in topic.problems}

    def ask(self, problem_id, *replies):
        self.memory.store_message("assistant", self._prompts[problem_id], {"problem_id": problem_id})
        return self.hear(*replies)

    def hear(self, *replies):
        return [self.memory.store_message("user", reply) for reply in replies]

    async def marks(self, *fields):
        [topic] = (await self._why())["topics"]
        return [tuple(answer[field] for field in fields) for answer in topic["answers"]]
