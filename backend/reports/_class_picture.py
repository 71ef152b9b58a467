"""A class at a glance, worked out from its answers and marks."""

import re
import time
from collections import defaultdict
from typing import Any

from ..courses.course import Topic, find_problem
from ..courses.uncharted import AnyCourse
from ..db.store import Store
from ..grading.checking import chosen_text
from ..learning.misconceptions import merged, was_pruned
from ..learning.policy import status, understanding
from ..learning.state import Answer, TopicState
from ..output import iso
from ..storage.events import class_events
from ..storage.predictors import load_predictor
from ._concerns import listed_concerns
from ._pupil import Pupil
from ._questions import question_table

_EVIDENCE_SHOWN = 3
_MOST_CHARS_QUOTED = 500


async def class_picture(course: AnyCourse, store: Store) -> tuple[dict[str, Any], list[Pupil]]:
    """The report as plain data, and the learners behind it for the charts."""
    predictor, now = await load_predictor(store, course.id), time.time()
    pupils = [Pupil.of(events, predictor) async for events in class_events(store, course.id, "wrong words")]
    pupils.sort(key=lambda pupil: _natural(pupil.id))
    answered = {topic_id for pupil in pupils for topic_id in pupil.learner.topics}
    unlisted = answered - {topic.id for topic in course.teaching_order}
    topics = [*course.teaching_order, *map(course.stored_topic, sorted(unlisted, key=_natural))]
    picture = {
        "concerns": await listed_concerns(store, course.id),
        "course": course.id,
        "title": course.title or "Learners with no course",
        "credit": course.credit,
        "made_at": iso(now),
        "answers": sum(len(pupil.answers) for pupil in pupils),
        "topics": [{"id": topic.id, "title": topic.title} for topic in topics],
        "needs_help": _needs_help(course, pupils),
        "disputes": _disputes(course, pupils),
        "misconceptions": _misconceptions(pupils),
        "questions": question_table(course, pupils),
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


def _needs_help(course: AnyCourse, pupils: list[Pupil]) -> list[dict[str, Any]]:
    troubled = [(pupil, troubles) for pupil in pupils if (troubles := pupil.troubles())]
    found = []
    for pupil, (worst, *others) in troubled:
        answers = [answer for answer in pupil.answers if answer.topic == worst]
        wrong = [answer for answer in answers if not answer.correct and answer.number in pupil.words]
        evidence = [_quote(course.stored_topic(worst), a, pupil.words[a.number]) for a in wrong[-_EVIDENCE_SHOWN:]]
        found.append(
            {
                "learner": pupil.id,
                "topic": worst,
                **_cell(pupil, worst),
                "right": sum(answer.correct for answer in answers),
                "helped": sum(answer.correct and answer.helped for answer in answers),
                "pleas": pupil.learner.topics[worst].pleas,
                "latest": [answer.correct for answer in answers[-10:]],
                "evidence": evidence,
                "also": others,
            }
        )
    return sorted(found, key=_urgency)


def _disputes(course: AnyCourse, pupils: list[Pupil]) -> list[dict[str, Any]]:
    return [
        {
            "learner": pupil.id,
            "topic": dispute.answer.topic,
            "answer": dispute.answer.number,
            "at": iso(dispute.at),
            **_quote(
                course.stored_topic(dispute.answer.topic), dispute.answer, pupil.words.get(dispute.answer.number, "")
            ),
        }
        for pupil in pupils
        for dispute in pupil.disputes
    ]


def _urgency(needing_help: dict[str, Any]) -> tuple[bool, float]:
    """Lowest first. One who has only asked for help has neither figure."""
    outlook = (needing_help["chance"] or 0) + (needing_help["understanding"] or 0) / 100
    return needing_help["status"] != "stuck", outlook


def _quote(topic: Topic, answer: Answer, words: str) -> dict[str, Any]:
    problem = find_problem(topic, answer.item)
    return {
        "question": problem and problem.prompt,
        "words": words[:_MOST_CHARS_QUOTED],
        "chose": problem and chosen_text(problem, words),
    }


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
