"""What a transition may look at: the course, and the learner's progress in it.

A transition cannot fetch anything. When it looks at something that is not in hand, `Unprepared` is raised. The
caller then fetches that and runs the transition again, which is safe because a transition changes nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from ...courses.course import Course
from ...courses.topics import Problem, Topic, find_problem
from ...learning.progress import Progress
from ...storage.bookmark import Bookmark
from ...storage.materials import Material
from ..material import with_material
from ..writer import has_room_for_problems
from .state import digest


class Preparation(Enum):
    # From the database: the learner's whole state on a topic, and what was written for them.
    RECORD = auto()
    # From the database: the problems of the course's other versions.
    OTHER_WORDINGS = auto()
    # From a model.
    EXPLANATION = auto()
    ANOTHER_EXPLANATION = auto()
    PROBLEMS = auto()
    # The topic to follow this one, in an open course.
    NEXT_TOPIC = auto()


class Unprepared(Exception):
    def __init__(self, topic_id: str, need: Preparation) -> None:
        self.topic_id, self.need = topic_id, need


@dataclass(frozen=True, kw_only=True)
class Classroom:
    course: Course
    progress: Progress
    materials: Mapping[str, Material] = field(default_factory=dict)
    # Of the course's other versions, the problems on the tutor's topic.
    other_problems: Sequence[Problem] = ()
    has_model: bool = False
    # There is none only for today, so what needs one is not passed over for good.
    is_over_budget: bool = False
    # By topic: an explanation that is new to the learner, made ready in this exchange.
    new_explanations: Mapping[str, str] = field(default_factory=dict)
    has_met_goal: bool = False
    # Each topic id and need that has been seen to, with or without success.
    prepared: frozenset[tuple[str, Preparation]] = frozenset()
    # A turn that an answer key graded does not wait for a model to write an introduction.
    may_write_introduction: bool = True

    def topic(self, topic_id: str) -> Topic:
        """With only the problems that can be graded: without a model, those that have a key."""
        self._require(topic_id, Preparation.RECORD)
        topic = with_material(self.course.topics_by_id[topic_id], self.materials.get(topic_id))
        return topic if self.has_model else topic.with_only_keyed_problems

    def explained(self, topic_id: str) -> Topic:
        topic = self.topic(topic_id)
        if self.has_model and not topic.explanation:
            self._require(topic_id, Preparation.EXPLANATION)
        return topic

    def new_explanation(self, topic_id: str) -> str:
        """One that the learner has not had. Empty where there is no model to see to that."""
        if self.has_model:
            self._require(topic_id, Preparation.RECORD)
            self._require(topic_id, Preparation.ANOTHER_EXPLANATION)
        return self.new_explanations.get(topic_id, "")

    def next_topic(self, finished: Topic | None = None) -> Topic | None:
        """After an open course's last topic, a model proposes another."""
        following = self.progress.next_topic(self.course, finished)
        if following is None and self.has_model and self.may_grow:
            self._require(finished.id if finished else "", Preparation.NEXT_TOPIC)
        return following

    @property
    def expects_model(self) -> bool:
        return self.has_model or self.is_over_budget

    @property
    def may_grow(self) -> bool:
        return self.course.open and not self.has_met_goal

    def stocked(self, topic_id: str) -> Topic:
        """With a problem that the learner has not seen, if problems are a model's to write."""
        topic = self.topic(topic_id)
        has_room = has_room_for_problems(self.materials.get(topic_id, Material()))
        may_write = self.has_model and self.is_written(topic_id) and has_room
        if may_write and not self.unseen(topic):
            self._require(topic_id, Preparation.PROBLEMS)
        return topic

    def current(self, bookmark: Bookmark) -> tuple[Topic | None, Problem | None]:
        """The bookmark's topic, where the course still has it, and its problem as the learner was shown it."""
        if bookmark.topic not in self.course.topics_by_id:
            return None, None
        topic = self.topic(bookmark.topic)
        problem = find_problem(topic, bookmark.problem)
        if bookmark.problem is None or (problem and digest(problem) == bookmark.shown):
            return topic, problem
        self._require(topic.id, Preparation.OTHER_WORDINGS)
        for other in self.other_problems:
            if (other.id, digest(other)) == (bookmark.problem, bookmark.shown) and (self.has_model or other.answers):
                return topic, other
        return topic, problem

    def unseen(self, topic: Topic) -> list[Problem]:
        seen = self.progress.state(topic.id).questions
        return [problem for problem in topic.problems if problem.id not in seen]

    def can_ask(self, topic_id: str) -> bool:
        topic = self.course.topics_by_id.get(topic_id)
        if topic is None:
            return False
        return self.has_model or any(problem.answers for problem in topic.problems)

    def is_for_reading(self, topic: Topic) -> bool:
        """Nothing can be asked on it, so the learner passes it by saying that they have read it."""
        if topic.problems:
            return False
        return not self.expects_model or self.progress.status(topic.id) == "read"

    def is_written(self, topic_id: str) -> bool:
        """Whether its problems come from a model, in which case there are always more."""
        return not self.course.topics_by_id[topic_id].problems

    def _require(self, topic_id: str, need: Preparation) -> None:
        if (topic_id, need) not in self.prepared:
            raise Unprepared(topic_id, need)
