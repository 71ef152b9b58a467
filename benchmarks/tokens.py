"""Our model calls and request tokens in each turn of a lesson, with scripted replies."""

import itertools
import json
from unittest import TestCase

from llama_index.core.utils import get_tokenizer

from backend import AsyncSessionMemory, Course, Tutor, connect, decide_next_lesson, tool_selector
from tests.support.model_server import ModelServer, reads_as

from .measure import Result

_TURNS = 30
_TOPICS = 20
_MOST_TOKENS = 2000
_FRAME_TOKENS = 4  # What OpenAI adds to each message.
_QUESTION = (
    "Now imagine that Priya is baking bread for her neighbours. She uses 2/5 of a bag of flour on Monday, and another"
    " 1/4 of the same bag on Tuesday. Draw a bar if it helps, and take your time. How much flour is left, and how do "
    "you know? This is question {}."
)
# With the question, 150 words.
_SPEECH = (
    "That's a sensible way to begin, and I like that you explained your thinking. Before we go on, let's look at why "
    "it works. A fraction's denominator tells us the size of each piece, while its numerator says how many of those "
    "pieces we have. Thirds and quarters are different sizes, so counting them together would be like adding metres "
    "to feet. Instead, we cut both into smaller pieces that match: 1/3 becomes 4/12, and 1/4 becomes 3/12. Nothing "
    "has changed in value, because we multiplied the top and the bottom by the same number. Try one. "
) + _QUESTION
_REFERENCE = "7/20 is left, since 2/5 is 8/20 and 1/4 is 5/20, and together those take 13/20 of the bag."
_WORKING = "I think I should change them both into twentieths first, so that the pieces match, and then compare with {}"
_ASKING = "why can't I just add the two bottom numbers together, like I do with the tops?"
# Round and round: what the learner says, and how a model reads it.
_LESSON = [
    (_WORKING, {"outcome": "right", "is_final": False}),
    (_WORKING, {"outcome": "partly"}),
    (_ASKING, {"outcome": "none", "kind": "question"}),
    (_WORKING, {"outcome": "right"}),
    (_WORKING, {"outcome": "wrong", "misconception": "Adds the denominators as well as the numerators"}),
    (_WORKING, {"outcome": "right"}),
]
_ONE_LONG_PROBLEM = _LESSON[:1]
_numbers = itertools.count(100)


def _course(name, prompt):
    def topic(number):
        problems = [
            {"id": f"p{number}-{n}", "prompt": prompt.format(f"{number}.{n}"), "reference": _REFERENCE}
            for n in range(20)
        ]
        texts = {"explanation": _SPEECH.format("one"), "simpler": _SPEECH.format("two")}
        return {"id": f"t{number}", "title": f"Adding unlike fractions, part {number}", "problems": problems, **texts}

    return Course.from_dict({"id": name, "title": "Fractions", "topics": [topic(n) for n in range(_TOPICS)]})


def _script(fields):
    def reply(request):
        if request.is_streamed:
            return _SPEECH.format("three")
        if "readings" in request.fields:
            is_open = {"asked_in": request.data["open_problem"]} if "open_problem" in request.data else {}
            return reads_as(**fields, **({} if fields["outcome"] == "wrong" else is_open))(request)
        problems = [{"prompt": _QUESTION.format(next(_numbers)), "reference": _REFERENCE} for _ in range(6)]
        known = {"problems": problems, "action": "evaluate_answer", "concern": "none", "helps": False}
        known |= {"is_goal_met": False, "title": "Mixed numbers", "aim": "Add and take away mixed numbers."}
        return json.dumps({name: known.get(name, _SPEECH.format(next(_numbers))) for name in request.fields})

    return reply


def _tokens(request):
    """All that is sent for the model to read: the instructions, the data and the reply's schema."""
    encode, messages = get_tokenizer("gpt-4o"), request.body["messages"]
    schema = json.dumps(request.body["response_format"]) if "response_format" in request.body else ""
    return sum(len(encode(message["content"])) + _FRAME_TOKENS for message in messages) + len(encode(schema))


async def _measure(what, model, take_turn, lesson=_LESSON):
    model.seen.clear()
    for number in range(_TURNS):
        words, fields = lesson[number % len(lesson)]
        model.script = _script(fields)
        # A scripted reply that no longer fits its request would be asked for twice, and counted twice.
        with TestCase().assertNoLogs("backend.llm", "WARNING"):
            await take_turn(number, words.format(number))
    sizes = [_tokens(request) for request in model.seen]
    return [
        Result(f"{what}: model calls", len(sizes) / _TURNS, "a turn", at_most=2),
        Result(f"{what}: tokens sent", sum(sizes) / _TURNS, "a turn"),
        Result(f"{what}: largest request up to turn {_TURNS}", max(sizes), "tokens", at_most=_MOST_TOKENS),
    ]


def _agent(store, llm, learner, **options):
    """The documented loop. The agent's own call to its model is not ours, and is not counted."""
    chat, problem = AsyncSessionMemory(store, f"course_{learner}"), None

    async def take_turn(number, text):
        nonlocal problem
        await chat.store_message("assistant", _SPEECH.format(number), problem and {"problem_id": problem.id})
        await chat.store_message("user", text)
        lesson = await decide_next_lesson(learner, store=store, llm=llm, **options)
        problem = lesson.problem

    return take_turn


def _selector(llm):
    history = []

    async def take_turn(number, text):
        history.append({"role": "assistant", "content": _SPEECH.format(number)})
        assert tool_selector(text, history, llm=llm)["source"] == "model"
        history.append({"role": "user", "content": text})

    return take_turn


async def run(postgres):
    with ModelServer() as model, connect(postgres.url(postgres.create_database())) as store:
        llm, course, own_topic = (
            model.client("openai"),
            _course("short", _QUESTION),
            {"current_topic": "Adding unlike fractions"},
        )
        tutor = Tutor(_course("long", _SPEECH), store=store, llm=llm)
        await tutor.resume("eve")
        reading_only = _agent(store, llm, "ana", course=course, content=False)
        long_problem = _agent(store, llm, "bo", content=False, **own_topic)
        return [
            *await _measure("An agent's loop, with a course and `content=False`", model, reading_only),
            *await _measure("The same with no course, on one long problem", model, long_problem, _ONE_LONG_PROBLEM),
            *await _measure(
                "An agent's loop, with no course and content written", model, _agent(store, llm, "cy", **own_topic)
            ),
            *await _measure("`tool_selector`", model, _selector(llm)),
            *await _measure("`Tutor`", model, lambda _, text: tutor.submit("eve", text)),
        ]
