"""What a new version of a course does to those who are learning it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from .course import Course
from .lineage import Moves
from .topics import Problem, Topic, pose


@dataclass(frozen=True, kw_only=True)
class TopicUse:
    """How many learners have worked on a topic, and have answered each of its problems."""

    learners: int
    problems: dict[str, int]


def lost_topics(old: Course | None, new: Course, use: Mapping[str, TopicUse], moves: Moves) -> dict[str, int]:
    """Learners by topic, where their progress would no longer show. `old` is None at a first save."""
    gone = [topic_id for topic_id in use if topic_id not in new.topics_by_id and topic_id not in moves.heirs]
    return {topic_id: use[topic_id].learners for topic_id in sorted(gone) if not old or topic_id in old.topics_by_id}


def carried_topics(use: Mapping[str, TopicUse], moves: Moves) -> dict[str, int]:
    """Learners by former topic, where their progress moves to another."""
    return {old_id: use[old_id].learners for old_id in moves.heirs if old_id in use}


def rewritten_topics(old: Course | None, new: Course, use: Mapping[str, TopicUse]) -> list[Topic]:
    """Topics that learners have worked on, and that keep none of their problems."""

    def keeps_a_problem(topic: Topic, former_id: str) -> bool:
        if old and former_id in old.topics_by_id:
            # By wording, since an agent that writes a topic afresh tends to number its problems as before.
            wordings = {pose(problem) for problem in old.topics_by_id[former_id].problems}
            return any(pose(problem) in wordings for problem in topic.problems)
        return any(problem.id in use[former_id].problems for problem in topic.problems)

    rewritten = []
    for topic in new.topics:
        former_ids = [topic_id for topic_id in (topic.id, *topic.replaces) if topic_id in use]
        if topic.problems and former_ids and not any(keeps_a_problem(topic, each) for each in former_ids):
            rewritten.append(topic)
    return rewritten


def changed_keys(old: Course | None, new: Course, use: Mapping[str, TopicUse]) -> dict[str, int]:
    """Learners by problem, where they answered a question that is the same but is now marked differently."""
    before = {problem.id: (topic, problem) for topic in (old.topics if old else ()) for problem in topic.problems}
    changed = {}
    for problem in (problem for topic in new.topics for problem in topic.problems if problem.id in before):
        topic, former = before[problem.id]
        learners = use[topic.id].problems.get(problem.id) if topic.id in use else None
        if learners and pose(former).split() == pose(problem).split() and _key(former) != _key(problem):
            changed[problem.id] = learners
    return changed


def replaced_prompts(old: Course, new: Course) -> list[str]:
    """Of the old problems whose id now belongs to another question."""
    prompts = {problem.id: problem.prompt for topic in new.topics for problem in topic.problems}
    kept_ids = [problem for topic in old.topics for problem in topic.problems if problem.id in prompts]
    return [problem.prompt for problem in kept_ids if prompts[problem.id].split() != problem.prompt.split()]


def _key(problem: Problem) -> tuple[object, ...]:
    listed = map(set, (problem.answers, problem.ruled_right, problem.ruled_wrong))
    return *listed, problem.tolerance, problem.case, problem.select, problem.match, problem.ordered


def regrade_command(course: Course) -> str:
    return f"studymate regrade --course {shlex.quote(course.id)} --keys"
