"""Spreadsheets of questions, and files that are refused."""

import csv
import io
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from backend import StudyMateError
from backend.banks.importing import read_bank, template
from tests.support.banks import assert_accepts_its_own_answers, only_problem, problems


@pytest.fixture
def row(write):
    def read(**cells):
        text = io.StringIO()
        csv.writer(text).writerows([["Question", *cells], ["Q", *cells.values()]])
        return read_bank(write("bank.csv", text.getvalue()))

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"answer": "b", "A": "x", "B": "y", "feedback_A": "no"}, {"answer": "y", "mistakes": {"x": "no"}}),
        ({"correct_answer": "Y", "choices": "x | y"}, {"answer": "y"}),
        ({"correct": "2", "option_1": "x", "option_2": "y"}, {"answer": "y"}),
        ({"answer": "C", "A": "x", "B": "", "C": "y"}, {"answer": "y"}),
        ({"answer": "y", "wrong_1": "x"}, {"answer": "y"}),
        ({"answer": "A and B", "A": "x", "B": "y"}, {"answer": ["x", "y"], "select": "all"}),
        ({"answer": "x, y", "A": "x", "B": "y"}, {"answer": ["x", "y"], "select": "all"}),
    ],
)
def test_choices(row, cells, expected):
    assert only_problem(row(**cells)) == {"prompt": "Q", "choices": ["x", "y"], **expected}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"answer": "a|b"}, {"answer": ["a", "b"]}),
        ({"answer": "It rains.", "type": "essay"}, {"reference": "It rains."}),
        ({"answer": "P(A|B)"}, {"answer": "P(A|B)"}),
        ({"answer": "SELECT *"}, {"answer": "SELECT *"}),
        ({"answer": "3/4", "tolerance": "2%"}, {"answer": "3/4", "tolerance": "2%"}),
        ({"answer": "3", "tolerance": "±0,125"}, {"answer": "3", "tolerance": "0.125"}),
        ({"answer": "5-11", "type": "Numeric"}, {"answer": "8", "tolerance": "3"}),
        ({"answer": "5 ± 1", "type": "number"}, {"answer": "5", "tolerance": "1"}),
        ({"answer": "F", "type": "True/False"}, {"choices": ["True", "False"], "answer": "False"}),
    ],
)
def test_typed_answers(row, cells, expected):
    assert only_problem(row(**cells)) == {"prompt": "Q", **expected}


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        ({"answer": ""}, "no answer"),
        ({"answer": "z", "A": "x", "B": "y"}, "not one of its choices"),
        ({"answer": "2", "option_1": "2", "option_2": "4"}, "another's label"),
        ({"answer": "x", "type": "poll"}, "poll"),
        ({"answer": "3", "tolerance": "a bit"}, "tolerance"),
    ],
)
def test_rows_that_are_left_out(row, cells, why):
    [remark] = row(**cells).left_out
    assert (remark.name, remark.line) == ("Q", 2)
    assert why in remark.why


def test_a_topic_runs_on_and_may_be_typed_in_other_ways(write):
    rows = ";Topic;Question;Answer\n;Sums;a;1\n;;b;2\n;Art;;\n;;c;3\n;SUMS.;d;4"
    bank = read_bank(write("bank.csv", rows))
    assert [(topic.title, len(topic.problems)) for topic in bank.course.topics] == [("Sums", 3), ("Art", 1)]
    assert (bank.left_out, bank.warnings) == ((), ())


def test_a_column_that_is_not_read_is_named(row):
    assert row(answer="x", Points="2").warnings == ("Column 'Points' was not read.",)


def test_a_workbook_gives_what_the_template_does_and_names_other_sheets(write, tmp_path):
    book = Workbook()
    book.active.append(["Year 7 science"])
    for cells in csv.reader(io.StringIO(template().decode())):
        book.active.append([{"false": False}.get(cell, cell) for cell in cells])
    book.create_sheet("More").append(["Qestion", "Answer"])
    book.save(tmp_path / "bank.xlsx")
    from_csv, from_book = read_bank(write("bank.csv", template())), read_bank(tmp_path / "bank.xlsx")
    assert (from_csv.carried, from_csv.left_out, from_csv.changed) == (6, (), ())
    assert from_book.course == from_csv.course
    assert "'More'" in from_book.warnings[0]


def test_any_row_is_carried_or_listed(row):
    cells = st.lists(st.sampled_from([*'AB12|,. "-%±\n', "true", "..", "x"]), max_size=4).map("".join)

    @given(cells, cells, cells, cells, st.sampled_from(["", "number", "choice", "select all", "tf"]))
    def holds(answer, first, second, tolerance, kind):
        bank = row(answer=answer, option_1=first, option_2=second, tolerance=tolerance, type=kind)
        assert len(problems(bank)) + len(bank.left_out) == 1
        assert_accepts_its_own_answers(bank)

    holds()


def test_aiken_comes_back_as_it_was_and_a_fault_costs_no_other_question(write):
    words = st.text("ab1{} é", max_size=6).map("w{}w".format)
    questions = st.tuples(words, st.lists(words, min_size=2, max_size=5, unique=True), st.integers(0, 1))

    @given(
        st.lists(questions, min_size=1, max_size=3), st.sampled_from(".)"), st.sampled_from(["\n", "\r", "\r\n\r\n"])
    )
    def holds(written, sign, end):
        lines = ["No key?", "A. x", "B. y", ""]
        for prompt, choices, right in written:
            lines += [prompt, *(f"{label}{sign} {text}" for label, text in zip("ABCDE", choices, strict=False))]
            lines.append(f"ANSWER: {'AB'[right]}")
        bank = read_bank(write("bank.txt", end.join(lines)))
        assert (bank.format, [remark.name for remark in bank.left_out]) == ("Aiken", ["No key?"])
        read = [(each.prompt, list(each.choices), each.choices.index(each.answers[0])) for each in problems(bank)]
        assert read == written

    holds()


def archive(name):
    data = io.BytesIO()
    with ZipFile(data, "w") as file:
        file.writestr(name, "<x/>")
    return data.getvalue()


REFUSALS = {
    "QTI 1.2": ("a.xml", '<?xml version="1.0"?><!-- <quiz> --><questestinterop/>'),
    "QTI 2": ("a.xml", '<qti:assessmentItem xmlns:qti="x"/>'),
    "QTI or Common Cartridge": ("a.zip", archive("imsmanifest.xml")),
    "Word": ("a.docx", archive("word/document.xml")),
    "Blackboard": ("a.txt", "MC\tWhich?\tx\tcorrect\ty\tincorrect\n"),
    "PDF": ("a.gift", "%PDF-1.7"),
    "course file already": ("a.yaml", "id: a\ntopics:\n- id: b"),
    "not Moodle XML": ("a.xml", "<books/>"),
    "known kind": ("a.txt", "Dear all,"),
    "no header": ("a.csv", "a,b\n1,2"),
    "mean the same": ("a.csv", "question,prompt,answer\n1,2,3"),
    "200 columns": ("a.csv", "question,answer" + ",x" * 199),
    "is empty": ("a.gift", "\n"),
    "10,000 questions": ("a.csv", "question,answer\n" + "a,b\n" * 10_001),
    "60,000 answers": ("a.csv", "question,answer\n" + ("a," + "b|" * 99 + "b\n") * 601),
    "characters of GIFT": ("a.gift", "a" * 5_000_001),
    "lines and signs": ("a.gift", "~" * 500_001),
    "1,000,000 tags": ("a.xml", "<quiz>" + "<a/>" * 1_000_000),
    "larger than a course file": ("a.csv", "question,answer\n" + ("word " * 9000 + ",b\n") * 120),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(write, cause):
    with pytest.raises(StudyMateError, match=cause):
        read_bank(write(*REFUSALS[cause]))
