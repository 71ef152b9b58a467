"""Where a learner is in a course, between turns."""

from dataclasses import dataclass, field


@dataclass
class Place:
    """Stored as JSON, so a new field needs a default. Learners may read it: no answer key goes here."""

    topic: str | None = None
    problem: str | None = None
    # Counts the problems posed, so that an answer is never graded against a later one.
    posed: int = 0
    # A digest of the problem as it was shown, to notice an edit to the course.
    shown: str | None = None
    swapped: bool = False
    hints: int = 0
    misses: int = 0
    worked_mistake: str | None = None
    # Problems whose next answer counts as helped.
    helped: list[str] = field(default_factory=list)
    simplified: dict[str, int] = field(default_factory=dict)
    detour_left: int = 0
    back_to: str | None = None
    reviewing: bool = False
    reviews: list[str] = field(default_factory=list)
    reviewed_at: float | None = None
    # Set when a problem was posed in a reply that the learner has not been handed.
    unseen: str | None = None

    def give_help(self, problem_id: str) -> None:
        self.helped = [*(each for each in self.helped if each != problem_id), problem_id][-20:]
