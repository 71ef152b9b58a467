"""Choosing the tutor's next action: by a model where one answers well, else by rules."""

import re
from contextlib import suppress
from typing import Literal, NotRequired, TypedDict, get_args

from ..checks import storable
from ..kinds import ActionName, ConcernKind
from ..listening.intent import Intent, read_intent
from ..llm.models import Model, ModelFailed, Shape, excerpt
from ..llm.replies import UnusableReply, read_choice
from ..safety.responding import CONCERN, ModelConcern, concern_by_rules

HISTORY_SHOWN = 20

INSTRUCTIONS = f"""\
You choose what an AI tutor does next, given a conversation and the learner's latest message.
- question_user: the message is unclear or off the subject, so ask what they mean.
- teach_concept: they need something explained, or ask for help or a hint.
- inject_failure: they are doing well, claim to understand, or rest on an assumption, so challenge it.
- evaluate_answer: they have given an answer or a solution, so score it.
Give your reasoning in one sentence, then the action, then:
{CONCERN}"""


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


def _by_rules(text: str, asked: bool, language: str) -> tuple[ActionName, str]:
    intent, start = read_intent(text, language), text[:2000].casefold()
    has_working = re.search(r"\d|[=<>]|```", start)
    if intent is Intent.HELP:
        return "teach_concept", "The learner asks for help or an explanation."
    if intent is Intent.CLAIM:
        return "inject_failure", "The learner claims to know this, which is worth testing."
    if intent is Intent.SMALL_TALK and not has_working:
        return "question_user", "The message neither answers nor asks anything."
    if re.search(r"\b(my|the) (answer|solution)\b", start) or (asked and has_working):
        return "evaluate_answer", "The learner offers an answer."
    if text.rstrip().endswith("?") and len(start.split()) > 2:
        return "teach_concept", "The learner asks a question."
    if asked:
        return "evaluate_answer", "The message follows a question from the tutor."
    if re.search(r"\b(always|never|obviously)\b", start):
        return "inject_failure", "The learner states an absolute, which is worth testing."
    return "question_user", "It is not clear what the learner wants."


def select_by_rules(text: str, *, asked: bool, because: str = "", language: str = "en") -> Selection:
    action, reasoning = _by_rules(text, asked, language)
    return {
        "action": action,
        "reasoning": reasoning + (f" Rules chose: {because}." if because else ""),
        "source": "rules",
    }


def _ends_with_a_question(history: list[dict[str, str]]) -> bool:
    if not history or history[-1]["role"] != "assistant":
        return False
    asking = r"\?|\b(solve|simplify|calculate|find|write|try|evaluate|name|translate|work out)\b"
    return bool(re.search(asking, excerpt(history[-1]["content"]), re.I))


def as_shown(text: str, history: list[dict[str, str]]) -> dict[str, object]:
    """A message and those before it, as a model is given them."""
    return {
        "conversation": [{"role": m["role"], "text": excerpt(m["content"])} for m in history[-HISTORY_SHOWN:]],
        "latest_learner_message": excerpt(text),
    }


async def select(text: str, history: list[dict[str, str]], model: Model | None, language: str = "en") -> Selection:
    if kind := await concern_by_rules(text):
        return _concerned(kind, "rules")
    if history and history[-1]["role"] == "user" and history[-1]["content"].strip() == text.strip():
        history = history[:-1]
    if model is None:
        return select_by_rules(text, asked=_ends_with_a_question(history), because="no model is set", language=language)
    try:
        return await model.ask_with(INSTRUCTIONS, as_shown(text, history), NextAction, read_selection)
    except ModelFailed as failure:
        return select_by_rules(text, asked=_ends_with_a_question(history), because=str(failure), language=language)
