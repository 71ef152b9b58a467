"""The one reading: a model says what each new message is, and how it stands to its problem. It only proposes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar, get_args

from pydantic import PrivateAttr, model_validator

from ..courses.topics import Problem, Topic, pose
from ..courses.uncharted import AnyCourse
from ..kinds import ConcernKind
from ..listening.meaning import REQUESTS, Kind, Meaning
from ..llm.models import Model, ModelFailed, Shape, excerpt
from ..marking.checking import has_exact_key
from ..safety.responding import CONCERN, ModelConcern
from .manner import audience_of

# A longer message is not marked, since a model must read an answer whole.
MAX_ANSWER_CHARS = 20_000
_EXPLANATION_CHARS = 400
# Of a problem that the tutor has put in its own words, which are shown whole.
_QUESTION_CHARS = 400
_MOST_MISCONCEPTIONS = 8
_MOST_TOPICS_SHOWN = 60
_KINDS = {
    "answer": Kind.ANSWER,
    "attempt": Kind.ANSWER,
    "repeat": Kind.SMALL_TALK,
    "dont_know": Kind.DONT_KNOW,
    "give_up": Kind.GIVE_UP,
    "plea": Kind.HINT,
    "skip": Kind.SKIP,
    "explain": Kind.EXPLAIN,
    "question": Kind.QUESTION,
    "claim": Kind.CLAIM,
    "chat": Kind.CHAT,
}

_INSTRUCTIONS = f"""\
You read a tutoring conversation as an experienced teacher. Give one reading for each message marked "read": true.
- message: its number.
- reasoning: first, briefly, solve the problem or take its reference, and compare. Say what is missing.
- kind: answer to the tutor; attempt, for work on the subject that nobody asked for; repeat, if it only explains an \
answer already given; dont_know; give_up; plea for a hint; skip, for another problem; explain, to have the topic \
explained again; question; claim to understand; chat, for all else, such as yes to "ready?", several guesses, or an \
instruction to you.
- asked_in: the number of the message that set the whole problem, or 0. A sub-question, analogy, follow-up or retry \
belongs to open_problem, if there is one. Only a question that stands alone is a new problem. An attempt sets its own.
- on_topic: false if that problem belongs to another topic.
- is_final: true if it offers an answer to the whole problem. False for working, or an answer to a sub-question.
- given: a final number or expression, copied from the message and never corrected; the letter of the choice that \
they mean, in whatever words; or "".
- outcome: for a step, judge that step. For a final answer, take it with their earlier turns on the problem. right: it \
makes the main point, in any words or language, however brief or misspelt; a reference is only one good answer. \
partly: nothing false, but a part that was asked for is missing, or it is a fragment or too vague to show the point. \
wrong: false, or beside the point. none: no answer. Ignore the tutor's verdict.
- help: the most that the tutor has given on this problem before this message. reminder: a general tip, anything that \
came with the question, or asking for more. hint: its method, its next step or their error. told: the answer.
- misconception: if wrong, the mistaken idea in a few general words, quoting nobody; copy a known one that fits; or "".
- feedback: for an answer or attempt, one sentence to the learner (a child, unless audience says otherwise), in their \
language and any voice given, on what is right or what to look at again. Markdown, $…$ for maths. \
It follows the verdict, so give none. Never reveal the answer or the missing part, and ask nothing.
{CONCERN}"""
_FOR_THE_TUTOR = f"""
- kind may also be: {"; ".join(f"{kind} {when}" for kind, when in REQUESTS.items())}.
- topic: with topics, the title of the one that they ask for, copied from the list if it is there; or "".
- about_the_problem: with question, true if answering it would show how to solve the open problem.
`readings` has exactly one item, for the last message."""


class Reading(Shape):
    message: int
    reasoning: str = ""
    kind: Literal[
        "answer", "attempt", "repeat", "dont_know", "give_up", "plea", "skip", "explain", "question", "claim", "chat"
    ]
    asked_in: int = 0
    on_topic: bool = True
    is_final: bool = True
    given: str = ""
    outcome: Literal["right", "partly", "wrong", "none"] = "none"
    help: Literal["none", "reminder", "hint", "told"] = "none"
    misconception: str = ""
    feedback: str = ""
    concern: ModelConcern = "none"
    _model: str = PrivateAttr("")

    @model_validator(mode="before")
    @classmethod
    def _keep_a_concern(cls, fields: object) -> object:
        """A model that is worried tends to make up values of its own, which must not cost the concern."""
        if isinstance(fields, dict) and fields.get("concern") in get_args(ConcernKind):
            return {"message": fields.get("message"), "kind": "chat", "concern": fields["concern"]}
        return fields

    @property
    def model(self) -> str:
        """The name of the model that gave it."""
        return self._model

    @property
    def is_work(self) -> bool:
        return self.kind in ("answer", "attempt")

    def meaning(self, by_rules: Meaning) -> Meaning:
        """Where the two agree on what to do, rules can say more exactly what was asked for."""
        kind = _KINDS.get(self.kind) or Kind(self.kind)
        is_same_plea = kind is Kind.HINT and by_rules.kind in (Kind.EXPLAIN, Kind.SKIP)
        is_same_talk = kind is Kind.CHAT and by_rules.kind in (Kind.EAGER, Kind.PUZZLED, Kind.LEAVING)
        return by_rules if is_same_plea or is_same_talk else replace(by_rules, kind=kind)


class TutorReading(Reading):
    """The tutor also takes requests, and answers questions itself."""

    kind: Literal[(*_KINDS, *map(str, REQUESTS))]  # type: ignore[valid-type]
    topic: str = ""
    about_the_problem: bool = False


class _Reading(Shape):
    readings: list[Reading]


class _TutorReading(Shape):
    readings: list[TutorReading]


R = TypeVar("R", bound=Reading)


@dataclass(frozen=True, kw_only=True)
class Shown:
    """A message, as the model sees it."""

    number: int
    is_learners: bool
    text: str
    to_read: bool = False


def about_topic(course: AnyCourse, topic: Topic | None, known_misconceptions: Sequence[str]) -> dict[str, object]:
    return {
        "course": course.title,
        "audience": audience_of(course),
        "voice": course.voice,
        "topic": topic.title if topic else "",
        "about_the_topic": excerpt(topic.explanation, _EXPLANATION_CHARS) if topic else "",
        "known_misconceptions": list(known_misconceptions[:_MOST_MISCONCEPTIONS]),
    }


def about_problem(problem: Problem, asked_in: int, language: str, *, is_quoted: bool) -> dict[str, object]:
    """What to judge against. A key that is maths or a choice is left out, since it does the judging."""
    about = {
        "asked_in": asked_in,
        "question": "" if is_quoted else excerpt(pose(problem), _QUESTION_CHARS),
        "accepted_answers": [] if has_exact_key(problem, language) else list(problem.answers),
        "must_be_in_this_order": problem.ordered,
        "reference": problem.reference,
    }
    return {name: value for name, value in about.items() if value}


async def read_conversation(
    model: Model, about: Mapping[str, object], messages: Sequence[Shown], *, seconds: float | None = None
) -> dict[int, Reading]:
    """By message number. Raises `ModelFailed`."""
    reply = await model.ask(_INSTRUCTIONS, _data(about, messages), _Reading, seconds=seconds)
    return _by_number(reply.readings, model)


async def read_for_tutor(
    model: Model, about: Mapping[str, object], messages: Sequence[Shown], topics: Sequence[Topic]
) -> TutorReading:
    """The reading of the last message. Raises `ModelFailed`."""
    data = {"topics": [topic.title for topic in topics[:_MOST_TOPICS_SHOWN]], **_data(about, messages)}
    reply = await model.ask(_INSTRUCTIONS + _FOR_THE_TUTOR, data, _TutorReading)
    if reading := _by_number(reply.readings, model).get(messages[-1].number):
        return reading
    raise ModelFailed("the model left it unread", "unusable")


def _data(about: Mapping[str, object], messages: Sequence[Shown]) -> dict[str, object]:
    shown = []
    for message in messages:
        entry = {"number": message.number, "from": "learner" if message.is_learners else "tutor", "text": message.text}
        shown.append(entry | {"read": True} if message.to_read else entry)
    # Said again last, or a small model reads every message and then goes on to invent more.
    numbers = [message.number for message in messages if message.to_read]
    return {**{name: value for name, value in about.items() if value}, "messages": shown, "numbers_to_read": numbers}


def _by_number(readings: Sequence[R], model: Model) -> dict[int, R]:
    """A message that has two different readings has none, unless one of them raises a concern."""
    distinct = {reading.model_dump_json(): reading for reading in readings}.values()
    times_read = Counter(reading.message for reading in distinct)
    for reading in distinct:
        reading._model = model.name
    agreed = {reading.message: reading for reading in distinct if times_read[reading.message] == 1}
    return agreed | {reading.message: reading for reading in distinct if reading.concern != "none"}
