"""Reading course files."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import Course, StudyMateError
from backend.marking.gaps import find_gaps
from tests.support.helpers import DATA, refused

SMALL = "id: c\ntitle: Café\ntopics:\n  - id: t\n    problems:\n      - {id: p, prompt: Ask, answer: 1}\n"


def test_scalars_stay_as_typed(write):
    yaml = Course.load(write("c.yaml", SMALL.replace("answer: 1", "answer: [no, 0.50, 1:30, 007, null]")))
    assert yaml.topics[0].problems[0].answers == ("no", "0.50", "1:30", "007", "null")
    text = (
        '{"id": 7, "topics": [{"id": "t", "requires": null, "problems": [{"id": 1, "prompt": "p", "answer": 0.50}]}]}'
    )
    course = Course.load(write("c.json", text))
    assert (course.id, course.topics[0].problems[0].answers) == ("7", ("0.50",))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings_and_line_endings(write, encoding):
    assert Course.load(write("a.yaml", SMALL.replace("\n", "\r\n").encode(encoding))) == Course.load(
        write("b.yaml", SMALL)
    )


@pytest.mark.parametrize(
    ("topics", "message"),
    [
        ("- {id: a, requires: [b]}\n- {id: b, requires: [a]}", "line 3: .*cycle: a requires b requires a"),
        ("- id: a\n- id: a", r"line 4: topics\[1\].*duplicate id 'a', first used by topics\[0\]"),
        ("- id: a\n  requires: [z]", "line 4: .*topic 'a'.*unknown prerequisite 'z'"),
        ("- id: a\n  explaination: x", "line 4: .*unknown key 'explaination'; did you mean 'explanation'"),
        ("- id: a\n  id: b", "line 4: the key 'id' is given twice"),
        ("- title: a", "line 3: .*id is required"),
        ("- {id: a, problems: [{id: p}]}", r"problems\[0\] \(problem 'p'\): prompt is required"),
        ("- {id: a, problems: [{id: p, prompt: x}, {id: p, prompt: y}]}", "duplicate id 'p'"),
        ("- {id: a, problems: [{id: p, prompt: x, choices: [u, v], answer: w}]}", "not one of the choices"),
        ("- {id: a, title: [x]}", "title must be text"),
        ("- id: a\n title: x", "line 4: not valid YAML"),
        ("", "at least one topic"),
        ("[" * 100_000, "nest"),
        ("[" * 20 + "]" * 20, "nested deeper"),
        ("&loop [*loop]", "alias"),
    ],
    ids=lambda value: value[:25],
)
def test_a_fault_is_named_with_its_place(write, topics, message):
    with refused(match=message):
        Course.load(write("c.yaml", f"id: c\ntopics:\n{' ' * topics.startswith(('[', '&'))}{topics}"))


def test_aliases_work_but_cannot_explode(write):
    shared = SMALL.replace("answer: 1}", "hints: &h [Look]}\n      - {id: q, prompt: Ask, hints: *h}")
    assert Course.load(write("c.yaml", shared)).topics[0].problems[1].hints == ("Look",)
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    with refused(match="aliases expanded"):
        Course.load(write("c.yaml", bomb))


def test_files_that_are_too_large_or_absent(write):
    with refused(match="5 MiB"):
        Course.load(write("c.yaml", SMALL + "#" * (5 << 20)))
    with refused(match="nested deeper"):
        Course.load(write("c.json", "[" * 100_000))
    with refused("NOT_FOUND", "does not exist"):
        Course.load("absent.yaml")


@given(st.data())
def test_a_damaged_file_loads_or_is_refused_clearly(write, data):
    whole = (DATA / "course.yaml").read_bytes()
    start = data.draw(st.integers(0, len(whole)))
    damaged = whole[:start] + data.draw(st.binary(max_size=6)) + whole[start + data.draw(st.integers(0, 40)) :]
    with suppress(StudyMateError):
        assert Course.load(write("c.yaml", damaged)).topics


@given(st.text(min_size=1).filter(lambda text: text.strip() and "\x00" not in text))
def test_any_prompt_survives_json(write, prompt):
    file = write(
        "c.json", json.dumps({"id": "c", "topics": [{"id": "t", "problems": [{"id": "p", "prompt": prompt}]}]})
    )
    assert Course.load(file).topics[0].problems[0].prompt == prompt.strip()


def test_gaps_are_found(write):
    thin = SMALL.replace("answer: 1", 'answer: 1, mistakes: {"1.": oops}') + "  - {id: u, explanation: x, simpler: y}"
    gaps = [(gap.topic, gap.gap.split(":")[0]) for gap in find_gaps(Course.load(write("c.yaml", thin)))]
    assert gaps == [
        ("t", "only one problem"),
        ("t", "no explanation"),
        ("t", "no simpler explanation"),
        ("t", "a listed mistake is accepted as right"),
        ("t", "no hints"),
        ("u", "no problems"),
    ]
