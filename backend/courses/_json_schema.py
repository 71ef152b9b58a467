"""A course's JSON Schema, in the subset that OpenAI's strict mode takes.

There, every key is required and every object is closed. So an optional value is null or an empty list, and mistakes
are a list of pairs. Rules that relate two values cannot be stated, and are told to the model in descriptions.
"""

from typing import Any

from .mastery import MOST_QUESTIONS
from .validation import LANGUAGE_CODE, MOST_CHOICES, TOLERANCE

Schema = dict[str, Any]
# Some servers match a pattern against the whole text, and others search for it. These suit both.
_ID = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
_NOT_BLANK = r"^[\s\S]*[^\s\x1c-\x1f\x85][\s\S]*$"
_URL = r"^https?://[A-Za-z0-9._~:/?#@!$&()*+,;=%-]{1,2000}$"


def course_schema() -> Schema:
    return _object(
        id=_text("A short name, such as fractions.", _ID),
        title=_text("The course's name, as learners see it."),
        credit=_optional(_text("Who wrote it, and under what terms.")),
        language=_optional(_text("A code such as en, es or pt-BR. Null is en.", f"^{LANGUAGE_CODE.pattern}$")),
        audience=_one_of("Who it is for, where that is known.", "child", "adult"),
        voice=_optional(_text("How a tutor should speak, in a few words.")),
        open={"type": "boolean", "description": "True lets a learner go on to topics that are not listed."},
        goal=_optional(_text("What the course sets out to teach, in a sentence.")),
        source=_optional(_text("Material that the tutor must keep to. Usually null.")),
        mastery=_mastery(),
        topics=_list("The topics, in teaching order.", _topic(), minItems=1),
    )


def _topic() -> Schema:
    return _object(
        id=_text("Different from every other topic's id.", _ID),
        title=_text("The topic's name, as learners see it."),
        requires=_list("Ids of earlier topics of this course, to pass first.", _text("A topic's id.", _ID)),
        replaces=_list(
            "Empty, unless this topic takes over from topics of an earlier version that are now gone.",
            _text("A former topic's id.", _ID),
        ),
        aim=_optional(_text("What the topic covers, in a sentence.")),
        explanation=_text("Teaches the topic."),
        simpler=_optional(_text("Teaches it again, more simply, to a learner who is struggling.")),
        mastery=_mastery(),
        problems=_list("Three or more are best.", _problem()),
    )


def _problem() -> Schema:
    image = _object(
        url=_text("The address of a picture that exists. Never make one up.", _URL),
        alt=_text("What it shows, for a learner who cannot see it.", _NOT_BLANK),
    )
    mistake = _object(
        answer=_text("A likely wrong answer.", _NOT_BLANK),
        misconception=_text("What it shows, such as: adds the denominators."),
    )
    return _object(
        id=_text("Different from every other problem's id in the whole course.", _ID),
        prompt=_text("The question, without its choices.", _NOT_BLANK),
        image=_optional(image),
        choices=_list("Empty unless it is multiple choice.", _text("A choice.", _NOT_BLANK), maxItems=MOST_CHOICES),
        select=_one_of("all if every answer must be chosen, which needs choices. Otherwise null.", "all"),
        answer=_list(
            "Each accepted answer. With choices, copy the right ones exactly. Empty if the answer is an explanation.",
            _text("A number, an expression or a few words.", _NOT_BLANK),
        ),
        tolerance=_optional(_text("How far a number may be from the answer: 0.05 or 2%.", f"^{TOLERANCE.pattern}$")),
        case=_one_of("exact if capital letters matter, any if they never do. Usually null.", "exact", "any"),
        match=_one_of("exact if each character counts, as in code, spelling or accents. Otherwise null.", "exact"),
        ordered={"type": "boolean", "description": "True if the answer is a list that must be in the key's order."},
        reference=_optional(_text("Where the answer is an explanation, a good one to grade against.")),
        hints=_list("From the gentlest on. None gives the answer away.", _text("A hint.", _NOT_BLANK)),
        mistakes=_list("Wrong answers that reveal a misconception.", mistake),
        solution=_optional(_text("How the answer is reached. It is shown once the problem is over.")),
        challenge={"type": "boolean", "description": "True keeps it back for a learner who finds the topic easy."},
    )


def _mastery() -> Schema:
    questions = _object(questions={"type": "integer", "minimum": 1, "maximum": MOST_QUESTIONS})
    chance = _object(chance={"type": "number", "minimum": 0.01, "maximum": 0.99})
    return {
        "description": "Usually null. Or how many questions must be right, or the chance of a right answer to reach.",
        "anyOf": [{"type": "null"}, questions, chance],
    }


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list(description: str, items: Schema, **limits: int) -> Schema:
    return {"type": "array", "description": description, "items": items, **limits}


def _text(description: str, pattern: str | None = None) -> Schema:
    schema = {"type": "string", "description": description}
    if pattern:
        schema["pattern"] = pattern
    return schema


def _one_of(description: str, *values: str) -> Schema:
    return _optional({"type": "string", "description": description, "enum": list(values)})


def _optional(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}
