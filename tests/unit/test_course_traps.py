"""What YAML would lose without a word."""

import json

import pytest

from backend import Course
from backend.courses.checking import check_file, check_text
from tests.support.helpers import DATA, refused, studymate
from tests.support.programs import ROOT


def checked(line):
    prompt = "" if line.startswith("prompt") else "    prompt: Ask\n"
    course, traps = check_text(f"id: c\ntopics:\n- id: t\n  problems:\n  - id: p\n    {line}\n{prompt}", "c.yaml")
    return course.topics[0].problems[0], traps


def test_the_command_warns_of_each_trap():
    warnings = json.loads(studymate("course", "check", DATA / "course_traps.yaml", "--json").stdout)["warnings"]
    places = [(warning["part"], warning["line"]) for warning in warnings]
    assert places == [("hash", 8), ("thousands", 12), ("interval", 15), ("latex", 17)]
    assert "Warning: Line 8 (hash): '#3 ran" in studymate("course", "check", DATA / "course_traps.yaml").stdout


@pytest.mark.parametrize(
    "line",
    [
        "prompt: ¿Cuál é o # of apples?",
        "answer: #ff0000",
        "answer: !x y",
        "prompt: &amp means what?",
        "answer: [3,5]",
        "answer: [(1, 2)]",
        "choices: [1,500, 20]",
        "hints: [First, add the tops]",
        "mistakes: {1,000: slips}",
        r'prompt: "$\beta$"',
    ],
)
def test_a_loss_is_warned_of(line):
    assert [(trap.line, trap.part) for trap in checked(line)[1]] == [(6, "p")]


@pytest.mark.parametrize(
    "line",
    [
        "prompt: 'Runner #3'",
        "prompt: What is C#? # a comment",
        "answer: 8 # a comment",
        "answer: ['2', '5']",
        "answer: [0.5, .50, 1/2]",
        "choices: [1,2,3]",
        "hints: [Look up., then down]",
        r'prompt: "Pay $5\nand $6\tnow \\frac"',
    ],
)
def test_what_is_meant_is_not_warned_of(line):
    assert checked(line)[1] == []


def test_the_projects_own_courses_have_no_traps():
    assert check_file(ROOT / "examples" / "fractions.yaml")[1] == check_file(DATA / "course.yaml")[1] == []


def test_latex_taken_for_escapes_is_put_back(write):
    prompt = r"What is $\frac{1}{2} \times 6 \neq \beta$?"
    assert checked(f'prompt: "{prompt}"')[0].prompt == prompt
    text = f'{{"id": "c", "topics": [{{"id": "t", "explanation": "{prompt}", "simpler": "from\\tto"}}]}}'
    [topic] = Course.load(write("c.json", text)).topics
    assert (topic.explanation, topic.simpler) == (prompt, "from\tto")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("prompt: Solve: 2x = 6", "line 6: .*colon in single quotes, as in prompt: 'Solve: 2x = 6'"),
        ("prompt: Solve this:", "colon in single quotes"),
        (r'prompt: "$\sqrt{4}$"', "LaTeX in single quotes"),
    ],
)
def test_an_error_says_how_to_quote(line, advice):
    with refused(match=advice):
        checked(line)
