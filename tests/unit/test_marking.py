"""`check_answer`, the course keys that steer it, and the kinds of answer that it must mark fairly."""

import subprocess
import sys
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import Course, StudyMateError, check_answer
from backend.courses.topics import Problem, Topic
from backend.languages.language import known_codes
from backend.marking.checking import has_exact_key
from tests.support.helpers import DATA
from tests.support.marking import MARKS_ALLOWED, mark, read_rows, table_rows

ROWS = sorted(read_rows(DATA / "forms.jsonl") + table_rows(), key=lambda row: row["kind"])
KINDS = {kind: list(rows) for kind, rows in groupby(ROWS, key=lambda row: row["kind"])}
FORCE = {"prompt": "What is the force?", "answer": "12 N"}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_answer_is_marked_as_a_teacher_would(kind):
    unmet = [row for row in KINDS[kind] if mark(row) not in MARKS_ALLOWED[row["expect"]]]
    assert [(row["problem"]["answer"], row["text"], row["expect"]) for row in unmet] == []


def test_a_mark_has_a_reason_and_names_a_listed_mistake():
    problem = FORCE | {"mistakes": {"3 N": "divides the mass by the acceleration"}}
    marks = [check_answer(problem, text) for text in ("12 newtons", "It is 3 newtons", "12 kg", "12 or 13")]
    assert [(each.correct, each.reason, each.misconception) for each in marks] == [
        (True, "It matches the key.", None),
        (False, "It differs from the key.", "divides the mass by the acceleration"),
        (False, "Its unit measures something else.", None),
        (None, "It denies an answer, or offers more than one.", None),
    ]


def test_a_listed_mistake_is_not_forgiven_as_a_typo_or_an_ending():
    problem = {"prompt": "What does a sample give?", "answer": "statistic"}
    assert check_answer(problem, "statistics").correct is True
    assert check_answer(problem | {"mistakes": {"statistics": "names the subject"}}, "Statistics").correct is False


def test_a_problem_may_have_numbers_for_text_or_no_key():
    assert check_answer({"prompt": "Estimate √2.", "answer": 1.41, "tolerance": 0.01}, "1.42").correct is True
    assert check_answer({"prompt": "Why?", "reference": "Because."}, "Because.").correct is None


@pytest.mark.parametrize(
    ("problem", "text", "language", "complaint"),
    [
        ("12 N", "12", "en", "problem must be a dict"),
        ({"answer": "12"}, "12", "en", "prompt is required"),
        (FORCE | {"answr": "12"}, "12", "en", "did you mean 'answer'"),
        (FORCE | {"answer": {12}}, "12", "en", "only text, numbers, lists and dicts"),
        (FORCE | {"tolerance": "-1"}, "12", "en", "tolerance must be a number"),
        (FORCE | {"match": "loose"}, "12", "en", "match must be exact"),
        (FORCE | {"case": "upper"}, "12", "en", "case must be exact or any"),
        (FORCE | {"select": "all"}, "12", "en", "select needs choices"),
        (FORCE | {"select": "all", "choices": ["1", "2"], "answer": ["1", "3"]}, "A", "en", "each answer must be"),
        (FORCE, None, "en", "text must be text"),
        (FORCE, "12", "../en", "language must be a code"),
    ],
)
def test_bad_input_is_refused_by_name(problem, text, language, complaint):
    with pytest.raises(StudyMateError, match=complaint):
        check_answer(problem, text, language=language)


COURSE = """\
id: c
language: es
topics:
  - id: t
    problems:
      - {id: near, prompt: "¿Cuánto mide?", answer: "2,5", tolerance: 2%}
      - {id: gene, prompt: "¿Cuál es?", answer: Tt, case: exact}
      - {id: primes, prompt: "¿Cuáles?", choices: [2, 3, 4], answer: [A, B], select: all}
"""


def test_a_course_file_carries_the_keys(tmp_path):
    (tmp_path / "course.yaml").write_text(COURSE, encoding="utf-8")
    course = Course.load(tmp_path / "course.yaml")
    answers = zip(course.topics[0].problems, ("creo que es 2,54", "tt", "a y b"), strict=True)
    assert [check_answer(problem, text, course.language).correct for problem, text in answers] == [True, False, True]


@pytest.mark.parametrize(("good", "bad", "line"), [("es\n", "Spanish\n", 2), ("2%", "a little", 6)])
def test_a_bad_key_in_a_course_file_is_named_with_its_line(tmp_path, good, bad, line):
    (tmp_path / "course.yaml").write_text(COURSE.replace(good, bad), encoding="utf-8")
    with pytest.raises(StudyMateError, match=f"line {line}: .* must be"):
        Course.load(tmp_path / "course.yaml")


def test_the_keys_leave_stored_digests_as_they_were():
    plain = Course("c", "C", topics=(Topic("t", "T", problems=(Problem("p", "?", ("1",)),)),))
    problem = Problem("p", "?", ("1",), tolerance="1%", case="any")
    assert Course("c", "C", topics=(Topic("t", "T", problems=(problem,)),), language="fr").digest == plain.digest


def test_which_keys_are_exact():
    def is_exact(*answers, choices=()):
        return has_exact_key(Problem("p", "What is it?", answers, choices=choices))

    assert all(map(is_exact, ["12 N", "x > 3", "2√2", "(2, -3)", "14:30", "11 apples", "3x + 4y = 12"]))
    assert not any(map(is_exact, ["Paris", "H2O", "yes", "t-test", "type 1", "The bulb is damaged."]))
    assert [is_exact("red", choices=("red", "blue")), is_exact()] == [True, False]


def test_units_and_word_lists_load_only_when_needed():
    program = (
        "import sys; from backend import check_answer\n"
        f"assert check_answer({FORCE}, '12 newtons').correct\n"
        "assert check_answer({'prompt': 'Which city?', 'answer': 'Paris'}, 'it is paris').correct\n"
        "print(sorted({'pint', 'spellchecker', 'psycopg', 'openai'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


LENGTHS = {"mm": 1, "cm": 10, "m": 1000, "km": 1_000_000}


@given(st.integers(1, 9999), st.sampled_from(list(LENGTHS)), st.sampled_from(list(LENGTHS)))
def test_a_length_is_right_in_any_unit_and_only_at_its_own_size(amount, unit, other):
    problem = {"prompt": "How long is it?", "answer": f"{amount} {unit}"}
    converted = amount * LENGTHS[unit] / LENGTHS[other]
    assert check_answer(problem, f"{converted:.6f} {other}").correct is True
    assert check_answer(problem, f"{converted * 2:.6f} {other}").correct is False


@given(st.lists(st.integers(-99, 99), min_size=2, max_size=6, unique=True).flatmap(st.permutations))
def test_a_set_is_right_in_any_order_and_only_when_whole(members):
    problem = {"prompt": "Give the set.", "answer": str(sorted(members)).replace("[", "{").replace("]", "}")}
    assert check_answer(problem, ", ".join(map(str, members))).correct is True
    assert check_answer(problem, ", ".join(map(str, members[1:]))).correct is not True
    assert check_answer(problem, ", ".join(map(str, [*members, 100]))).correct is False


PIECES = [*"0129xe+-*/^=().,%$ {}[]½²<≤±√π:;|°\n'", " or ", " so ", " and ", "sin", " km", " h ", "9e999", "9^99", "ﷺ"]
PIECES += ["hundred ", "point ", "दो ", "İ", "inf", "because "]
NOISE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(st.sampled_from(ROWS), NOISE, NOISE, st.sampled_from([*known_codes(), "de"]))
def test_any_text_gets_a_mark_against_any_key(row, noise, key, language):
    assert check_answer(row["problem"], row["text"] + noise, language).reason
    assert check_answer({"prompt": f"{noise}?", "answer": f"{key}1"}, noise, language).reason


@given(NOISE.filter(str.strip))
def test_any_key_accepts_itself(key):
    assert check_answer({"prompt": "What is it?", "answer": key}, key).correct is True


OPENINGS = ["Spell it.", "In order to win,", "Translate this.", "Ten percent left.", "In the past tense,", "Name them."]


@given(st.sampled_from(ROWS), st.sampled_from(OPENINGS))
def test_wording_before_a_question_never_makes_a_right_answer_wrong(row, opening):
    reworded = row["problem"] | {"prompt": f"{opening} {row['problem']['prompt']}"}
    assert row["expect"] != "right" or mark(row | {"problem": reworded}) is not False


@given(st.lists(st.sampled_from([*"()[]{}<>*@#$%^&=+_~|", "item", "count"]), min_size=1, max_size=5), st.data())
def test_no_sign_of_a_key_may_be_left_out(pieces, data):
    pieces = ["total", "_", *pieces]
    dropped = data.draw(st.integers(0, len(pieces) - 1))
    typed = "".join(pieces[:dropped] + pieces[dropped + 1 :])
    assert check_answer({"prompt": "What is it?", "answer": "".join(pieces)}, typed).correct is not True
