"""Courses as dicts, and the schema that a model writes them to."""

import re

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import Course
from backend.courses.editing import with_key
from backend.courses.writing import write_course_file
from backend.marking.checking import check
from tests.support.helpers import refused

PROBLEM = {
    "id": "p",
    "prompt": "Pick: #1 or #2",
    "image": {"url": "https://example.com/a.png", "alt": "Two shapes"},
    "choices": ["no", "0.50", "1,000"],
    "select": "all",
    "answer": ["no", "0.50"],
    "tolerance": "2%",
    "case": "exact",
    "match": "exact",
    "ordered": True,
    "reference": "Both.",
    "solution": "Each is small.",
    "hints": ["Look."],
    "mistakes": {"1,000": "guesses", "5": "counts"},
    "challenge": True,
}
TOPIC = {"id": "b", "title": "B", "requires": ["a"], "replaces": ["z"], "aim": "a", "explanation": "e", "simpler": "s"}
EVERY_KEY = {
    "id": "c",
    "title": "Café",
    "credit": "Ours",
    "language": "es",
    "audience": "adult",
    "voice": "Blunt",
    "open": True,
    "goal": "To choose",
    "source": "# Notes",
    "mastery": {"questions": 4},
    "topics": [{"id": "a", "title": "A"}, TOPIC | {"mastery": {"chance": 0.8}, "problems": [PROBLEM]}],
}


def with_problem(**problem):
    return {"id": "c", "topics": [{"id": "t", "problems": [{"id": "p", "prompt": "Ask", **problem}]}]}


@pytest.mark.parametrize("name", ["c.yaml", "c.json"])
def test_every_key_survives_a_dict_and_a_file(tmp_path, name):
    assert Course.from_dict(EVERY_KEY).to_dict() == EVERY_KEY
    write_course_file(EVERY_KEY, tmp_path / name)
    assert Course.load(tmp_path / name).to_dict() == EVERY_KEY


@given(st.text())
def test_any_text_survives_yaml(tmp_path, text):
    course = Course.from_dict(with_problem(reference=text, mistakes={f"x{text}": "y"}))
    write_course_file(course.to_dict(), tmp_path / "c.yaml", overwrite=True)
    assert Course.load(tmp_path / "c.yaml") == course


@pytest.mark.parametrize(
    ("data", "path"),
    [
        (with_problem(choices=["a", "b"], answer="z"), "topics[0].problems[0].answer"),
        (with_problem(answer={"a": 1}), "topics[0].problems[0].answer"),
        (with_problem(answer={1, 2}), "topics[0].problems[0].answer"),
        (with_problem(anser=1), "topics[0].problems[0].anser"),
        (with_problem(mistakes=[{"wrong": 1}]), "topics[0].problems[0].mistakes[0].wrong"),
        (with_problem(image="https://example.com/a.png"), "topics[0].problems[0].image"),
        (with_problem(image={"url": "https://example.com/a.png"}), "topics[0].problems[0].image"),
        (with_problem(image={"url": "javascript:alert(1)", "alt": "x"}), "topics[0].problems[0].image"),
        ({"id": "c", "topics": [{"id": "a"}, "b"]}, "topics[1]"),
        ({"id": "c", "topics": [{"id": "a"}, {"id": "b", "replaces": ["a"]}]}, "topics[1].replaces"),
        ({"id": "c", "topics": [{"id": "a", "replaces": "z"}, {"id": "b", "replaces": "z"}]}, "topics[1].replaces"),
        ({"id": "c", "topics": [{"id": "a", "mastery": {"questions": 0}}]}, "topics[0].mastery"),
        ({"id": "c"}, "topics"),
        ({"id": "c", "open": True, "audience": "teen"}, "audience"),
    ],
)
def test_a_fault_is_named_by_its_path(data, path):
    with refused(match=f"^{re.escape(path)}: ") as caught:
        Course.from_dict(data)
    assert caught.value.details["path"] == path


def test_dicts_that_are_endless_or_no_dicts_are_refused():
    loop, wide = {}, ["x" * 1000]
    loop["topics"] = [loop]
    for _ in range(10):
        wide = [wide] * 10
    for data, message in [(loop, "nested deeper"), ({"topics": wide}, "20 MB"), ("id: c", "must be a mapping")]:
        with refused(match=message):
            Course.from_dict(data)


def test_the_schema_keeps_to_strict_mode():
    def depth(schema):
        assert set(schema) <= {
            *("type", "description", "properties", "required", "additionalProperties", "items", "anyOf", "enum"),
            *("pattern", "minItems", "maxItems", "minimum", "maximum"),
        }
        if schema.get("type") == "object":
            assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
        inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *filter(None, [schema.get("items")])]
        return 1 + max(map(depth, inner), default=0)

    schema = Course.json_schema()
    assert schema["type"] == "object" and depth(schema) <= 10
    topic = schema["properties"]["topics"]["items"]
    assert set(schema["properties"]) == set(EVERY_KEY)
    assert set(topic["properties"]) == set(EVERY_KEY["topics"][1])
    assert set(topic["properties"]["problems"]["items"]["properties"]) == set(PROBLEM)


def allowed_by(schema):
    if "anyOf" in schema:
        return st.one_of(*map(allowed_by, schema["anyOf"]))
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    match schema["type"]:
        case "object":
            return st.fixed_dictionaries({key: allowed_by(value) for key, value in schema["properties"].items()})
        case "array":
            return st.lists(allowed_by(schema["items"]), min_size=schema.get("minItems", 0), max_size=2)
        case "string":
            return st.from_regex(schema["pattern"], fullmatch=True) if "pattern" in schema else st.text(max_size=5)
        case "integer":
            return st.integers(schema["minimum"], schema["maximum"])
        case "number":
            return st.floats(schema["minimum"], schema["maximum"])
    return {"null": st.none(), "boolean": st.booleans()}[schema["type"]]


@given(allowed_by(Course.json_schema()))
def test_what_the_schema_allows_loads_once_its_values_agree(data):
    for number, topic in enumerate(data["topics"]):
        topic |= {"id": f"{number}{topic['id']}"[:64], "requires": [], "replaces": []}
        for place, problem in enumerate(topic["problems"]):
            problem["id"] = f"{number}{place}{problem['id']}"[:64]
            if problem["choices"]:
                problem["answer"] = problem["choices"][:1]
            else:
                problem["select"] = None
    jsonschema.Draft202012Validator(Course.json_schema()).validate(data)
    course = Course.from_dict(data)
    assert Course.from_dict(course.to_dict()) == course


def test_an_accepted_answer_is_still_the_same_mistake_if_the_key_is_put_back(course):
    accepting = with_key(course, "add-1", ["42", "32"])
    assert check(accepting.topics[1].problems[0], "I think it's 32").finding.is_right
    assert with_key(accepting, "add-1", ["42"]) == course
    with refused("NOT_FOUND", "no problem 'add-9'"):
        with_key(course, "add-9", ["1"])
