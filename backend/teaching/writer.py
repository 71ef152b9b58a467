"""The one content writer: a model fills what a course lacks, for the learner that it is told about."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar, cast

from ..checks import MAX_ID_CHARS
from ..courses.naming import name_key
from ..courses.topics import Topic
from ..courses.uncharted import AnyCourse
from ..llm.models import Model, ModelFailed, Shape, excerpt
from ..storage.materials import Material, WrittenProblem
from .manner import audience_of, manner
from .material import with_material
from .vetting import vetted

S = TypeVar("S", bound=Shape)
# Gives what is known of the learner, for a topic.
AboutLearner: TypeAlias = Callable[[Topic], Awaitable[Mapping[str, object]]]

_MOST_WRITTEN_PROBLEMS = 30
# Writing takes longer than reading, so it gets this many of a model's timeouts.
TIMEOUTS_TO_WRITE = 3
_MOST_PROBLEMS_AT_ONCE = 8
_MOST_ASKED_SHOWN = 15
_MOST_EXPLANATIONS_KEPT = 3
_MOST_TOPICS_SHOWN = 30
_CHARS_OF_A_PROMPT = 200
_CHARS_OF_EXPLANATIONS = 1500
# Leaves room for the rest of a written problem's id.
_TOPIC_ID_CHARS = 200
_QUOTED = re.compile(r"""(?<!\w)f?(["']).*\1""")

_ROLE = """\
You write for a tutor who teaches one learner, in `language`. Be correct above all. Serve their goal, build on what \
they have mastered, and draw on their notes and their own words where that helps, without saying that you keep notes. \
Where there is a `source`, teach and ask only what it says."""
_EXPLAIN = """
- explanation: teach the topic's aim in 50 to 200 words, besides code: the one idea that matters, why it does, \
and a worked example. Do not greet them, repeat the title or ask a question. An empty string if \
`already_explained` is given."""
_SET_PROBLEMS = """
- problems: six different problems, unlike those asked; four, for a very small topic. Each stands alone, and can \
be answered from the explanation by thinking, not by copying a phrase of it. Aim some at any misconceptions. Any two \
right answers may master the topic, so each tests the heart of its aim, never a side point or mere arithmetic, and the \
first two cover all of it. None is an earlier one with other names. Mix short answers with ones that ask why or how.
  - prompt: the question. It must not contain its own answer, even as a figure that it uses for something else.
  - choices: usually empty. For multiple choice, three or four, without letters, the right one anywhere among them.
  - answers: where one number, expression, term or choice is the whole answer, each way to write it, in plain text; \
a number once, in figures; for a choice, its exact text. Otherwise empty, as it must be for an explanation, a time or \
date, several values, a line of code or what it prints.
  - match: "exact" only if there is one way to write it and each character counts, as in a spelling, an accent or a \
name in code. Otherwise "".
  - ordered: true if they are asked to put named things in order. Put it in answers, with commas between.
  - reference: where answers is empty, a good answer, with only the points that the question asks for.
  - hint: a nudge that gives none of the answer."""
_EXPLAIN_AGAIN = """
- text: the learner has not understood. Explain the topic again, in 60 to 160 words and in small steps, by another \
route than `already_explained`, with a new, concrete example. If `went_wrong` is given, start from the thinking behind \
that answer, show where it breaks, and work that question through to its answer. Do not greet them, ask a question, or \
solve any other problem in `already_asked`."""
_PROPOSE = """
The learner has finished `topic`, if one is given. Choose what they should learn next.
- is_goal_met: true if what they have covered meets their goal. With no `goal`, go by their notes and their own words.
- title: the next topic, in a few words that make sense alone. It is one small step on, and none that is covered.
- aim: what it should cover, in a sentence."""


class _Explanation(Shape):
    explanation: str


class _WrittenProblem(Shape):
    prompt: str
    choices: list[str] = []  # noqa: RUF012  Pydantic copies a default.
    answers: list[str] = []  # noqa: RUF012
    match: str = ""
    ordered: bool = False
    reference: str = ""
    hint: str = ""


class _WholeTopic(_Explanation):
    problems: list[_WrittenProblem]


class _Text(Shape):
    text: str


class _NextTopic(Shape):
    is_goal_met: bool
    title: str
    aim: str = ""


@dataclass(frozen=True)
class Proposal:
    """What comes next, where no course says. With no topic, the learner has met their goal."""

    topic: Topic | None


def has_room_for_problems(material: Material) -> bool:
    """Dropped problems count too, or a model that writes none that is sound would be asked for ever."""
    return len(material.problems) + material.problems_dropped < _MOST_WRITTEN_PROBLEMS


class ContentWriter:
    """It keeps what the model wrote, so that a call which starts over does not ask again.

    Each method returns None if there is no model, or it wrote nothing of use.
    """

    def __init__(self, course: AnyCourse, model: Model | None) -> None:
        self._course, self._model = course, model
        self._replies: dict[tuple[str, str, Material], Shape | None] = {}
        self._vetted: dict[tuple[WrittenProblem, ...], list[WrittenProblem]] = {}

    async def explain(self, topic: Topic, earlier: Material, learner: AboutLearner) -> Material | None:
        """`earlier`, with the explanation that opens the topic."""
        reply = await self._ask(_EXPLAIN, _Explanation, topic, earlier, learner)
        return replace(earlier, explanation=reply.explanation.strip()) if reply else None

    async def set_problems(self, topic: Topic, earlier: Material, learner: AboutLearner) -> Material | None:
        """`earlier`, with several more problems, and an explanation if it had none."""
        reply = await self._ask(_EXPLAIN + _SET_PROBLEMS, _WholeTopic, topic, earlier, learner)
        if reply is None or self._model is None:
            return None
        asked = {problem.prompt for problem in earlier.problems}
        by_prompt = {each.prompt.strip(): each for each in reply.problems[:_MOST_PROBLEMS_AT_ONCE]}
        offered = tuple(_as_written(each) for prompt, each in by_prompt.items() if prompt not in asked)
        if offered not in self._vetted:
            self._vetted[offered] = await vetted(
                offered, self._model, language=self._course.language, source=self._course.source, seconds=self._seconds
            )
        sound, written = self._vetted[offered], max(earlier.problems_written, len(earlier.problems))
        dropped = max(len(by_prompt), 1) - len(sound)
        numbered = enumerate(sound, written + 1)
        problems = (replace(each, id=f"{topic.id[:_TOPIC_ID_CHARS]}/written-{number}") for number, each in numbered)
        # What has been shown once stays the same.
        explanation = earlier.explanation or reply.explanation.strip()
        return replace(
            earlier,
            explanation=explanation,
            problems=(*earlier.problems, *problems),
            problems_written=written + len(sound),
            problems_dropped=earlier.problems_dropped + (0 if self._model.was_down else dropped),
        )

    async def explain_again(self, topic: Topic, earlier: Material, learner: AboutLearner) -> Material | None:
        """`earlier`, with one more in `explained_again`: the course's simpler explanation first, and then a new one."""
        if self._model is None:
            return None
        text = "" if earlier.explained_again else with_material(topic, earlier).simpler
        if not text and (reply := await self._ask(_EXPLAIN_AGAIN, _Text, topic, earlier, learner)):
            text = reply.text.strip()
        if not text:
            return None
        return replace(earlier, explained_again=(*earlier.explained_again, text)[-_MOST_EXPLANATIONS_KEPT:])

    async def propose(self, finished: Topic | None, covered: list[Topic], learner: AboutLearner) -> Proposal | None:
        """The topic to go on to. It is named as the course would name it, and is none that is `covered`."""
        titles = [topic.title for topic in covered[-_MOST_TOPICS_SHOWN:]]
        reply = await self._ask(_PROPOSE, _NextTopic, finished or Topic("", ""), Material(), learner, covered=titles)
        if reply is None:
            return None
        if reply.is_goal_met and covered:
            return Proposal(None)
        title, language = " ".join(reply.title.split()), self._course.language
        is_new = name_key(title, language) not in [name_key(topic.title, language) for topic in covered]
        if not is_new or not 0 < len(title) <= MAX_ID_CHARS:
            return None
        return Proposal(replace(self._course.topic_named(title), aim=excerpt(reply.aim.strip())))

    @property
    def _seconds(self) -> float:
        return TIMEOUTS_TO_WRITE * self._model.timeout if self._model else 0

    async def _ask(
        self, task: str, shape: type[S], topic: Topic, material: Material, learner: AboutLearner, **more: object
    ) -> S | None:
        # A model that has just failed is not waited for twice.
        if self._model is None or self._model.was_down:
            return None
        request = (task, topic.id, replace(material, added_at=None, written_at=None))
        if request not in self._replies:
            data = {**self._about(topic, material), **more, **await learner(topic)}
            given = {name: value for name, value in data.items() if value}
            instructions = f"{_ROLE} {manner(audience_of(self._course))}{task}"
            try:
                self._replies[request] = await self._model.ask(instructions, given, shape, seconds=self._seconds)
            except ModelFailed:
                self._replies[request] = None
        return cast("S | None", self._replies[request])

    def _about(self, topic: Topic, material: Material) -> dict[str, object]:
        course, whole = self._course, with_material(topic, material)
        explanations = [text for text in (whole.explanation, *material.explained_again) if text]
        others = [each.title for each in course.teaching_order if each.id != topic.id]
        return {
            "subject": course.title,
            "goal": course.goal,
            "language": course.language,
            "voice": course.voice,
            "source": course.source,
            "other_topics": others[:_MOST_TOPICS_SHOWN],
            "topic": topic.title,
            "aim": topic.aim,
            "already_explained": [excerpt(text, _CHARS_OF_EXPLANATIONS // len(explanations)) for text in explanations],
            "already_asked": [
                excerpt(each.prompt, _CHARS_OF_A_PROMPT) for each in material.problems[-_MOST_ASKED_SHOWN:]
            ],
        }


def _as_written(problem: _WrittenProblem) -> WrittenProblem:
    # Most languages have two kinds of quotation mark, and only a model can tell whether the other will do.
    has_quoted_text = any(_QUOTED.search(answer) for answer in problem.answers)
    return WrittenProblem(
        id="new",
        prompt=problem.prompt.strip(),
        choices=tuple(choice.strip() for choice in problem.choices),
        answers=tuple(answer.strip() for answer in problem.answers),
        match="exact" if problem.match.strip().lower() == "exact" and not has_quoted_text else "",
        ordered=problem.ordered,
        reference=problem.reference.strip(),
        hint=problem.hint.strip(),
    )
