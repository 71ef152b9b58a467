"""How each question is faring, and which look as if their key is wrong."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple, TypeAlias

from ..courses.course import Course
from ..courses.topics import Problem, Topic, find_problem
from ..courses.uncharted import AnyCourse
from ..marking.checking import as_given, chosen_text
from ..maths.text import comparable
from ..school.keys import find_question
from ..school.people import Group, Person
from ..storage.events import load_events
from ._history import LearnerHistory, load_histories
from .given_answers import GivenAnswer, given_answers

_MOST_UNACCEPTED = 10
_MOST_MODEL_MARKS = 20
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


class _Miss(NamedTuple):
    learner: str
    is_strong: bool
    words: str
    # No misconception explains it, and they have neither mastered the topic nor had the question right since.
    is_open: bool


@dataclass
class _Tally:
    answers: int = 0
    # Each learner's first try.
    learners: int = 0
    right: int = 0
    partly: int = 0
    gave_up: int = 0
    strong_learners: int = 0
    misses: list[_Miss] = field(default_factory=list)

    def are_enough(self, agreeing: int) -> bool:
        """Whether this many strong learners, giving one answer, put the key in doubt."""
        return agreeing >= _FEWEST_TO_AGREE and 2 * agreeing > self.strong_learners


# A topic's id, and a question's.
_QuestionKey: TypeAlias = tuple[str, str]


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
    # How many learners' first try was neither right nor a wrong answer.
    partly: int
    gave_up: int
    # The commonest first.
    unaccepted: list[UnacceptedAnswer]
    # Set where its key looks wrong.
    warning: str | None


@dataclass(frozen=True, kw_only=True)
class MarkedByModel:
    learner: Person
    answer: GivenAnswer


@dataclass(frozen=True, kw_only=True)
class QuestionDetail:
    """One question of a course, with its key."""

    problem: Problem
    topic_title: str
    # None until it has been answered.
    result: QuestionResult | None
    # By id, those who gave its unaccepted answers.
    people: dict[str, Person]
    # The latest answers that a model marked, latest first.
    marked_by_model: list[MarkedByModel]


async def questions(group: Group) -> list[QuestionResult]:
    """Each question that has been answered: those whose key looks wrong first, and then the least often right."""
    return question_results(group.course, await load_histories(group, "wrong words"))


async def question(group: Group, course: Course, question_id: str) -> QuestionDetail:
    topic, problem = find_question(course, question_id)
    pupils = await load_histories(group, "wrong words")
    results = question_results(group.course, pupils)
    result = next((each for each in results if (each.topic, each.id) == (topic.id, problem.id)), None)
    givers = [learner for each in result.unaccepted for learner in each.learners] if result else []
    people = {learner: group.people[learner] for learner in givers}
    marked = await _marked_by_model(group, pupils, topic, problem)
    return QuestionDetail(
        problem=problem, topic_title=topic.title, result=result, people=people, marked_by_model=marked
    )


async def _marked_by_model(
    group: Group, pupils: list[LearnerHistory], topic: Topic, problem: Problem
) -> list[MarkedByModel]:
    """A whole class comes without its reasoning and turns, so the learners who are shown are loaded again."""
    marks = [
        (mark.answer.at, pupil.id, mark.answer.number)
        for pupil in pupils
        for mark in pupil.model_marks
        if (mark.answer.topic, mark.answer.item) == (topic.id, problem.id)
    ]
    latest = {(learner, number) for _, learner, number in sorted(marks)[-_MOST_MODEL_MARKS:]}
    if not latest:
        return []
    learners = sorted({learner for learner, _ in latest})
    shown = [
        MarkedByModel(learner=group.people[events.user_id], answer=answer)
        for events in await load_events(group.store, group.course.id, learners, "all")
        for answer in given_answers(topic, events)
        if (events.user_id, answer.number) in latest
    ]
    return sorted(shown, key=lambda each: each.answer.at, reverse=True)


def question_results(course: AnyCourse, pupils: Iterable[LearnerHistory]) -> list[QuestionResult]:
    """Those with a warning first, and then the least often right."""
    return _results(course, _tallies(pupils))


def suspect_questions(course: AnyCourse, pupils: Iterable[LearnerHistory]) -> list[QuestionResult]:
    """Those with a warning. Reading answers is the slow part, so only questions that could have one are read."""
    doubtful = {
        question: tally
        for question, tally in _tallies(pupils).items()
        if tally.are_enough(len({miss.learner for miss in tally.misses if miss.is_strong}))
    }
    return [result for result in _results(course, doubtful) if result.warning]


def open_wrong_answers(course: AnyCourse, pupils: Iterable[LearnerHistory], fewest: int) -> list[QuestionResult]:
    """The questions with open misses from at least `fewest` learners. Only those misses are listed as unaccepted."""
    missed = {}
    for question, tally in _tallies(pupils).items():
        misses = [miss for miss in tally.misses if miss.is_open]
        if len({miss.learner for miss in misses}) >= fewest:
            missed[question] = replace(tally, misses=misses)
    return _results(course, missed)


def _tallies(pupils: Iterable[LearnerHistory]) -> dict[_QuestionKey, _Tally]:
    tallies: dict[_QuestionKey, _Tally] = defaultdict(_Tally)
    for pupil in pupils:
        _count(pupil, tallies)
    return tallies


def _count(pupil: LearnerHistory, tallies: dict[_QuestionKey, _Tally]) -> None:
    answers = [((answer.topic, answer.item), answer) for answer in pupil.answers if answer.item is not None]
    first_tries = dict(reversed(answers))
    rights, others = sum(first.correct for first in first_tries.values()), len(first_tries) - 1

    def is_strong(question: _QuestionKey) -> bool:
        """Going by their other questions, since a wrong key drags everyone down on this one."""
        return others >= _FEWEST_OTHER_QUESTIONS and rights - first_tries[question].correct >= _STRONG_SHARE * others

    for question, first in first_tries.items():
        tally = tallies[question]
        tally.learners += 1
        tally.right += first.correct
        tally.partly += bool(first.partly)
        tally.gave_up += bool(first.gave_up)
        tally.strong_learners += is_strong(question)
    solved_at = {question: answer.at for question, answer in answers if answer.correct and answer.is_scored}
    for question, answer in answers:
        tally = tallies[question]
        tally.answers += not answer.retry
        if answer.is_mistake and answer.number in pupil.words:
            is_past = pupil.state(answer.topic).mastered or solved_at.get(question, 0) > answer.at
            is_open = not is_past and not answer.misconception
            tally.misses.append(_Miss(pupil.id, is_strong(question), pupil.words[answer.number], is_open))


def _results(course: AnyCourse, tallies: dict[_QuestionKey, _Tally]) -> list[QuestionResult]:
    @cache  # Learners type the same few things, for one question and for many.
    def read(words: str) -> tuple[str, str]:
        spelling = as_given(None, words, course.language)[:_MOST_CHARS_QUOTED]
        return comparable(spelling), spelling

    results = [
        _result(course.stored_topic(topic), item, tally, read, course.language)
        for (topic, item), tally in tallies.items()
    ]
    return sorted(results, key=lambda each: (each.warning is None, each.share_right, -each.learners, each.id))


def _result(
    topic: Topic, item: str, tally: _Tally, read: Callable[[str], tuple[str, str]], language: str
) -> QuestionResult:
    """`read` gives the answer within a message: in a form to group by, and as it is to be shown."""
    problem = find_problem(topic, item)
    grouped: dict[str, _Unaccepted] = {}
    for miss in tally.misses:
        choice = chosen_text(problem, miss.words, language) if problem else None
        form, spelling = (comparable(choice), choice[:_MOST_CHARS_QUOTED]) if choice else read(miss.words)
        if form not in grouped:
            grouped[form] = _Unaccepted(spelling)
        grouped[form].learners.add(miss.learner)
        if miss.is_strong:
            grouped[form].strong_learners.add(miss.learner)
    commonest = sorted(grouped.values(), key=lambda each: -len(each.learners))[:_MOST_UNACCEPTED]
    return QuestionResult(
        id=item,
        topic=topic.id,
        topic_title=topic.title,
        prompt=problem.prompt if problem else None,
        answers=tally.answers,
        learners=tally.learners,
        share_right=tally.right / tally.learners,
        partly=tally.partly,
        gave_up=tally.gave_up,
        unaccepted=[UnacceptedAnswer(answer=each.spelling, learners=sorted(each.learners)) for each in commonest],
        warning=_warning(tally, grouped.values()),
    )


def _warning(tally: _Tally, unaccepted: Iterable[_Unaccepted]) -> str | None:
    favourite = max(unaccepted, key=lambda each: len(each.strong_learners), default=None)
    if favourite is None or not tally.are_enough(len(favourite.strong_learners)):
        return None
    agreeing = len(favourite.strong_learners)
    return f"{agreeing} of {tally.strong_learners} strong learners answered “{favourite.spelling}”. Check the key."
