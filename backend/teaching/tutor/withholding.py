"""Keeping the open problem's answer out of what an agent, and so the learner, is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...courses.course import Problem, pose
from ...languages.wording import Phrase, in_words, opens_with
from ...listening.intent import Intent, read_intent
from ...marking.checking import Outcome, check
from ...marking.giving_away import states_key
from ...storage.messages import Message, MessageRow

WITHHELD = "[Withheld: this gives the answer to the open problem.]"


@dataclass(frozen=True, kw_only=True)
class _Posing:
    """What was open when a message was written, by the tags of the tutor's reply before it."""

    problem_id: str | None
    number: int | None


def without_answer(rows: list[MessageRow], problem: Problem, posed: int, language: str) -> list[MessageRow]:
    """The history, less the words that give away the open problem, which is the learner's `posed`th.

    Only what was said about that problem is looked at: elsewhere the same number means something else.
    """
    shown = []
    for row, posing in _with_posings(rows, problem):
        was_open, is_earlier = posing.problem_id == problem.id, posing.number != posed
        content = row.content
        if row.role == "user" and was_open and _gives_answer(content, problem, language, is_earlier=is_earlier):
            content = WITHHELD
        if row.role == "assistant" and (was_open or _looks_back_at(row, problem)):
            content = _without_key(content, problem, language)
        shown.append(replace(row, content=content))
    return shown


def may_be_recalled(message: Message, problem: Problem | None, language: str, own_session_id: str | None) -> bool:
    """A recalled message comes without those around it, so whatever could be the open problem's answer is left out."""
    is_from_lesson = message.session_id == own_session_id
    if is_from_lesson and message.role != "user":
        return False
    if not problem:
        return True
    if is_from_lesson and (problem.reference or not problem.answers):
        return False  # Only a model could tell.
    if states_key(message.content, problem):
        return False
    return check(problem, message.content, language).outcome is not Outcome.RIGHT


def _with_posings(rows: list[MessageRow], problem: Problem) -> Iterator[tuple[MessageRow, _Posing]]:
    # Where the history has been cut, this problem may have been open.
    is_cut = bool(rows) and rows[0].position > 1
    posing = _Posing(problem_id=problem.id if is_cut else None, number=None)
    for row in rows:
        yield row, posing
        if row.role == "assistant" and "posed" in row.metadata:
            posing = _Posing(problem_id=row.metadata.get("problem_id"), number=row.metadata["posed"])


def _looks_back_at(reply: MessageRow, problem: Problem) -> bool:
    return problem.prompt in reply.content and reply.metadata.get("problem_id") != problem.id


def _gives_answer(text: str, problem: Problem, language: str, *, is_earlier: bool) -> bool:
    """`is_earlier`: it was written when the problem was posed before, and may have been marked right."""
    outcome = check(problem, text, language).outcome
    if outcome is Outcome.RIGHT:
        return True
    a_model_may_have_passed_it = outcome is not Outcome.WRONG and read_intent(text, language) is Intent.OTHER
    return is_earlier and (a_model_may_have_passed_it or states_key(text, problem))


def _without_key(reply: str, problem: Problem, language: str) -> str:
    stretches = reply.split(pose(problem))
    kept = []
    for stretch in stretches:
        kept.append("\n\n".join(_paragraph(each, problem, language) for each in stretch.split("\n\n")))
    return pose(problem).join(kept)


def _paragraph(paragraph: str, problem: Problem, language: str) -> str:
    """A course's last hint often states the key, as does a problem worked through, or a model's praise."""
    if opens_with(Phrase.RIGHT, paragraph, language):
        return in_words(Phrase.RIGHT, language)
    # The numbers in "Hint 1 of 2" are no answer.
    said = paragraph.partition(":")[2] if opens_with(Phrase.HINT, paragraph, language) else paragraph
    return WITHHELD if states_key(said, problem) else paragraph
