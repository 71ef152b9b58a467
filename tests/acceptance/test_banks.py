"""`studymate course import`, as a teacher runs it, and on real banks."""

import json

import pytest

from backend import Course
from backend.banks.importing import read_bank
from backend.cli import main
from tests.support.banks import assert_accepts_its_own_answers, problems
from tests.support.helpers import real_data


@pytest.fixture
def course(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["course", *map(str, arguments)])
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("out", ["course.yaml", "course.json"])
def test_the_template_becomes_a_course_that_loads(course, out):
    assert course("template", "--out", "science.csv")[0] == 0
    assert "exists already" in course("template", "--out", "science.csv")[1]
    status, shown = course("import", "science.csv", "--out", out, "--id", "y7")
    assert status == 0
    assert "6 of 6 questions carried, in 2 topics" in shown
    assert Course.load(out) == read_bank("science.csv", course_id="y7").course


def test_what_is_left_out_is_shown_by_name(course, write):
    bank = write("bank.gift", "A{T}\n\n::Why\x1b[2J::B{~a ~b}")
    assert "Left out (1): no answer is marked as right\n  Why\\x1b[2J (line 3)" in course("import", bank)[1]
    result = json.loads(course("import", bank, "--json")[1])
    assert (result["problems"], result["out"], result["left_out"][0]["line"]) == (1, None, 3)


def test_nothing_is_written_over_the_bank_or_without_a_question(course, write, tmp_path):
    bank = write("bank.gift", "::Why::B{~a ~b}")
    assert "the bank itself" in course("import", bank, "--out", "bank.gift")[1]
    status, shown = course("import", bank, "--out", "course.yaml", "--json")
    assert status == 1
    assert '"name": "Why"' in shown
    assert not (tmp_path / "course.yaml").exists()


def test_real_gift_files_agree_with_another_parser():
    paths = sorted(real_data("banks/gift").glob("*.gift"))
    assert paths
    for path in paths:
        parsed = [each for each in json.loads(path.with_suffix(".json").read_text()) if each["type"] != "Category"]
        usable = [each for each in parsed if each["type"] in ("MC", "TF", "Short", "Numerical", "Essay")]
        bank = read_bank(path)
        assert bank.carried + len(bank.left_out) == len(parsed), path.name
        assert all("description" in remark.why for remark in bank.left_out), path.name
        assert_accepts_its_own_answers(bank)
        if pairs := [pair for each in parsed for pair in each.get("matchPairs", []) if pair["subquestion"]["text"]]:
            assert [problem.answers for problem in problems(bank)] == [(pair["subanswer"],) for pair in pairs]
            continue
        for problem, expected in zip(problems(bank), usable, strict=True):
            if expected["type"] == "TF":
                assert problem.answers == (str(expected["isTrue"]),)
            if expected["type"] == "MC":
                right = [choice["isCorrect"] or (choice["weight"] or 0) > 0 for choice in expected["choices"]]
                assert [choice in problem.answers for choice in problem.choices] == right


def test_a_real_moodle_bank():
    bank = read_bank(real_data("banks/moodle.xml"))
    assert (bank.carried, bank.problems) == (11, 13)
    assert [remark.name for remark in bank.left_out] == ["html layout", "ProblemDescription"]
    assert_accepts_its_own_answers(bank)
