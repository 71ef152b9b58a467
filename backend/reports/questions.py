"""How each question is faring, and which look as if their key is wrong."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from ..courses.topics import Problem, Topic, find_problem
from ..courses.uncharted import AnyCourse
from ..languages.markdown import plain
from ..marking.checking import as_given, form_of_given, has_exact_key
from ..school.people import Group, Person
from ..school.questions import PlacedQuestion
from ..school.written import written_topics
from ..storage.events import load_events
from ._history import LearnerHistory, load_histories
from .given_answers import GivenAnswer, given_answers
from .searching import has_words

_MOST_UNACCEPTED = 10
_MOST_MODEL_MARKS = 20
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


class _AnswerReader:
    """Finds the answer within a message. Learners type the same few things, so it remembers each."""

    def __init__(self, language: str) -> None:
        self._language = language
        # By all that a problem has to do with how its answers are read, and then by the words.
        self._known: dict[object, dict[str, tuple[str, str]]] = defaultdict(dict)

    def read(self, problem: Problem | None, messages: list[str]) -> list[tuple[str, str]]:
        """Return each answer in a form to group by, and as it is to be shown."""
        if not messages:
            return []
        is_exact = problem and has_exact_key(problem, self._language)
        known = self._known[problem and (problem.choices, problem.select, problem.match, problem.case, is_exact)]
        for words in messages:
            if words not in known:
                given = as_given(problem, words, self._language)
                known[words] = form_of_given(problem, given), given
        return [known[words] for words in messages]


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
    choices: list[str]
    # What it accepts; or, with no key, the answer that a model marks it against.
    key: list[str]
    reference: str
    # The learner for whom a model wrote it. Pass their id as `learner` to get or change it.
    written_for: Person | None = None
    answers: int
    learners: int
    # Of their first tries. It is 0 until there is one.
    share_right: float
    # How many learners' first try was neither right nor a wrong answer.
    partly: int
    gave_up: int
    # The commonest first.
    unaccepted: list[UnacceptedAnswer]
    # Set where its key looks wrong.
    warning: str | None


class TroublingQuestions(NamedTuple):
    # Those whose key looks wrong.
    suspects: list[QuestionResult]
    # The others on which enough learners have an open miss. Only such misses are listed as unaccepted.
    missed: list[QuestionResult]


@dataclass(frozen=True, kw_only=True)
class MarkedByModel:
    learner: Person
    answer: GivenAnswer


@dataclass(frozen=True, kw_only=True)
class QuestionDetail:
    """One question of a course, with its key."""

    problem: Problem
    topic_title: str
    written_for: Person | None
    # None until it has been answered.
    result: QuestionResult | None
    # By id, those who gave its unaccepted answers.
    people: dict[str, Person]
    # The latest answers that a model marked, latest first.
    marked_by_model: list[MarkedByModel]


async def questions(group: Group, *, unanswered: bool = False, search: str = "") -> list[QuestionResult]:
    """List those whose key looks wrong, then the least often right, then those that a model wrote for one learner.

    With `unanswered`, the rest follow in teaching order. Each must hold every word of `search`.
    """
    course, pupils = group.course, await load_histories(group, "wrong words")
    written = await written_topics(group.store, course, group.people)
    own = [result for pupil in pupils for result in _written_results(group, pupil, written.get(pupil.id, {}).values())]
    # Each learner's are numbered alike, so their ids mean nothing across a class.
    own_ids = {(result.topic, result.id) for result in own}
    tallies = {question: tally for question, tally in _tallies(pupils).items() if question not in own_ids}
    reader = _AnswerReader(course.language)
    results = _results(course, tallies, reader) + [result for result in own if result.learners]
    if unanswered:
        results += [
            _result(topic, problem.id, _Tally(), reader)
            for topic in course.teaching_order
            for problem in topic.problems
            if (topic.id, problem.id) not in tallies
        ]
        results += [result for result in own if not result.learners]
    return [result for result in results if not search.strip() or has_words(_words_of(result), search)]


def _written_results(group: Group, pupil: LearnerHistory, topics: Collection[Topic]) -> list[QuestionResult]:
    tallies, reader = _tallies([pupil] if topics else []), _AnswerReader(group.course.language)
    results = [
        _result(topic, problem.id, tallies.get((topic.id, problem.id), _Tally()), reader)
        for topic in topics
        for problem in topic.problems
    ]
    return [replace(result, written_for=group.people[pupil.id]) for result in results]


def _words_of(result: QuestionResult) -> str:
    texts = [result.id, result.topic_title, result.prompt or "", *result.choices, *result.key, result.reference]
    owner = result.written_for.name if result.written_for else ""
    return " ".join([*texts, *map(plain, texts), owner])


async def question(group: Group, placed: PlacedQuestion) -> QuestionDetail:
    """For a written question, the group must be just the learner whom it was written for."""
    topic, problem = placed.topic, placed.problem
    pupils = await load_histories(group, "wrong words")
    tally = _tallies(pupils).get((topic.id, problem.id))
    result = _result(topic, problem.id, tally, _AnswerReader(group.course.language)) if tally else None
    givers = [learner for each in result.unaccepted for learner in each.learners] if result else []
    people = {learner: group.people[learner] for learner in givers}
    marked = await _marked_by_model(group, pupils, topic, problem)
    return QuestionDetail(
        problem=problem,
        topic_title=topic.title,
        written_for=group.people[placed.written_for] if placed.written_for else None,
        result=result,
        people=people,
        marked_by_model=marked,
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
        for answer in given_answers(topic, events, group.course.language)
        if (events.user_id, answer.number) in latest
    ]
    return sorted(shown, key=lambda each: each.answer.at, reverse=True)


def question_results(course: AnyCourse, pupils: Iterable[LearnerHistory]) -> list[QuestionResult]:
    """Those with a warning first, and then the least often right."""
    return _results(course, _tallies(pupils), _AnswerReader(course.language))


def troubling_questions(course: AnyCourse, pupils: Iterable[LearnerHistory], fewest: int) -> TroublingQuestions:
    """Reading answers is the slow part, so only those of questions that could be listed are read."""
    doubtful, missed = {}, {}
    for question, tally in _tallies(pupils).items():
        if tally.are_enough(len({miss.learner for miss in tally.misses if miss.is_strong})):
            doubtful[question] = tally
        open_misses = [miss for miss in tally.misses if miss.is_open]
        if len({miss.learner for miss in open_misses}) >= fewest:
            missed[question] = replace(tally, misses=open_misses)
    reader = _AnswerReader(course.language)
    suspects = [result for result in _results(course, doubtful, reader) if result.prompt and result.warning]
    for suspect in suspects:
        missed.pop((suspect.topic, suspect.id), None)
    return TroublingQuestions(suspects, [result for result in _results(course, missed, reader) if result.prompt])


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


def _results(course: AnyCourse, tallies: dict[_QuestionKey, _Tally], reader: _AnswerReader) -> list[QuestionResult]:
    results = [_result(course.stored_topic(topic), item, tally, reader) for (topic, item), tally in tallies.items()]
    return sorted(results, key=lambda each: (each.warning is None, each.share_right, -each.learners, each.id))


def _result(topic: Topic, item: str, tally: _Tally, reader: _AnswerReader) -> QuestionResult:
    problem = find_problem(topic, item)
    grouped: dict[str, _Unaccepted] = {}
    readings = reader.read(problem, [miss.words for miss in tally.misses])
    for miss, (form, spelling) in zip(tally.misses, readings, strict=True):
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
        choices=list(problem.choices) if problem else [],
        key=list(problem.answers) if problem else [],
        reference=problem.reference if problem else "",
        answers=tally.answers,
        learners=tally.learners,
        share_right=tally.right / (tally.learners or 1),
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
