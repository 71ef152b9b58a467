"""Which question a tutor's message asks, and which one a learner's message answers."""

import hashlib
import re
from dataclasses import dataclass

from ...checks import MAX_ID_CHARS
from ...courses.course import Problem, Topic, find_problem
from ...grading.intent import Intent, read_intent
from ...maths.text import comparable
from ...storage.unread import TranscriptLine


@dataclass(frozen=True, kw_only=True)
class OpenQuestion:
    """A problem of the course that stood unanswered when the learner wrote."""

    problem: Problem
    # The tutor has said something else since asking it, so the learner may be replying to that.
    is_remote: bool
    helped: bool


def problem_asked(question: TranscriptLine, topic: Topic) -> Problem | None:
    if question.problem_id:
        return find_problem(topic, question.problem_id)
    text = _plain(question.content)
    asked = [problem for problem in topic.problems if _ends_by_asking(text, problem)]
    return max(asked, key=lambda problem: len(problem.prompt), default=None)


def open_question(earlier: list[TranscriptLine], topic: Topic) -> OpenQuestion | None:
    """As far as rules can tell, from the messages before the learner's."""
    problem = None
    is_remote = helped = False
    # Since the tutor's message that is being looked at.
    replies: list[TranscriptLine] = []
    for line in reversed(earlier):
        if line.role == "user":
            replies.append(line)
        if line.role != "assistant":
            continue
        asked = problem_asked(line, topic)
        if asked is None and not _may_ask_something(line):
            is_remote |= problem is None
            continue
        if asked is None or (problem and asked != problem):
            break
        if any(reply.item == asked.id and reply.correct for reply in replies):
            break
        problem = asked
        helped |= any(reply.item == asked.id or read_intent(reply.content) is Intent.HELP for reply in replies)
        replies = []
    if problem is None:
        return None
    return OpenQuestion(problem=problem, is_remote=is_remote, helped=helped or is_remote)


def _may_ask_something(line: TranscriptLine) -> bool:
    return bool(line.problem_id) or "?" in line.content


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


def question_id(question: TranscriptLine) -> str:
    """A digest and not the text, which may quote the learner and must be able to be deleted."""
    if question.problem_id:
        return question.problem_id[:MAX_ID_CHARS]
    return "text:" + hashlib.sha256(comparable(question.content).encode()).hexdigest()[:20]


def is_resent(message: TranscriptLine, item: str, asking: str, earlier: list[TranscriptLine]) -> bool:
    """A refresh sends the last answer again, though the question was not asked again."""
    between: list[TranscriptLine] = []
    for previous in reversed(earlier):
        if previous.role != "user":
            between.append(previous)
        elif previous.content.strip() != message.content.strip():
            return False
        elif previous.item == item:
            return not any(comparable(asking) in comparable(line.content) for line in between)
    return False
