"""One learner's record in one course: loaded, changed in memory, and committed if nobody else changed it."""

import asyncio
import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from ..courses.course import Problem, Topic, everyday_problems
from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ..learning.choosing import TARGET_CHANCE, choose_problem
from ..learning.learner import Learner, rebuild
from ..learning.policy import Action, status, understanding, what_would_change
from ..learning.predictor import DEFAULT_WEIGHTS, Predictor, features
from ..learning.state import Answer, Mark, MarkKind, Overall, Status, TopicState
from .events import Events, load_events

_FEWEST_ATTEMPTS = 10
_CONTENTION_SECONDS = 60


class Standing(NamedTuple):
    status: Status
    understanding: float
    next_review: float | None


_UNTOUCHED = Standing("new", 50.0, None)


def _standing(state: TopicState) -> Standing:
    return Standing(status(state), understanding(state), state.next_review)


class Contention:
    """Pause after a commit that lost to another, before loading and computing again. One always wins."""

    def __init__(self) -> None:
        self._losses = 0
        self._deadline = time.monotonic() + _CONTENTION_SECONDS

    async def pause(self) -> None:
        self._losses += 1
        if self._losses >= _FEWEST_ATTEMPTS and time.monotonic() > self._deadline:
            raise StudyMateError("This learner's record kept changing under the call. Try again.", "DATABASE_ERROR")
        await asyncio.sleep(random.uniform(0, min(0.25, 0.002 * self._losses**2)))


class Record:
    def __init__(self, store: Store, user_id: str, course_id: str, loaded: dict[str, Any]) -> None:
        self.store, self.user_id, self.course_id, self.loaded = store, user_id, course_id, loaded
        self.session_id: str | None = loaded["session_id"]
        self.now: float = loaded["now"]
        self.learner = Learner(Overall(**loaded["overall"] or {}))
        self.predictor = Predictor(loaded["weights_version"], loaded["weights"] or DEFAULT_WEIGHTS)
        self.materials: dict[str, Any] = {}
        self.changes: dict[str, Any] = {}
        self._standings = {topic: Standing(*standing) for topic, *standing in loaded["standings"]}
        self._detailed: set[str] = set()
        self._changed_topics: set[str] = set()
        self._new_answers: list[Answer] = []
        self._new_marks: list[Mark] = []
        self._stored: Events | None = None
        self._take_detail(loaded)

    @classmethod
    async def load(cls, store: Store, user_id: str, course_id: str, **wanted: Any) -> Self:
        """`wanted` are further arguments of `studymate_load`."""
        loaded: Any = await arun(store, Call("load", {"user_id": user_id, "course_id": course_id, **wanted}))
        return await cls.of(store, user_id, course_id, loaded)

    @classmethod
    async def of(cls, store: Store, user_id: str, course_id: str, loaded: dict[str, Any]) -> Self:
        record = cls(store, user_id, course_id, loaded)
        if loaded["stale"]:
            await record._rebuild()
        return record

    def _take_detail(self, loaded: dict[str, Any]) -> None:
        for detail in loaded["topics"]:
            topic = detail["topic"]
            self._detailed.add(topic)
            self.learner.topics.setdefault(topic, TopicState(**detail["state"] or {}))
            if detail["material"]:
                self.materials[topic] = detail["material"]
            if detail["difficulty"]:
                self.predictor.difficulties[topic] = detail["difficulty"]

    async def state(self, topic: str) -> TopicState:
        """A topic's whole state. It costs a round trip only if something is stored that was not loaded."""
        stored = topic in self._standings or topic in self.loaded["materials"] or self.predictor.version
        if stored and topic not in self._detailed:
            arguments = {"user_id": self.user_id, "course_id": self.course_id, "topics": [topic]}
            self._take_detail(await arun(self.store, Call("load", arguments)))
        return self.learner.topics[topic]

    def standing(self, topic: str) -> Standing:
        if topic in self._changed_topics:
            return _standing(self.learner.topics[topic])
        return self._standings.get(topic, _UNTOUCHED)

    def has_passed(self, topic: str) -> bool:
        return self.standing(topic).status in ("mastered", "read")

    async def choose_problem(
        self, topic: Topic, *, target: float = TARGET_CHANCE, avoid: Problem | None = None
    ) -> Problem | None:
        """The everyday problem that suits this learner now."""
        if not topic.problems:
            return None
        state, chance = await self.state(topic.id), self.chances(topic.id)
        problems = everyday_problems(topic.problems)
        return choose_problem(problems, state, chance=chance, target=target, avoid=avoid.id if avoid else None)

    def chances(self, topic: str) -> Callable[[Problem], float] | None:
        """The chance of a right answer to each problem, where their difficulties are known."""
        if topic not in self.predictor.difficulties:
            return None
        overall, state = self.learner.overall, self.learner.topics[topic]
        return lambda p: self.predictor.chance(features(overall, state, p.id, self.now), topic, p.id)

    async def stored_events(self) -> Events:
        if self._stored is None:
            [self._stored] = await load_events(self.store, self.course_id, [self.user_id])
        return self._stored

    def latest(self, topic: str, at: float) -> float:
        """The time for a live event. One that was misdated into the future must not stay its topic's latest."""
        last_at = self.learner.topics[topic].last_at
        return last_at if last_at > self.now else at

    async def add_answer(self, answer: Answer) -> None:
        self._new_answers.append(answer)
        await self._apply(answer)

    async def add_mark(self, topic: str, kind: MarkKind, **details: Any) -> None:
        await self.state(topic)
        mark = Mark(topic, kind, self.latest(topic, self.now), self.now, **details)
        self._new_marks.append(mark)
        await self._apply(mark)

    async def _apply(self, event: Answer | Mark) -> None:
        await self.state(event.topic)
        last_at = self.learner.overall.last_at
        is_correction = isinstance(event, Mark) and event.answer is not None
        if is_correction or (last_at is not None and event.at < last_at):
            await self._rebuild()
        else:
            self.learner.apply(event)
            self._changed_topics.add(event.topic)

    async def _rebuild(self) -> None:
        stored = await self.stored_events()
        last = stored.answers[-1].number if stored.answers else 0
        answers = [answer._replace(number=n) for n, answer in enumerate(self._new_answers, last + 1)]
        marks = [
            mark._replace(number=n, after_answer=last + len(answers))
            for n, mark in enumerate(self._new_marks, len(stored.marks) + 1)
        ]
        self.learner = rebuild(stored.answers + answers, stored.marks + marks)
        self._changed_topics |= {*self.learner.topics, *self._standings}

    def add_decision(self, topic: str, action: Action, reason: str, **details: Any) -> None:
        state = self.learner.topics[topic]
        self.changes["decision"] = {
            "topic": topic,
            "action": action.value,
            "understanding": understanding(state),
            "evidence": state.answers,
            "reason": reason,
            "would_change": what_would_change(state),
            "weights_version": self.predictor.version,
            "created_at": self.now,
            **details,
        }

    async def commit(self) -> bool:
        """False if the record changed since it was loaded. With nothing to store, it stores nothing."""
        if not self.changes and not self._changed_topics:
            return True
        changes = {
            "overall": vars(self.learner.overall),
            "answers": [answer._asdict() for answer in self._new_answers],
            "marks": [mark._asdict() for mark in self._new_marks],
            "topics": [
                {"topic": topic, **self.standing(topic)._asdict(), "state": vars(self.learner.topics[topic])}
                for topic in self._changed_topics
            ],
            **self.changes,
        }
        arguments = {"user_id": self.user_id, "course_id": self.course_id, "version": self.loaded["version"]}
        outcome: Any = await arun(self.store, Call("commit", arguments | {"changes": changes}, writes=True))
        self.session_id = outcome.get("session_id", self.session_id)
        return bool(outcome["committed"])
