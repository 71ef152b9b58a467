"""Which question a tutor's message asks, and which one a learner's message answers."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...checks import MAX_ID_CHARS
from ...courses.topics import Problem, Topic, pose
from ...languages.language import Language, load_language
from ...listening.meaning import PLEAS, Kind
from ...listening.talk import kind_of_talk
from ...listening.tasks import is_a_check, sentences, sets_a_task
from ...marking.giving_away import states_key
from ...maths.text import comparable
from ...storage.unread import TranscriptLine

_LONGEST_ENCOURAGEMENT_WORDS = 8
# How much longer than its prompt a sentence may be, and only put the problem in other words.
_MOST_WORDS_OF_REWORDING = 4
_IDLE_TALK = (Kind.SMALL_TALK, Kind.EAGER)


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
    # The tutor's last words ask something else, such as a step, which has an answer of its own.
    is_overlaid: bool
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


def open_question(
    earlier: list[TranscriptLine], topic: Topic, language_code: str, *, is_followed_up: bool
) -> OpenQuestion | None:
    """As far as rules can tell, from the messages before the learner's.

    `is_followed_up`: part of the answer has been given, and being asked for the rest is no help.
    """
    askings = list(_latest_askings(earlier, topic))
    if not askings:
        return None
    language = load_language(language_code)
    (latest, problem), first = askings[0], askings[-1][0]
    since_first = [line for line in earlier if line.position > first.position]
    replies = [line for line in since_first if line.role == "user"]
    talk = [kind_of_talk(reply.content, language) for reply in replies]
    tutors = [line for line in since_first if line.role == "assistant"]
    added = {line: _besides_the_problem(line, problem, first) for line in tutors}
    substantial = [line for line in tutors if not _is_mere_encouragement(added[line], problem)]
    asides = [line for line in substantial if line.position > latest.position and added[line] == _spaced(line.content)]
    last_words = added[substantial[-1]] if substantial else _after_the_prompt(first, problem)
    is_last = not substantial or substantial[-1].position >= latest.position

    is_given_away = any(states_key(line.content, problem) for line in [first, *tutors])
    is_prompted = any(kind not in _IDLE_TALK for kind in talk) or bool(asides)
    was_told_more = bool(substantial) and is_prompted and not is_followed_up
    is_retry = any(reply.item == problem.id for reply in replies)
    is_overlaid = is_last and not is_followed_up and _asks_something(last_words, language)
    return OpenQuestion(
        problem=problem,
        asked_in=first,
        is_retry=is_retry,
        helped=is_retry or is_given_away or was_told_more or any(kind in PLEAS for kind in talk),
        is_remote=bool(asides),
        is_overlaid=is_overlaid,
        is_plain=not (is_given_away or is_overlaid or asides or (substantial and not is_retry)),
    )


def _besides_the_problem(line: TranscriptLine, problem: Problem, first: TranscriptLine) -> str:
    """What a later message adds to the problem, which it may repeat in the same words or in others."""
    known, figures = _plain(f"{pose(problem)} {first.content}"), _figures(problem.prompt)
    longest = len(problem.prompt.split()) + _MOST_WORDS_OF_REWORDING

    def is_repeated(sentence: str) -> bool:
        is_reworded = bool(figures) and _figures(sentence) == figures and len(sentence.split()) <= longest
        return is_reworded or _plain(sentence) in known

    text = line.content.replace(pose(problem), "\n")
    return _spaced(" ".join(sentence for sentence in sentences(text) if not is_repeated(sentence)))


def _after_the_prompt(line: TranscriptLine, problem: Problem) -> str:
    _, prompt, after = line.content.rpartition(pose(problem))
    return after if prompt else ""


def _asks_something(text: str, language: Language) -> bool:
    """Questions such as "What do you think?" and "Does that help?" ask for nothing but the answer."""
    questions = [sentence for sentence in sentences(text) if "?" in sentence]
    is_idle = is_a_check(text, language) or all(len(each.split()) <= _MOST_WORDS_OF_REWORDING for each in questions)
    return not is_idle or any(map(_figures, questions))


def _figures(text: str) -> list[str]:
    return [word.strip(".,:;!$").rstrip("?") for word in text.split() if any(map(str.isdigit, word))]


def _spaced(text: str) -> str:
    return " ".join(text.split())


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


def _is_mere_encouragement(text: str, problem: Problem) -> bool:
    """Such as "Take your time"."""
    return _is_small(text) and not states_key(text, problem) and not any(hint in text for hint in problem.hints)


def _is_small(text: str) -> bool:
    asks_something = re.search(r"\d", text) or sets_a_task(text, load_language("en"))
    return len(text.split()) <= _LONGEST_ENCOURAGEMENT_WORDS and not asks_something


def _plain(text: str) -> str:
    return _spaced(text.casefold())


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
