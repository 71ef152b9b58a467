"""A learner's answers as a teacher reads them: the question, the words, the mark and what it rests on."""

from dataclasses import dataclass
from datetime import datetime

from ..courses.topics import Topic, find_problem
from ..kinds import MarkOutcome
from ..learning.corrections import corrections, set_aside, with_correction
from ..learning.state import Answer, Mark
from ..marking.as_asked import AsAsked
from ..marking.checking import chosen_text
from ..storage.events import Events
from ..times import moment
from ._disputes import open_disputes


@dataclass(frozen=True, kw_only=True)
class GivenAnswer:
    """With its mark as that now stands."""

    number: int
    at: datetime
    topic: str
    question_id: str | None
    # As it was asked.
    question: str | None
    # What the course accepts today.
    key: list[str]
    # None for an imported answer, and once its message has been pruned.
    words: str | None
    # Its message was edited or deleted after it was marked.
    words_changed: bool
    # The choice that a bare letter stands for.
    chose: str | None
    correct: bool
    outcome: MarkOutcome
    # It is wrong because no answer came.
    gave_up: bool
    # Its problem had counted already, so it is no further piece of evidence.
    retry: bool
    helped: bool
    misconception: str | None
    # `key`, `model`, `teacher`, `import` or `app`.
    graded_by: str
    # The model that read it, and why that judged as it did.
    model: str | None
    reasoning: str | None
    # The learner's words in each turn that the mark rests on, oldest first.
    turns: list[str]
    # Its first mark, where that has since been changed.
    first_correct: bool | None
    first_outcome: MarkOutcome | None
    # It was a retry that a false mark forced, and does not count.
    set_aside: bool
    # The learner says that its mark is wrong, and nobody has ruled on that.
    is_disputed: bool
    # Its words are there, and answer a question as the course asks it today, so a ruling could cover others like it.
    can_be_ruled_on: bool


def given_answers(topic: Topic, events: Events, language: str) -> list[GivenAnswer]:
    """Oldest first. `events` must have all detail."""
    corrected_by = corrections(events.marks)
    disputed = {dispute.answer.number for dispute in open_disputes(events)}
    answers = sorted((answer for answer in events.answers if answer.topic == topic.id), key=lambda answer: answer.at)
    aside = set_aside(answers, events.marks)
    return [_given(topic, each, corrected_by.get(each.number), disputed, aside, events, language) for each in answers]


def _given(
    topic: Topic,
    first: Answer,
    correction: Mark | None,
    disputed: set[int],
    aside: set[int],
    events: Events,
    language: str,
) -> GivenAnswer:
    answer, words = with_correction(first, correction), events.words.get(first.number)
    problem, asking = find_problem(topic, answer.item), events.askings.get(answer.number, AsAsked())
    grounds = events.grounds_of(first.number)
    return GivenAnswer(
        number=answer.number,
        at=moment(answer.at),
        topic=topic.id,
        question_id=answer.item,
        question=asking.text(problem),
        key=list(problem.answers) if problem else [],
        words=words,
        words_changed=first.number in events.changed_words,
        chose=chosen_text(problem, words, language) if problem and words and asking.asks(problem) else None,
        correct=answer.correct,
        outcome=answer.outcome,
        gave_up=bool(answer.gave_up),
        retry=bool(answer.retry),
        helped=answer.helped,
        misconception=answer.misconception,
        graded_by=answer.graded_by,
        model=grounds.model,
        reasoning=grounds.reasoning,
        turns=grounds.turns,
        first_correct=None if first.correct == answer.correct else first.correct,
        first_outcome=None if first.outcome == answer.outcome else first.outcome,
        set_aside=answer.number in aside,
        is_disputed=answer.number in disputed,
        can_be_ruled_on=bool(problem and words and asking.asks(problem) and not first.gave_up),
    )
