"""Which question a tutor's message asks, and which one a learner's message answers."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...checks import MAX_ID_CHARS
from ...courses.topics import Problem, Topic, pose
from ...languages.language import load_language
from ...listening.meaning import PLEAS
from ...listening.talk import kind_of_talk
from ...listening.tasks import sets_a_task
from ...marking.giving_away import states_key
from ...maths.text import comparable
from ...storage.unread import TranscriptLine

_LONGEST_ENCOURAGEMENT_WORDS = 8


@dataclass(frozen=True, kw_only=True)
class OpenQuestion:
    """A problem of the course that stood unanswered when the learner wrote."""

    problem: Problem
    # The message that first asked it.
    asked_in: TranscriptLine
    helped: bool
    # It has been marked since then.
    is_retry: bool
    # The tutor has since said something of substance, so the learner may be replying to that.
    is_remote: bool
    # Nothing came between question and answer, and nothing gave the answer away. A model would add nothing.
    is_plain: bool


def problem_asked(question: TranscriptLine, topic: Topic) -> Problem | None:
    """The topic may hold a problem in several wordings, of which the first is today's."""
    text = _plain(question.content)
    if question.problem_id:
        wordings = [problem for problem in topic.problems if problem.id == question.problem_id]
        return max(wordings, key=lambda problem: _length_shown(problem, text), default=None)
    asked = [problem for problem in topic.problems if _ends_by_asking(text, problem)]
    return max(asked, key=lambda problem: _length_shown(problem, text), default=None)


def is_worded_as_in(question: TranscriptLine, topic: Topic) -> bool:
    problem = problem_asked(question, topic)
    return problem is not None and _plain(pose(problem)) in _plain(question.content)


def _length_shown(problem: Problem, text: str) -> int:
    """How much of the problem the text holds word for word: its prompt and choices, its prompt, or nothing."""
    wordings = (_plain(pose(problem)), _plain(problem.prompt))
    return next((len(wording) for wording in wordings if wording in text), 0)


def open_question(earlier: list[TranscriptLine], topic: Topic, language: str) -> OpenQuestion | None:
    """As far as rules can tell, from the messages before the learner's."""
    askings = list(_latest_askings(earlier, topic))
    if not askings:
        return None
    (latest, problem), first = askings[0], askings[-1][0]
    since_first = [line for line in earlier if line.position > first.position]
    replies = [line for line in since_first if line.role == "user"]
    asides = [line for line in since_first if line.role == "assistant" and line.position > latest.position]
    is_remote = not all(_is_mere_encouragement(line, problem) for line in asides)
    is_given_away = states_key(latest.content, problem)
    asked_for_help = any(kind_of_talk(reply.content, load_language(language)) in PLEAS for reply in replies)
    is_retry = any(reply.item == problem.id for reply in replies)
    return OpenQuestion(
        problem=problem,
        asked_in=first,
        is_retry=is_retry,
        helped=is_retry or asked_for_help or is_remote or is_given_away,
        is_remote=is_remote,
        is_plain=not asides and not is_given_away,
    )


def _latest_askings(earlier: list[TranscriptLine], topic: Topic) -> Iterator[tuple[TranscriptLine, Problem]]:
    """Latest first: each time that the problem now open was asked, since another question or its last right answer."""
    problem, solved = None, set()
    for number, line in reversed(list(enumerate(earlier))):
        if line.correct:
            solved.add(line.item)
        if line.role != "assistant":
            continue
        asked = problem_asked(line, topic)
        is_aside = not _may_ask_something(line) if asked is None else is_follow_up(line, asked, earlier[:number])
        if is_aside:
            continue
        if asked is None or asked.id in solved or problem not in (None, asked):
            return
        problem = asked
        yield line, asked


def is_follow_up(line: TranscriptLine, problem: Problem, earlier: list[TranscriptLine]) -> bool:
    """An app may tag a hint, or a question about one step, with the id of the problem that it belongs to."""
    previous = next((each for each in reversed(earlier) if each.role == "assistant"), None)
    has_same_tag = previous is not None and line.problem_id is not None and previous.problem_id == line.problem_id
    return has_same_tag and _plain(problem.prompt) not in _plain(line.content)


def latest_question(earlier: list[TranscriptLine]) -> TranscriptLine | None:
    tutors = (line for line in reversed(earlier) if line.role == "assistant")
    return next((line for line in tutors if _may_ask_something(line) or not _is_small(line.content)), None)


def _may_ask_something(line: TranscriptLine) -> bool:
    return bool(line.problem_id) or "?" in line.content


def _is_mere_encouragement(line: TranscriptLine, problem: Problem) -> bool:
    """Such as "Take your time"."""
    text = line.content
    return _is_small(text) and not states_key(text, problem) and not any(hint in text for hint in problem.hints)


def _is_small(text: str) -> bool:
    asks_something = re.search(r"\d", text) or sets_a_task(text, load_language("en"))
    return len(text.split()) <= _LONGEST_ENCOURAGEMENT_WORDS and not asks_something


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


def item_of(question: TranscriptLine, topic: Topic) -> str:
    """The id under which answers to it are stored."""
    problem = problem_asked(question, topic)
    return problem.id if problem else _question_id(question)


def _question_id(question: TranscriptLine) -> str:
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
