"""One learner's progress through one course, and what it says about what to teach next."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ..courses.course import Course
from ..courses.mastery import Mastery
from ..courses.topics import Problem, Topic, everyday_problems, problems_after
from .choosing import EASY_CHANCE, TARGET_CHANCE, choose_problem
from .learner import Learner
from .misdated import CLOCK_TOLERANCE
from .policy import status, understanding
from .predictor import Predictor, features
from .state import Answer, Mark, MasteryRule, Status, TopicState


@dataclass(frozen=True, kw_only=True, slots=True)
class Standing:
    """The little that is known of every topic, without its whole state."""

    status: Status = "new"
    understanding: float = 50.0
    next_review: float | None = None


_UNTOUCHED = Standing()


@dataclass(kw_only=True)
class Progress:
    """Every topic's standing, and the whole state of the topics that are in hand."""

    now: float
    # It differs from `now` where the caller has a clock of their own.
    database_now: float = 0.0
    learner: Learner = field(default_factory=Learner)
    predictor: Predictor = field(default_factory=Predictor)
    stored_standings: dict[str, Standing] = field(default_factory=dict)
    # Their stored standings are out of date.
    changed_topics: set[str] = field(default_factory=set)

    def apply(self, event: Answer | Mark) -> None:
        """For an event that is later than all before it."""
        self.learner.apply(event)
        self.changed_topics.add(event.topic)

    def start_over(self, rebuilt: Learner) -> None:
        self.learner = rebuilt
        self.changed_topics |= {*rebuilt.topics, *self.stored_standings}

    def rule_for(self, setting: Mastery | None) -> MasteryRule | None:
        if setting is None:
            return None
        return MasteryRule(questions=setting.questions, chance=setting.chance, weights=self.predictor.version)

    def state(self, topic_id: str) -> TopicState:
        return self.learner.topics.get(topic_id) or TopicState()

    def standing(self, topic_id: str) -> Standing:
        if topic_id not in self.changed_topics:
            return self.stored_standings.get(topic_id, _UNTOUCHED)
        state = self.state(topic_id)
        return Standing(status=status(state), understanding=understanding(state), next_review=state.next_review)

    def status(self, topic_id: str) -> Status:
        return self.standing(topic_id).status

    def has_passed(self, topic_id: str) -> bool:
        return self.status(topic_id) in ("mastered", "read")

    @property
    def horizon(self) -> float:
        """The latest time that an event can truly have."""
        return max(self.now, self.database_now) + CLOCK_TOLERANCE

    def time_for(self, topic_id: str, at: float) -> float:
        """The time for a live event. One that was dated by a faster clock must not stay its topic's latest."""
        last_at = self.state(topic_id).last_at
        return last_at if self.now < last_at <= self.horizon else at

    def next_topic(self, course: Course, finished: Topic | None = None) -> Topic | None:
        """The next topic whose prerequisites are passed, leaving for last those that the learner is stuck on."""

        def passed(topic_id: str) -> bool:
            return self.has_passed(topic_id) or (finished is not None and topic_id == finished.id)

        first_stuck = None
        for topic in course.ready_topics(passed, finished):
            if self.status(topic.id) != "stuck":
                return topic
            first_stuck = first_stuck or topic
        return first_stuck

    def choose_problem(
        self, topic: Topic, *, target: float = TARGET_CHANCE, avoid: Problem | None = None, example: str = ""
    ) -> Problem | None:
        """The everyday problem that suits this learner now."""
        return choose_problem(
            everyday_problems(topic.problems),
            self.state(topic.id),
            chance=self.chances(topic.id),
            target=target,
            avoid=avoid.id if avoid else None,
            example=example,
        )

    def problem_after_skip(self, topic: Topic, skipped: Problem) -> Problem | None:
        """Skips take the problems in turn, so that two of them cannot alternate for ever."""
        problems = everyday_problems(topic.problems)
        later = problems_after(skipped, problems)
        in_turn = (*later, *(each for each in problems if each not in later and each.id != skipped.id))
        without_aim = replace(self.state(topic.id), misconceptions=[])
        return choose_problem(in_turn, without_aim, chance=self.chances(topic.id), target=EASY_CHANCE)

    def due_reviews(self, topic_ids: Iterable[str]) -> list[str]:
        """Those of these topics whose review is due, the longest overdue first."""
        dates = {topic_id: self.standing(topic_id).next_review for topic_id in topic_ids}
        due = [(date, topic_id) for topic_id, date in dates.items() if date and date <= self.now]
        return [topic_id for _, topic_id in sorted(due)]

    def chances(self, topic_id: str) -> Callable[[Problem], float] | None:
        """The chance of a right answer to each problem, where their difficulties are known."""
        if topic_id not in self.predictor.difficulties:
            return None

        def chance(problem: Problem) -> float:
            inputs = features(self.learner.overall, self.state(topic_id), problem.id, self.now)
            return self.predictor.chance(inputs, topic_id, problem.id)

        return chance
