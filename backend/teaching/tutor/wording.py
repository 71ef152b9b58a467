"""What the tutor says about a message."""

import re

from ...courses.course import Problem
from ...grading.checking import Outcome
from ...grading.intent import is_discouraged, is_leaving, is_puzzled
from ..grader import Grade

TOO_EARLY = "Your last message came before you saw this question, so I haven't marked it."
NOT_CHECKABLE = "I can't check that question any more, so I haven't marked your message."


def feedback(grade: Grade) -> str:
    verdict = "That's right." if grade.correct else "Not quite."
    if grade.graded_by == "key" and grade.misconception:
        return f"{verdict} The likely slip: {grade.misconception.rstrip('.')}."
    return f"{verdict} {grade.feedback}".strip()


def hint(problem: Problem, number: int) -> str:
    return f"Hint {number} of {len(problem.hints)}: {problem.hints[number - 1]}"


def without_hint_label(reply: str) -> str:
    return re.sub(r"^Hint \d+ of \d+:", "", reply)


def ask_again(problem: Problem, outcome: Outcome, text: str) -> str:
    how = "the letter of one choice" if problem.choices else "one answer"
    if outcome is Outcome.UNFINISHED:
        return "I haven't marked that yet. Can you finish it, in the exact form asked for?"
    if outcome is Outcome.UNCLEAR:
        return f"I couldn't read that as one answer. Which do you mean? Type {how}."
    if is_leaving(text):
        return "Bye for now. This question will be here when you come back."
    if is_discouraged(text):
        return 'Finding something hard is part of learning it. Would you like a "hint", or to "skip" this one?'
    if is_puzzled(text):
        return f'Here is the question again. Type {how}, or say "hint".'
    return f'I didn\'t catch an answer there. Ready to try? Type {how}, or say "hint".'
