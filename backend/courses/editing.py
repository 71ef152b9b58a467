"""A teacher's edits to a course."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz.distance import OSA

from ..errors import StudyMateError
from ..languages.markdown import plain
from .course import Course
from .topics import Problem, Topic

_MOST_TYPOS = 2


@dataclass(frozen=True, kw_only=True)
class Wording:
    """New words for parts of a problem. None leaves that part as it is."""

    prompt: str | None = None
    # One for each of its choices, in their order.
    choices: list[str] | None = None
    hints: list[str] | None = None
    reference: str | None = None
    solution: str | None = None


def with_key(course: Course, problem_id: str, answers: Sequence[str]) -> Course:
    """The course with these as a problem's accepted answers. Its mistakes stay listed, in case the key is put back."""
    return with_lists(course, problem_id, answer=answers)


def with_lists(course: Course, problem_id: str, **lists: Sequence[str]) -> Course:
    """The course with these lists of a problem replaced, by their names in a course file."""
    data = course.to_dict()
    _problem_in(data, problem_id).update({name: list(dict.fromkeys(entries)) for name, entries in lists.items()})
    return Course.from_dict(data)


def with_wording(course: Course, problem_id: str, wording: Wording) -> Course:
    """The course with a problem reworded. The key and the listed mistakes follow a choice that is reworded."""
    data = course.to_dict()
    problem = _problem_in(data, problem_id)
    if wording.choices is not None:
        _follow_choices(problem, [choice.strip() for choice in wording.choices])
    problem |= {name: words for name, words in vars(wording).items() if words is not None}
    return Course.from_dict(data)


def _follow_choices(problem: dict[str, Any], choices: list[str]) -> None:
    former = problem.get("choices", [])
    if len(choices) != len(former):
        raise StudyMateError(f"This question has {len(former)} choices, so give the words of each.")
    if len(set(choices)) < len(set(former)):
        raise StudyMateError("Two of the choices are the same.")
    moved = [old for old, new in zip(former, choices, strict=True) if old != new and old in choices]
    if moved and set(former) != set(choices):  # It could not be told which choice had become which.
        raise StudyMateError("Reword the choices, or change their order, but not both at once.")
    reworded = {old: new for old, new in zip(former, choices, strict=True) if old not in choices}
    for name in ("answer", "ruled_right", "ruled_wrong"):
        listed = problem.get(name, [])
        problem[name] = [reworded.get(each, each) for each in ([listed] if isinstance(listed, str) else listed)]
    problem["mistakes"] = {reworded.get(wrong, wrong): shows for wrong, shows in problem.get("mistakes", {}).items()}


def _problem_in(data: dict[str, Any], problem_id: str) -> dict[str, Any]:
    problems = {problem["id"]: problem for topic in data["topics"] for problem in topic.get("problems", [])}
    if problem_id not in problems:
        raise StudyMateError(f"Course {data['id']!r} has no problem {problem_id!r}", "NOT_FOUND")
    problem: dict[str, Any] = problems[problem_id]
    return problem


def with_topics(course: Course, topics: Sequence[Topic]) -> Course:
    """The course with these topics' problems added, each to the topic of that id or title, or else to a new one.

    A question that the course has already takes its own place, and keeps its id and rulings.
    No other question is replaced.
    """
    topics = _with_ids_settled(course, topics)
    incoming = {problem.id: problem for topic in topics for problem in topic.problems}
    known_ids = {problem.id for topic in course.topics for problem in topic.problems}
    merged = {
        topic.id: replace(topic, problems=tuple(incoming.get(problem.id, problem) for problem in topic.problems))
        for topic in course.topics
    }
    by_title = {topic.title.casefold(): topic.id for topic in course.topics}
    for topic in topics:
        topic_id = by_title.get(topic.title.casefold(), course.heirs.get(topic.id, topic.id))
        added = tuple(problem for problem in topic.problems if problem.id not in known_ids)
        if added:
            home = merged.get(topic_id, replace(topic, problems=()))
            merged[topic_id] = replace(home, problems=home.problems + added)
    return Course.from_dict(replace(course, topics=tuple(merged.values())).to_dict())


def _with_ids_settled(course: Course, topics: Sequence[Topic]) -> list[Topic]:
    """Each problem gets the id of the same question in the course, or else an id that the course does not use."""
    unclaimed = {problem.id: problem for topic in course.topics for problem in topic.problems}
    taken = set(unclaimed)
    ids_by_wording: dict[str, list[str]] = {}
    for known in unclaimed.values():
        ids_by_wording.setdefault(_wording(known), []).append(known.id)

    def settled(problem: Problem) -> Problem:
        wording = _wording(problem)
        spare_id = f"{problem.id}-{hashlib.sha256(wording.encode()).hexdigest()[:6]}"
        for known_id in (problem.id, spare_id, *ids_by_wording.get(wording, ())):
            has_its_id = known_id in (problem.id, spare_id)
            if known_id in unclaimed and _is_same_question(unclaimed[known_id], problem, has_its_id):
                known = unclaimed.pop(known_id)
                return replace(problem, id=known.id, ruled_right=known.ruled_right, ruled_wrong=known.ruled_wrong)
        new_id, repeat = spare_id if problem.id in taken else problem.id, 1
        while new_id in taken:
            repeat += 1
            new_id = f"{spare_id}-{repeat}"
        taken.add(new_id)
        return replace(problem, id=new_id)

    return [replace(topic, problems=tuple(map(settled, topic.problems))) for topic in topics]


def _wording(problem: Problem) -> str:
    return " ".join(plain(problem.prompt).split())


def _is_same_question(old: Problem, new: Problem, has_its_id: bool) -> bool:
    """An id alone proves nothing, since every bank has a Q1. With it, either the key or a typo may have been mended."""
    if (old.image and old.image.url) != (new.image and new.image.url):
        return False
    most_choices = max(len(old.choices), len(new.choices))
    if most_choices and len(set(old.choices) & set(new.choices)) <= most_choices / 2:
        return False
    has_same_key = set(old.answers) == set(new.answers)
    before, after = _wording(old), _wording(new)
    if before == after:
        return has_its_id or has_same_key
    # Many questions share the key True, or have none.
    has_telling_key = has_same_key and bool(new.answers) and most_choices != 2
    return has_its_id and has_telling_key and _differs_by_typos(before, after)


def _differs_by_typos(before: str, after: str) -> bool:
    """Only within longer words: another figure, sign or short word makes another question."""
    longer_word = re.compile(r"[^\W\d]{4,}")
    has_same_frame = longer_word.sub("_", before) == longer_word.sub("_", after)
    return has_same_frame and OSA.distance(before, after, score_cutoff=_MOST_TYPOS) <= _MOST_TYPOS
