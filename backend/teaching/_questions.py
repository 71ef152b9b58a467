"""Which question a tutor's message asks, and so whether two answers are to the same one."""

import hashlib
import re
from typing import Any

from ..courses.course import Problem, Topic, find_problem
from ..maths.text import comparable

Message = dict[str, Any]


def problem_asked(question: Message, topic: Topic) -> Problem | None:
    if question["problem_id"]:
        return find_problem(topic, question["problem_id"])
    text = _plain(question["content"])
    asked = [problem for problem in topic.problems if _ends_by_asking(text, problem)]
    return max(asked, key=lambda problem: len(problem.prompt), default=None)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _ends_by_asking(text: str, problem: Problem) -> bool:
    """`2 + 3` is not asked by `12 + 3`, by `2 + 3 + x`, or by `2 + 3 is 5. And 7 + 8?`."""
    before, prompt, after = text.rpartition(_plain(problem.prompt))
    if not prompt:
        return False
    starts_inside = prompt[0].isalnum() and re.search(r"(\w|\d[.,]|[\d)] ?[-−+*×/÷^] ?|[-−])$", before[-5:])
    ends_inside = prompt[-1].isalnum() and re.match(r"\w| ?[+*×/÷^] ?[\w(]| ?[-−] ?\w\b", after)
    for choice in sorted(problem.choices, key=len, reverse=True):
        after = after.replace(_plain(choice), "")
    asks_more = re.search(r"\w[^?]{0,300}\?", after) or (not problem.choices and re.search(r"\d", after))
    return not (starts_inside or ends_inside or asks_more)


def question_id(question: Message) -> str:
    """A digest and not the text, which may quote the learner and must be able to be deleted."""
    named = str(question["problem_id"] or "")[:256]
    return named or "text:" + hashlib.sha256(comparable(question["content"]).encode()).hexdigest()[:20]


def is_resent(message: Message, item: str, asking: str, earlier: list[Message]) -> bool:
    """A refresh sends the last answer again, though the question was not asked again."""
    between: list[Message] = []
    for previous in reversed(earlier):
        if previous["role"] != "user":
            between.append(previous)
        elif previous["content"].strip() != message["content"].strip():
            return False
        elif previous["item"] == item:
            return not any(comparable(asking) in comparable(m["content"]) for m in between)
    return False
