"""A class at a glance, worked out from its answers and marks."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..courses.course import Topic, find_problem
from ..courses.uncharted import AnyCourse
from ..db.store import Store
from ..grading.checking import chosen_text
from ..learning.learner import Learner, in_order
from ..learning.misconceptions import merged, was_pruned
from ..learning.policy import Action, decide, status, understanding
from ..learning.predictor import Predictor, features
from ..learning.state import Answer, TopicState
from ..output import iso
from ..storage.events import Events, class_events, load_events
from ..storage.predictors import load_predictor
from ._why import question_text

_STRUGGLING_BELOW = 0.5
_FEWEST_ANSWERS_TO_WARN = 3
_EVIDENCE_SHOWN = 3
_LEARNERS_PER_CALL = 50


class Point(NamedTuple):
    """A topic's understanding after one answer, and the decision if it differs from the one before."""

    understanding: float
    turning: Action | None


@dataclass
class Pupil:
    id: str
    learner: Learner = field(default_factory=Learner)
    answers: list[Answer] = field(default_factory=list)
    curves: dict[str, list[Point]] = field(default_factory=lambda: defaultdict(list))
    chances: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Events, predictor: Predictor) -> "Pupil":
        pupil, last_action = cls(events.user_id), dict[str, Action]()
        learner = pupil.learner
        for event in in_order(events.answers, events.marks):
            learner.apply(event)
            state = learner.topics[event.topic]
            action = decide(state)
            turning = None if action is last_action.get(event.topic) else action
            last_action[event.topic] = action
            if isinstance(event, Answer):
                pupil.answers.append(event)
            if isinstance(event, Answer) or (turning and state.answers):
                pupil.curves[event.topic].append(Point(understanding(state), turning))
        for topic, state in learner.topics.items():
            if state.answers:
                inputs = features(learner.overall, state, None, pupil.answers[-1].at)
                pupil.chances[topic] = predictor.chance(inputs, topic, None)
        return pupil

    def troubles(self) -> list[str]:
        """Topics that they are stuck on, then those that they are likely to get wrong; the worst first."""
        found = [
            (status(state) != "stuck", self.chances[topic], topic)
            for topic, state in self.learner.topics.items()
            if status(state) == "stuck" or self._is_struggling(topic, state)
        ]
        return [topic for *_, topic in sorted(found)]

    def _is_struggling(self, topic: str, state: TopicState) -> bool:
        is_open = status(state) == "learning" and state.answers >= _FEWEST_ANSWERS_TO_WARN
        return is_open and self.chances[topic] < _STRUGGLING_BELOW


async def class_picture(course: AnyCourse, store: Store) -> tuple[dict[str, Any], list[Pupil]]:
    """The report as plain data, and the learners behind it for the charts."""
    predictor, now = await load_predictor(store, course.id), time.time()
    pupils = [Pupil.of(events, predictor) async for events in class_events(store, course.id)]
    pupils.sort(key=lambda pupil: _natural(pupil.id))
    answered = {topic_id for pupil in pupils for topic_id in pupil.learner.topics}
    unlisted = answered - {topic.id for topic in course.teaching_order}
    topics = [*course.teaching_order, *map(course.stored_topic, sorted(unlisted, key=_natural))]
    picture = {
        "course": course.id,
        "title": course.title or "Learners with no course",
        "credit": course.credit,
        "made_at": iso(now),
        "answers": sum(len(pupil.answers) for pupil in pupils),
        "topics": [{"id": topic.id, "title": topic.title} for topic in topics],
        "needs_help": await _needs_help(course, store, pupils),
        "misconceptions": _misconceptions(pupils),
        "reviews_due": [
            {"learner": pupil.id, "topic": topic, "since": iso(state.next_review)}
            for pupil in pupils
            for topic, state in pupil.learner.topics.items()
            if state.next_review and state.next_review <= now
        ],
        "learners": [{"id": pupil.id, "topics": {t.id: _cell(pupil, t.id) for t in topics}} for pupil in pupils],
    }
    return picture, pupils


def _natural(name: str) -> list[str]:
    """KC2 before KC10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


def _cell(pupil: Pupil, topic: str) -> dict[str, Any]:
    state = pupil.learner.topics.get(topic) or TopicState()
    return {
        "status": status(state),
        "understanding": understanding(state) if state.answers else None,
        "answers": state.answers,
        "chance": pupil.chances.get(topic),
        "misconceptions": state.open_misconceptions,
        "next_review": iso(state.next_review) if state.next_review else None,
    }


async def _needs_help(course: AnyCourse, store: Store, pupils: list[Pupil]) -> list[dict[str, Any]]:
    troubled = [(pupil, troubles) for pupil in pupils if (troubles := pupil.troubles())]
    have_words = [p.id for p, _ in troubled if any(answer.graded_by not in ("import", "app") for answer in p.answers)]
    words: dict[str, dict[int, str]] = defaultdict(dict)
    for start in range(0, len(have_words), _LEARNERS_PER_CALL):
        for events in await load_events(store, course.id, have_words[start : start + _LEARNERS_PER_CALL], detail=True):
            words[events.user_id] = events.words
    found = []
    for pupil, (worst, *others) in troubled:
        answers = [answer for answer in pupil.answers if answer.topic == worst]
        wrong = [answer for answer in answers if not answer.correct and answer.number in words[pupil.id]]
        evidence = [_quote(course.stored_topic(worst), a, words[pupil.id][a.number]) for a in wrong[-_EVIDENCE_SHOWN:]]
        found.append(
            {
                "learner": pupil.id,
                "topic": worst,
                **_cell(pupil, worst),
                "right": sum(answer.correct for answer in answers),
                "helped": sum(answer.correct and answer.helped for answer in answers),
                "latest": [answer.correct for answer in answers[-10:]],
                "evidence": evidence,
                "also": others,
            }
        )
    return sorted(found, key=lambda each: (each["status"] != "stuck", each["chance"] + each["understanding"] / 100))


def _quote(topic: Topic, answer: Answer, words: str) -> dict[str, Any]:
    problem = find_problem(topic, answer.item)
    return {"question": question_text(topic, answer), "words": words, "chose": problem and chosen_text(problem, words)}


def _misconceptions(pupils: list[Pupil]) -> list[dict[str, Any]]:
    """By how many learners have shown each, with different wordings of one idea counted together."""
    by_topic: dict[str, dict[str, dict[str, bool]]] = defaultdict(dict)
    for pupil in pupils:
        for topic, wording in dict.fromkeys((a.topic, a.misconception) for a in pupil.answers if not a.correct):
            if wording and not was_pruned(wording):
                holders = by_topic[topic].setdefault(merged(wording, by_topic[topic]) or wording, {})
                is_open = wording in pupil.learner.topics[topic].open_misconceptions
                holders[pupil.id] = holders.get(pupil.id, False) or is_open
    found: list[dict[str, Any]] = [
        {
            "misconception": wording,
            "topic": topic,
            "learners": len(holders),
            "open_for": [p for p in holders if holders[p]],
        }
        for topic, wordings in by_topic.items()
        for wording, holders in wordings.items()
    ]
    return sorted(found, key=lambda each: (-each["learners"], -len(each["open_for"])))
