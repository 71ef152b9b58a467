"""A class as it stands, worked out from its answers and marks. The report and Today are two views of it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..courses.topics import Topic, find_problem
from ..learning.state import Answer
from ..marking.checking import chosen_text
from ..school.people import Group
from ..storage.concerns import Concern
from ..storage.predictors import load_predictor
from ._history import LearnerHistory, load_histories
from ._trouble import Trouble, find_trouble

MOST_QUOTED = 3
MOST_CHARS_QUOTED = 500


@dataclass(frozen=True, kw_only=True)
class Quote:
    words: str
    # What they were answering. None for a message that is quoted only because it is among their latest.
    question: str | None = None
    question_id: str | None = None
    # What the course accepts.
    key: tuple[str, ...] = ()
    # The choice that a bare letter stands for.
    chose: str | None = None


@dataclass(frozen=True, kw_only=True)
class ClassPicture:
    group: Group
    now: datetime
    pupils: list[LearnerHistory]
    # By learner id, for those who need help.
    troubles: dict[str, Trouble]
    # The open ones, oldest first.
    concerns: list[Concern]
    # As `written_topics` gives them. They take a trusted store, so only Today has them.
    written: dict[str, dict[str, Topic]] = field(default_factory=dict)

    def quote(self, pupil: LearnerHistory, answer: Answer) -> Quote:
        topic = self.written.get(pupil.id, {}).get(answer.topic) or self.group.course.stored_topic(answer.topic)
        problem = find_problem(topic, answer.item)
        words = pupil.words.get(answer.number, "")[:MOST_CHARS_QUOTED]
        if problem is None:
            return Quote(words=words)
        chose = chosen_text(problem, words, self.group.course.language)
        return Quote(words=words, question=problem.prompt, question_id=problem.id, key=problem.answers, chose=chose)

    def latest_mistakes(self, pupil: LearnerHistory, topic: str) -> tuple[Quote, ...]:
        wrong = [answer for answer in pupil.answers_on(topic) if answer.is_mistake and answer.number in pupil.words]
        return tuple(self.quote(pupil, answer) for answer in wrong[-MOST_QUOTED:])


async def class_picture(group: Group, *, with_curves: bool = False, with_reviews: bool = True) -> ClassPicture:
    predictor = await load_predictor(group.store, group.course.id)
    pupils = await load_histories(group, "wrong words", predictor, with_curves=with_curves, with_reviews=with_reviews)
    return ClassPicture(
        group=group,
        now=datetime.now(UTC),
        pupils=pupils,
        troubles={pupil.id: trouble for pupil in pupils if (trouble := find_trouble(pupil))},
        concerns=await group.concerns(),
    )
