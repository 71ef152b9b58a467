"""Choosing the tutor's next action: by a model where one answers well, else by rules."""

import json
from contextlib import suppress
from typing import Literal, NotRequired, TypedDict, get_args

from ..checks import storable
from ..courses.topics import Problem
from ..kinds import ActionName, ConcernKind
from ..languages.language import load_language
from ..listening.rules import read_meaning
from ..listening.tasks import open_task
from ..llm.models import Model, ModelFailed, Shape, excerpt
from ..llm.replies import UnusableReply, read_choice
from ..safety.responding import CONCERN, ModelConcern, concern_by_rules

# The newest messages that fit in this much are shown, and always the last.
_HISTORY_CHARS = 3500
_MESSAGES_LOOKED_BACK = 30

_INSTRUCTIONS = f"""\
You choose what an AI tutor does next, given a conversation and the learner's latest message.
- question_user: the message is unclear or off the subject, so ask what they mean.
- teach_concept: they need something explained, or ask for help or a hint.
- inject_failure: they are doing well, claim to understand, or rest on an assumption, so challenge it.
- evaluate_answer: they have given an answer or a solution, so score it.
Give your reasoning in one sentence, then the action, then:
{CONCERN}"""

_REASONS: dict[ActionName, str] = {
    "evaluate_answer": "The learner offers an answer.",
    "teach_concept": "The learner asks a question, or asks for help.",
    "inject_failure": "The learner claims to know this, which is worth testing.",
    "question_user": "The message neither answers nor asks anything about the subject.",
}


class Selection(TypedDict):
    action: ActionName
    reasoning: str
    source: Literal["model", "rules"]
    concern: NotRequired[ConcernKind]


class NextAction(Shape):
    reasoning: str
    action: ActionName
    concern: ModelConcern


def read_selection(reply: str) -> Selection:
    # First, since a model that is worried tends to make up an action of its own.
    with suppress(UnusableReply):
        return _concerned(read_choice(reply, "concern", get_args(ConcernKind))["concern"], "model")
    chosen = read_choice(reply, "action", get_args(ActionName))
    reasoning = storable(str(chosen.get("reasoning") or "")).strip() or "The model gave no reason."
    return {"action": chosen["action"], "reasoning": reasoning, "source": "model"}


def _concerned(kind: ConcernKind, source: Literal["model", "rules"]) -> Selection:
    reasoning = "Someone may be in danger. Stop the lesson, and send the learner to a trusted adult."
    return {"action": "question_user", "reasoning": reasoning, "source": source, "concern": kind}


def _by_rules(text: str, history: list[dict[str, str]], language: str, *, because: str) -> Selection:
    meaning = read_meaning(text, language, _open_question(history, language))
    reasoning = _REASONS[meaning.action]
    return {"action": meaning.action, "reasoning": f"{reasoning} Rules chose: {because}.", "source": "rules"}


def _open_question(history: list[dict[str, str]], language: str) -> Problem | None:
    tutors = [
        excerpt(message["content"]) for message in history[-_MESSAGES_LOOKED_BACK:] if message["role"] == "assistant"
    ]
    task = open_task(tutors, load_language(language))
    return Problem("asked", task) if task else None


def _as_shown(text: str, history: list[dict[str, str]]) -> dict[str, object]:
    """A message and those before it, as a model is given them."""
    shown: list[dict[str, str]] = []
    room = _HISTORY_CHARS
    for message in reversed(history):
        entry = {"role": message["role"], "text": excerpt(message["content"])}
        room -= len(json.dumps(entry, ensure_ascii=False))
        if shown and room < 0:
            break
        shown.insert(0, entry)
    return {"conversation": shown, "latest_learner_message": excerpt(text)}


async def select(text: str, history: list[dict[str, str]], model: Model | None, language: str = "en") -> Selection:
    if kind := await concern_by_rules(text):
        return _concerned(kind, "rules")
    if history and history[-1]["role"] == "user" and history[-1]["content"].strip() == text.strip():
        history = history[:-1]
    if model is None:
        return _by_rules(text, history, language, because="no model is set")
    try:
        return await model.ask_with(_INSTRUCTIONS, _as_shown(text, history), NextAction, read_selection)
    except ModelFailed as failure:
        return _by_rules(text, history, language, because=str(failure))
