"""How each question is faring, and which look as if their key is wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..courses.course import Topic, find_problem
from ..courses.uncharted import AnyCourse
from ..grading.checking import as_given
from ..maths.text import comparable
from ._pupil import Pupil

_MOST_UNACCEPTED = 10
_UNACCEPTED_IN_REPORT = 3
_MOST_CHARS_QUOTED = 100
# A strong learner has this share right, on enough other questions.
_STRONG_SHARE = 0.7
_FEWEST_OTHER_QUESTIONS = 2
_FEWEST_TO_AGREE = 3


@dataclass
class _Unaccepted:
    """One answer that was marked wrong, however it was typed."""

    spelling: str
    learners: set[str] = field(default_factory=set)
    strong_learners: set[str] = field(default_factory=set)


@dataclass
class _Tally:
    answers: int = 0
    # Each learner's first try.
    learners: int = 0
    right: int = 0
    strong_learners: int = 0
    unaccepted: dict[str, _Unaccepted] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class UnacceptedAnswer:
    answer: str
    # The ids of those who gave it.
    learners: list[str]


@dataclass(frozen=True, kw_only=True)
class QuestionResult:
    """How one question is faring."""

    id: str
    topic: str
    topic_title: str
    # None unless the course has this question.
    prompt: str | None
    answers: int
    learners: int
    # Of their first tries.
    share_right: float
    # The commonest first.
    unaccepted: list[UnacceptedAnswer]
    # Set where its key looks wrong.
    warning: str | None


def question_results(course: AnyCourse, pupils: Iterable[Pupil]) -> list[QuestionResult]:
    """Those with a warning first, and then the least often right."""
    tallies: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    for pupil in pupils:
        _count(course, pupil, tallies)
    results = [_result(course.stored_topic(topic_id), item, tally) for (topic_id, item), tally in tallies.items()]
    return sorted(results, key=lambda each: (each.warning is None, each.share_right, -each.learners, each.id))


def question_table(course: AnyCourse, pupils: Iterable[Pupil]) -> list[dict[str, Any]]:
    """`question_results`, as the report gives them."""
    return [
        {
            "id": result.id,
            "topic": result.topic,
            "prompt": result.prompt,
            "answers": result.answers,
            "learners": result.learners,
            "share_right": result.share_right,
            "unaccepted": [
                {"answer": each.answer, "learners": len(each.learners)}
                for each in result.unaccepted[:_UNACCEPTED_IN_REPORT]
            ],
            "warning": result.warning,
        }
        for result in question_results(course, pupils)
    ]


def _count(course: AnyCourse, pupil: Pupil, tallies: dict[tuple[str, str], _Tally]) -> None:
    first_tries: dict[tuple[str, str], bool] = {}
    answers_to: Counter[tuple[str, str]] = Counter()
    for answer in pupil.answers:
        if answer.item is not None:
            first_tries.setdefault((answer.topic, answer.item), answer.correct)
            answers_to[answer.topic, answer.item] += 1
    rights, others = sum(first_tries.values()), len(first_tries) - 1

    def is_strong(question: tuple[str, str]) -> bool:
        """Going by their other questions, since a wrong key drags everyone down on this one."""
        return others >= _FEWEST_OTHER_QUESTIONS and rights - first_tries[question] >= _STRONG_SHARE * others

    for question, was_right in first_tries.items():
        tally = tallies[question]
        tally.answers += answers_to[question]
        tally.learners += 1
        tally.right += was_right
        tally.strong_learners += is_strong(question)
    for answer in pupil.answers:
        if answer.correct or answer.item is None or answer.number not in pupil.words:
            continue
        question, problem = (answer.topic, answer.item), find_problem(course.stored_topic(answer.topic), answer.item)
        spelling = as_given(problem, pupil.words[answer.number], course.language)[:_MOST_CHARS_QUOTED]
        unaccepted = tallies[question].unaccepted.setdefault(comparable(spelling), _Unaccepted(spelling))
        unaccepted.learners.add(pupil.id)
        if is_strong(question):
            unaccepted.strong_learners.add(pupil.id)


def _result(topic: Topic, item: str, tally: _Tally) -> QuestionResult:
    problem = find_problem(topic, item)
    commonest = sorted(tally.unaccepted.values(), key=lambda each: -len(each.learners))[:_MOST_UNACCEPTED]
    return QuestionResult(
        id=item,
        topic=topic.id,
        topic_title=topic.title,
        prompt=problem.prompt if problem else None,
        answers=tally.answers,
        learners=tally.learners,
        share_right=tally.right / tally.learners,
        unaccepted=[UnacceptedAnswer(answer=each.spelling, learners=sorted(each.learners)) for each in commonest],
        warning=_warning(tally),
    )


def _warning(tally: _Tally) -> str | None:
    favourite = max(tally.unaccepted.values(), key=lambda each: len(each.strong_learners), default=None)
    if favourite is None:
        return None
    agreeing = len(favourite.strong_learners)
    if agreeing < _FEWEST_TO_AGREE or 2 * agreeing <= tally.strong_learners:
        return None
    return f"{agreeing} of {tally.strong_learners} strong learners answered “{favourite.spelling}”. Check the key."
