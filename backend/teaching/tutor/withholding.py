"""Keeping the open problem's answer out of what an agent, and so the learner, is shown."""

import re
from dataclasses import replace

from ...courses.course import Problem, pose
from ...grading.checking import Outcome, check_answer
from ...grading.intent import Intent, read_intent
from ...maths.text import as_typed
from ...storage.messages import MessageRow
from ..wording import Phrase, opens_with

WITHHELD = "[Withheld: this gives the answer to the open problem.]"


def states_key(text: str, problem: Problem) -> bool:
    """Anywhere but in the problem's own wording."""
    keys = "|".join(re.escape(as_typed(answer).replace(" ", "")) for answer in problem.answers)
    rest = text.replace(pose(problem), "").replace(problem.prompt, "")
    return bool(keys and re.search(rf"(?<!\d)({keys})(?!\d)", as_typed(rest).replace(" ", "")))


def without_answer(rows: list[MessageRow], problem: Problem, posed: int) -> list[MessageRow]:
    """The history, less the words that give away the open problem, which is the learner's `posed`th.

    Only what was said about that problem is looked at: elsewhere the same number means something else.
    """
    shown = []
    # The tags of the tutor's latest reply. Where the history has been cut, this problem may have been open.
    is_cut = bool(rows) and rows[0].position > 1
    open_id, open_number = problem.id if is_cut else None, None
    for row in rows:
        was_open = open_id == problem.id
        content = row.content
        if row.role == "user" and was_open and _gives_answer(content, problem, is_earlier=open_number != posed):
            content = WITHHELD
        if row.role == "assistant":
            poses_it = row.metadata.get("problem_id") == problem.id
            looks_back_at_it = problem.prompt in content and not poses_it
            if was_open or looks_back_at_it:
                content = _without_key(content, problem)
            if "posed" in row.metadata:
                open_id, open_number = row.metadata.get("problem_id"), row.metadata["posed"]
        shown.append(replace(row, content=content))
    return shown


def _gives_answer(text: str, problem: Problem, *, is_earlier: bool) -> bool:
    """`is_earlier`: it was written when the problem was posed before, and may have been marked right."""
    if not problem.answers:
        return is_earlier and read_intent(text) is Intent.OTHER
    outcome = check_answer(problem, text).outcome
    if outcome is Outcome.RIGHT:
        return True
    is_for_a_model = outcome is not Outcome.WRONG and bool(problem.reference) and read_intent(text) is Intent.OTHER
    return is_earlier and (is_for_a_model or states_key(text, problem))


def _without_key(reply: str, problem: Problem) -> str:
    """A course's last hint often states the key, as does a problem that is worked through."""
    around_question = []
    for stretch in reply.split(pose(problem)):
        paragraphs = stretch.split("\n\n")
        kept = [WITHHELD if states_key(_without_hint_label(each), problem) else each for each in paragraphs]
        around_question.append("\n\n".join(kept))
    return pose(problem).join(around_question)


def _without_hint_label(paragraph: str) -> str:
    """The numbers in "Hint 1 of 2" are no answer."""
    return paragraph.partition(":")[2] if opens_with(Phrase.HINT, paragraph) else paragraph
