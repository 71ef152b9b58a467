"""Keeping the open problem's answer out of what an agent, and so the learner, is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...courses.topics import Problem, pose
from ...languages.language import load_language
from ...languages.wording import Phrase, in_words
from ...listening.talk import kind_of_talk
from ...marking.checking import Outcome, check
from ...marking.giving_away import gives_away, states_key
from ...storage.messages import Message, MessageRow
from ...storage.profile import Summary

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
    shown: list[MessageRow] = []
    for row, posing in _with_posings(rows, problem):
        was_open, is_earlier = posing.problem_id == problem.id, posing.number != posed
        content = row.content
        if row.role == "user" and was_open and _gives_answer(content, problem, language, is_earlier=is_earlier):
            content = WITHHELD
        if row.role == "assistant" and (was_open or _looks_back_at(row, problem)):
            follows_the_answer = bool(shown) and shown[-1].content == WITHHELD
            content = _without_solution(_without_praise(row, follows_the_answer, language), problem)
            content = _without_key(content, problem, language)
        elif row.role == "assistant":
            content = _without_solution(content, problem)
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


def summary_without_answer(summary: Summary, problem: Problem, language: str) -> Summary:
    """A model is told to leave answers out of a summary, and may not have."""
    return replace(summary, sentences=[each for each in summary.sentences if not gives_away(each, problem, language)])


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
    a_model_may_have_passed_it = outcome is not Outcome.WRONG and not kind_of_talk(text, load_language(language))
    return is_earlier and (a_model_may_have_passed_it or states_key(text, problem))


def _without_praise(reply: MessageRow, follows_the_answer: bool, language: str) -> str:
    """A model's praise may put the answer in other words. A reply that has no kinds stored may open with it."""
    paragraphs = reply.content.split("\n\n")
    kinds = reply.metadata.get("paragraphs") or []
    if follows_the_answer and not kinds:
        paragraphs[0] = WITHHELD
    for number, kind in enumerate(kinds[: len(paragraphs)]):
        if kind == "right":
            paragraphs[number] = in_words(Phrase.RIGHT, language)
    return "\n\n".join(paragraphs)


def _without_solution(reply: str, problem: Problem) -> str:
    """The tutor shows a solution as whole paragraphs, perhaps after another problem that shares it."""
    if not problem.solution:
        return reply
    return f"\n\n{reply}\n\n".replace(f"\n\n{problem.solution.strip()}\n\n", f"\n\n{WITHHELD}\n\n")[2:-2]


def _without_key(reply: str, problem: Problem, language: str) -> str:
    """A course's last hint often states the key, as does a problem that is worked through."""
    # The numbers in "Hint 1 of 2" are no answer.
    harmless = {
        in_words(Phrase.HINT.of(number=number, count=len(problem.hints), hint=hint), language)
        for number, hint in enumerate(problem.hints, 1)
        if not states_key(hint, problem)
    }

    def checked(paragraph: str) -> str:
        return WITHHELD if paragraph not in harmless and states_key(paragraph, problem) else paragraph

    stretches = reply.split(pose(problem))
    return pose(problem).join("\n\n".join(map(checked, stretch.split("\n\n"))) for stretch in stretches)
