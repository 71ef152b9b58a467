"""A class at a glance, worked out from its answers and marks."""

import time
from collections import defaultdict
from typing import Any

from ..courses.topics import Topic, find_problem
from ..courses.uncharted import AnyCourse
from ..learning.misconceptions import merged, was_pruned
from ..learning.policy import status, understanding
from ..learning.state import Answer
from ..marking.checking import chosen_text
from ..school.people import Group, Person
from ..storage.predictors import load_predictor
from ..times import iso
from ._concerns import as_listed
from ._history import LearnerHistory, load_histories, topics_shown
from .questions import question_table

_EVIDENCE_SHOWN = 3
_MOST_CHARS_QUOTED = 500


async def class_picture(group: Group) -> tuple[dict[str, Any], list[LearnerHistory]]:
    """The report as plain data, and the learners behind it for the charts."""
    course, now = group.course, time.time()
    pupils = await load_histories(group, "wrong words", await load_predictor(group.store, course.id))
    topics = topics_shown(course, pupils)
    picture = {
        "concerns": [as_listed(concern) for concern in await group.concerns()],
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
        "learners": [_learner(group.people[pupil.id], pupil, topics) for pupil in pupils],
    }
    return picture, pupils


def _learner(person: Person, pupil: LearnerHistory, topics: list[Topic]) -> dict[str, Any]:
    cells = {topic.id: _cell(pupil, topic.id) for topic in topics}
    return {"id": person.id, "name": person.name, "class_name": person.class_name, "topics": cells}


def _cell(pupil: LearnerHistory, topic: str) -> dict[str, Any]:
    state = pupil.state(topic)
    return {
        "status": status(state),
        "understanding": understanding(state) if state.answers else None,
        "answers": state.answers,
        "chance": pupil.chances.get(topic),
        "misconceptions": state.open_misconceptions,
        "next_review": iso(state.next_review) if state.next_review else None,
    }


def _needs_help(course: AnyCourse, pupils: list[LearnerHistory]) -> list[dict[str, Any]]:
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


def _disputes(course: AnyCourse, pupils: list[LearnerHistory]) -> list[dict[str, Any]]:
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


def _misconceptions(pupils: list[LearnerHistory]) -> list[dict[str, Any]]:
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
