"""Reading learners' answers and marks back, for one learner or a whole class."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from ..db.store import Call, Store, arun
from ..learning.predictor import Predictor
from ..learning.state import Answer, Mark, MasteryRule
from ..marking.as_asked import AsAsked
from ._cipher import MARK
from ._message_text import COPY, QUESTION_ID, RECORD, UNREADABLE, WORDING
from ._shapes import read
from .predictors import load_predictor

# What to load besides answers and marks: the words of answers first marked wrong or since corrected, or everything.
Detail: TypeAlias = Literal["none", "wrong words", "all"]
_ANSWERS_PER_PAGE = 20_000
_LEARNERS_PER_PAGE = 500
_MOST_CHARS_OF_WORDS = 2000


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A row of `studymate_decisions`."""

    topic: str
    action: str
    next_topic: str | None
    understanding: float
    evidence: int
    # It rests on the topic's answers up to this number.
    last_answer: int
    reason: str
    would_change: str
    weights_version: int
    at: float


@dataclass(frozen=True, kw_only=True)
class StoredGrounds:
    """What a mark rests on. Only the model's name comes with less than all detail."""

    model: str | None
    # None once one of its messages has been edited or deleted, since it may quote them.
    reasoning: str | None
    # The learner's words in each turn that is still there, oldest first.
    turns: list[str]


@dataclass(frozen=True, kw_only=True)
class Events:
    """All that has happened to one learner in one course."""

    user_id: str
    answers: list[Answer]
    marks: list[Mark]
    # By version: those that the answers' mastery rules name.
    predictors: dict[int, Predictor]
    # Both by answer number. Words are cut after 2,000 characters.
    words: dict[int, str]
    askings: dict[int, AsAsked]
    # Answers whose message has been edited or deleted. `words` lacks them: these are what it says now, if anything.
    changed_words: dict[int, str | None]
    decisions: list[Decision]
    # By answer number, for those that a model read or that took several turns.
    grounds: dict[int, StoredGrounds]

    def grounds_of(self, number: int) -> StoredGrounds:
        """Where none are stored, the mark rests on the answer's own message."""
        words = self.changed_words.get(number, self.words.get(number))
        return self.grounds.get(number) or StoredGrounds(model=None, reasoning=None, turns=[words] if words else [])


async def load_events(store: Store, course_id: str, user_ids: list[str], detail: Detail = "none") -> list[Events]:
    """`askings` and `decisions` come only with all detail."""
    arguments = {
        "course_id": course_id,
        "user_ids": user_ids,
        "detail": detail == "all",
        "wrong_words": detail == "wrong words",
    }
    call = Call("events", arguments, lambda reply: list(map(decode_events, reply)), bulk=len(user_ids) > 1)
    learners = await arun(store, call)
    versions = predictor_versions(learners)
    predictors = {version: await load_predictor(store, course_id, version) for version in versions}
    return [replace(events, predictors=predictors) for events in learners]


def predictor_versions(learners: list[Events]) -> set[int]:
    """Those that their answers' mastery rules name."""
    rules = {answer.mastery for events in learners for answer in events.answers}
    return {rule.weights for rule in rules if rule and rule.chance and rule.weights}


async def answer_counts(store: Store, course_id: str) -> dict[str, int]:
    """By learner, for everyone with a record in the course."""
    return await arun(store, Call("roster", {"course_id": course_id}, dict, bulk=True))


async def class_events(
    store: Store, course_id: str, detail: Detail = "none", *, learners: Iterable[str] | None = None
) -> AsyncIterator[Events]:
    """Of these `learners`, with or without a record; by default, of everyone who has one."""
    counts = await answer_counts(store, course_id)
    pages: list[list[str]] = []
    room = 0
    for user_id in counts if learners is None else learners:
        answers = counts.get(user_id, 0)
        if not pages or answers > room or len(pages[-1]) == _LEARNERS_PER_PAGE:
            pages.append([])
            room = _ANSWERS_PER_PAGE
        pages[-1].append(user_id)
        room -= answers
    for page in pages:
        for events in await load_events(store, course_id, page, detail):
            yield events


def _answer(row: list[Any], user_id: str) -> Answer:
    answer = Answer(*row)
    # A class has so many answers that only those with something to decode are made again.
    if answer.item and answer.item[0] == MARK:
        answer = answer._replace(item=QUESTION_ID.decode(answer.item, user_id))
    if answer.misconception and answer.misconception[0] == MARK:
        answer = answer._replace(misconception=WORDING.decode(answer.misconception, user_id))
    return answer if answer.mastery is None else answer._replace(mastery=read(MasteryRule, answer.mastery))


def _mark(row: list[Any], user_id: str) -> Mark:
    mark = Mark(*row[: len(Mark._fields)])
    return mark._replace(
        misconception=mark.misconception and WORDING.decode(mark.misconception, user_id),
        why=mark.why and RECORD.decode(mark.why, user_id),
    )


def _asking(problem: str | None, message: str | None, by_tutor: bool) -> AsAsked:
    return AsAsked(problem=problem, message=message and COPY.shown(message), by_tutor=by_tutor)


def _grounds(model: str | None, reasoning: str | None, turns: list[str], *, user_id: str) -> StoredGrounds:
    return StoredGrounds(
        model=model and RECORD.decode(model, user_id),
        reasoning=reasoning and RECORD.decode(reasoning, user_id),
        turns=[COPY.shown(turn)[:_MOST_CHARS_OF_WORDS] for turn in turns],
    )


def decode_events(learner: dict[str, Any]) -> Events:
    user_id = learner["user_id"]
    shown = ((number, COPY.shown(text)) for number, text in learner["words"])
    words = {number: text[:_MOST_CHARS_OF_WORDS] for number, text in shown if text != UNREADABLE}
    changed_words = {number: words.pop(number, None) for number in learner["changed"]}
    return Events(
        user_id=user_id,
        answers=[_answer(row, user_id) for row in learner["answers"]],
        marks=[_mark(row, user_id) for row in learner["marks"]],
        predictors={},
        askings={number: _asking(*row) for number, *row in learner["askings"]},
        words=words,
        changed_words=changed_words,
        decisions=[read(Decision, row) for row in learner["decisions"]],
        grounds={number: _grounds(*row, user_id=user_id) for number, *row in learner["grounds"]},
    )
