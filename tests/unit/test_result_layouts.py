"""Results in the layouts that tools export, and the small files that are easy to misread."""

import csv
import io
import random
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import StudyMateError
from backend.analytics.evaluation import PREDICTOR, Evaluation
from backend.analytics.log_file import ReadOptions, read_log
from backend.analytics.preview import preview
from backend.courses.course import Course
from backend.courses.topics import Problem, Topic
from backend.learning.replay import score
from backend.times import iso
from tests.support.helpers import DATA, real_data, refused
from tests.support.workbooks import workbook, zipped

FILES = DATA / "results"
HALF, DOUBLE = Problem("half", "Half of 8?", ("4",)), Problem("q2", "Double 3?", ("6",))
COURSE = Course("c", "C", topics=(Topic("halves", "H", problems=(HALF,)), Topic("doubles", "D", problems=(DOUBLE,))))


def read(path, course=None, **options):
    return read_log(path, ReadOptions(**options), course, to_store=True)


def told(log):
    """Each answer as "learner item R", or W; in lower case if it was helped."""
    rows = [log.rows[number] for numbers in log.by_learner().values() for number in numbers]
    return [f"{row.learner} {row.item} {('wr' if row.helped else 'WR')[row.correct]}" for row in rows]


EXPECTED = {
    "log_score_out_of.csv": (["ana q1 W", "ana q2 W"], {}),
    "log_retries.tsv": (["s1 p1 W", "s1 p1 r", "s1 p2 W", "s1 p2 r", "s1 p3 W", "s1 p3 r"], {}),
    "log_order_id.csv": (["u1 p0 R", "u1 p1 R", "u1 p2 R", "u1 p3 W", "u1 p4 W"], {}),
    "log_same_name_unicode.csv": (["Ana Silva q1 R", "Ana Silva q2 R", "Zoë q1 R", "Zoë q2 R"], {}),
    "log_untagged_row.csv": (["u1 p1 R"], {"answers with no topic": 1}),
    "log_partial_credit.csv": (["ana q1 R", "ana q2 R"], {"blank cells": 1}),
    "export_moodle.csv": (["p1@example.org Q1 R", "p1@example.org Q2 W"], {"unfinished attempts": 1, "total rows": 1}),
    "export_canvas.csv": (["11 501 R", "11 502 W"], {}),
    "export_google_forms.csv": (["p1@example.org Half of 8? R", "p1@example.org Double 3? W"], {}),
    "export_datashop.tsv": (["s1 p1 / a r", "s1 p1 / b R"], {"hint requests": 1}),
}


@pytest.mark.parametrize("saved_as", ["downloaded", "workbook", "zip", "semicolons"])
@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gives_its_answers_however_it_is_saved(write, name, saved_as):
    text = (FILES / name).read_text(encoding="utf-8")
    rows = [["Term 1"], [], *csv.reader(io.StringIO(text), delimiter="\t" if name.endswith("tsv") else ",")]
    semicolons = io.StringIO()
    csv.writer(semicolons, delimiter=";").writerows(rows)
    content = {
        "downloaded": text,
        "workbook": workbook(Notes=[["student", "total"]], Results=rows),
        "zip": zipped({name: text}),
        "semicolons": semicolons.getvalue().replace(".0", ",0").replace(".5", ",5"),
    }[saved_as]
    log = read(write("file", content), topic="t" if name.startswith("export") else None)
    assert (told(log), log.skipped) == EXPECTED[name]


@pytest.mark.parametrize(
    ("name", "zone", "first"),
    [
        ("log_retries.tsv", "Asia/Tokyo", "2026-03-03T02:01:00Z"),
        ("log_zone_name.csv", None, "2026-03-02T14:15:22Z"),
        ("export_canvas.csv", "Asia/Tokyo", "2026-03-02T13:09:00Z"),
        ("export_moodle.csv", None, "2026-03-02T13:09:00Z"),
        ("export_moodle.csv", "Europe/Madrid", "2026-03-02T12:09:00Z"),
    ],
)
def test_the_files_own_zone_comes_before_the_option(name, zone, first):
    assert iso(read(FILES / name, topic="t", zone=zone).rows[0].at) == first


def test_a_zone_with_several_meanings_is_asked_about(write):
    file = write("log", "learner,topic,correct,time\na,t,1,2026-07-01 9:00 IST")
    with refused(match="line 2.*'IST'.*Pass a zone"):
        read(file)
    assert iso(read(file, zone="Europe/Dublin").rows[0].at) == "2026-07-01T08:00:00Z"


@pytest.mark.parametrize("option", [{"zone": "../Mars"}, {"pass_mark": 50}, {"pass_mark": 0}, {"topic": " "}])
def test_bad_options_are_refused(option):
    with refused() as caught:
        ReadOptions(**option)
    assert caught.value.details["field"] in option


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("log_same_learner.csv", "'00417' and '417', 'Ana@example.org' and 'ana@example.org'"),
        ("log_topic_case.csv", "'Area' and 'area'"),
        ("log_topic_float.csv", "'12' and '12.0'"),
    ],
)
def test_look_alikes_are_named(name, named):
    [warning] = read(FILES / name).warnings
    assert named in warning


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("score,Max points", ["3,5", "2.9,5"]),
        ("Score / 5", ["3", "1"]),
        ("Score (%)", ["60", "1"]),
        ("score,out of", ["３．０,5E+00", "1,5"]),
        ("score", ["3 / 5", "59%"]),
        ("correct,points possible", ["1,5", "0,5"]),
    ],
)
def test_a_score_counts_against_its_maximum(write, header, cells):
    file = write("log", f"learner,topic,item,{header}\n" + "".join(f"a,t,q,{cell}\n" for cell in cells))
    assert told(read(file, pass_mark=0.6)) == ["a q R", "a q W"]


def test_total_rows_are_skipped_but_a_learner_may_be_called_total(write):
    log = read(write("log", "learner,topic,item,score\nTotal,t,q,1\n,t,q,1\nTotal,,,17\n,Average,,0.5"))
    assert (told(log), log.skipped) == (["Total q R"], {"rows with no learner": 1, "total rows": 2})


def test_the_course_gives_topics_by_prompt_or_id_and_the_option_gives_the_rest():
    def places(name, **options):
        return [(row.topic, row.item) for row in read(FILES / name, COURSE, **options).rows]

    assert places("export_canvas.csv") == places("export_google_forms.csv") == [("halves", "half"), ("doubles", "q2")]
    # A quiz's second question is not the course's problem `q2`.
    assert places("export_moodle.csv", topic="D") == [("doubles", "Q1"), ("doubles", "Q2")]
    with refused(match="does not say which topic"):
        places("export_moodle.csv")
    with refused(match="Pass a topic"):
        read(FILES / "export_canvas.csv")


def test_canvas_essays_are_skipped_until_they_are_graded(write):
    assert told(read(FILES / "export_canvas_essay.csv", topic="t")) == ["1 11 R"]
    text = """id,submitted,1: Essay,1,2: Capital of Peru?,1,n correct,n incorrect
        ana,2026-03-02 10:00,No,0,Buenos Aires,0,1,1
        bo,2026-03-02 10:00,Because it rains,0,Lima,1,2,0"""
    log = read(write("log", text), topic="t")
    assert (told(log), log.skipped) == (["ana 2 W", "bo 2 R"], {"answers with no mark": 2})


def test_a_sheet_may_have_a_column_for_each_question(write):
    log = read(FILES / "gradebook.csv", topic="t")
    assert (told(log), log.skipped) == (["1 Q1 R", "1 Q2 W", "2 Q1 R"], {"blank cells": 1})
    text = "Name,Year 7,Question 1 (5),2b,half-2,Score\nAna,y,2,yes,1/1,4\nAverage,,2,1,1,4"
    assert told(read(write("log", text), topic="t")) == ["Ana Q1 W", "Ana Q2b R", "Ana half-2 R"]
    log = read(write("log", "Name,Q1 （5）,Question 2: halves\nAna,4,1"), topic="t")
    assert told(log) == ["Ana Q1 R"] and "not read: 'Question 2: halves'" in log.warnings[0]
    # Release 0.2.0 imported such a file by its totals, so its questions would count twice.
    assert len(read(write("log", "learner,Q1,Q2,Score (%)\nana,1,0,50"), topic="t").rows) == 1


def test_moodle_in_german_with_a_retry_listed_first(write):
    text = """Nachname;Vorname;E-Mail-Adresse;Status;Begonnen am;Beendet;Dauer;Bewertung/3,00;F 1 /1,00;F 2 /2,00
        Eins;Ute;;Beendet;3. März 2026 9:00;3. März 2026 9:05;5 Minuten;3,00;1,00;2,00
        Eins;Ute;;Beendet;2. März 2026 9:00;2. März 2026 9:05;5 Minuten;0,50;'-0,25;Bewertung notwendig
        Zwei;Jan;;In Bearbeitung;2. März 2026 9:00;-;-;-;1,00;-
        Mittelwert aller;;;;;;;1,75;0,50;2,00"""
    log = read(write("file", text), topic="t")
    assert told(log) == ["Ute Eins Q1 W", "Ute Eins Q1 r", "Ute Eins Q2 R"]
    assert log.skipped == {"answers with no mark": 1, "unfinished attempts": 1, "total rows": 1}
    assert preview(log).earliest == "2026-03-02T09:05:00Z"


def test_canvas_with_a_second_attempt_pictures_and_questions_not_answered(write):
    text = """name,id,submitted,attempt,1: Consent?,0.0,2: Which picture?,1.0,3: Sum?,1.0,n correct,score
        A,7,2026-03-02 13:09:00 UTC,2,Yes,0.0,,1.0,,0.0,1,1.0
        B,8,2026-03-02 13:09:00 UTC,1,Yes,0.0,,0.0,,,0,0.0"""
    log = read(write("file", text), topic="t")
    assert (told(log), log.skipped) == (["7 2 r", "8 2 W"], {"answers with no mark": 2, "blank cells": 2})


def test_a_question_with_a_damaged_header_is_named_and_one_in_the_first_column_is_read(write):
    log = read(write("file", "id,1: Sum?,n/a,2: Half?,1E+00\n7,a,1,b,1E+00"), topic="t")
    assert told(log) == ["7 2 R"]
    assert "'1: Sum?'" in log.warnings[0]
    assert told(read(write("file", "Q. 1 /1.00,Email address\n1.00,a@example.org"), topic="t")) == [
        "a@example.org Q1 R"
    ]


def test_canvas_new_quizzes(write):
    text = """Name,ID,Submitted,Attempt,ItemID,ItemType,Half of 8?,EarnedPoints,Status,OverallScore
        A,7,2026-03-02 13:09:00 UTC,1,55,numeric,4,4.0,Graded,4.0
        B,8,2026-03-02 13:09:00 UTC,1,55,numeric,3,1.0,Graded,1.0"""
    assert told(read(write("file", text), topic="t")) == ["7 55 R", "8 55 W"]


def test_google_forms_in_spanish_that_asks_for_a_name(write):
    questions = "".join(f",{each},{each} [Puntuación],{each} [Comentarios]" for each in ("Nombre", "Elige", "Elige"))
    row = '2026/03/02 9:15:22 p. m. GMT-5,2.00 / 3,Ana,-- / 0,,a,"2,00 / 2",,b,0.00 / 1,'
    log = read(write("file", f"Marca temporal,Puntuación total{questions}\n{row}"), topic="t")
    assert (told(log), iso(log.rows[0].at)) == (["Ana Elige R", "Ana Elige (2) W"], "2026-03-03T02:15:22Z")
    with refused(match="no column for learner.*Google Forms"):
        read(write("file", "Timestamp,Total score,Why?,Why? [Score]\n2026/03/02,1 / 1,So,1 / 1"), topic="t")


def test_a_whole_kahoot_report(write):
    content = workbook(
        Overview=[["Halves"], ["Played on", "2 Mar 2026"]],
        Scores=[["Final Scores"], ["Rank", "Player", "Total Score (points)", "Correct Answers"], [1, "A", 900, 1]],
        Raw=[
            ["Question Number", "Question", "Correct Answers", "Player", "Answer", "Correct / Incorrect", "Correct"],
            ["1 Quiz", "Half of 8?", 4, "A", 4, "Correct", 1],
            ["1 Quiz", "Half of 8?", 4, "B", 2, "Incorrect", 0],
            ["1 Quiz", "Half of 8?", 4, "C", None, "Incorrect", 0],
            ["2 Poll", "Fun?", None, "A", "Yes", "Incorrect", 0],
        ],
    )
    log = read(write("file", content), COURSE)
    assert (told(log), log.skipped) == (["A half R", "B half W"], {"blank cells": 1, "answers with no mark": 1})
    assert (log.sheet, iso(log.rows[0].at)) == ("Raw", "2026-03-02T00:00:00Z")


def test_datashop_steps_with_several_skills(write):
    text = """Anon Student Id|Problem Name|Step Name|First Attempt|Hints|Corrects|KC (Single-KC)|KC (Area)
        s|p|"x = 1|correct|1|1|Single-KC|circle~~square
        s|p|b|hint|2|1|Single-KC|circle
        s|p|c|incorrect|0|1|Single-KC|"""
    log = read(write("file", text.replace("|", "\t")))
    assert told(log) == ['s p / "x = 1 R', 's p / "x = 1 R', "s p / b r"]
    assert [row.topic for row in log.rows] == ["circle", "square", "circle"]


def test_assistments_hints_scaffolding_and_repeats(write):
    text = """order_id,user_id,problem_id,original,correct,attempt_count,hint_count,first_action,skill_name
        1,u,a,1,0,3,2,0,area
        1,u,a,1,0,3,2,0,area
        2,u,b,0,1,1,0,0,area
        3,u,c,1,0,1,1,1,area
        4,u,d,1,1,1,1,0,area
        5,u,e,1,1,1,0,0,NA"""
    log = read(write("file", text))
    assert told(log) == ["u a W", "u b r", "u c w", "u d r"]
    assert log.skipped == {"rows listed twice": 1, "answers with no topic": 1}


def test_real_exports():
    moodle = preview(read(real_data("exports/moodle_grades.csv"), topic="t"))
    assert moodle.skipped_because["unfinished attempts"] == 39
    assert moodle.rows + moodle.skipped_because["blank cells"] == 9 * 421
    kahoot = read(real_data("exports/kahoot.xlsx"), topic="t")
    assert [(row.learner, row.correct) for row in kahoot.rows] == [("Player A", True), ("Player B", False)] * 2


@pytest.mark.parametrize("by_skill", [False, True])
@pytest.mark.parametrize("columns", ["item,timestamp", "item,order_id", "x,timestamp", "x,order_id", "item,x"])
def test_an_answer_under_two_skills_does_not_foretell_itself(write, columns, by_skill):
    dice, rows = random.Random(0), []
    for learner in range(100):
        for n in range(20):
            flip = dice.randrange(2)
            rows += [f"{skill},s{learner},{flip},q{n},{1_700_000_000 + n}" for skill in dice.sample("abcd", 2)]
    if by_skill and columns != "item,x":
        rows.sort(key=lambda row: row[0])
    log = read(write("log", f"skill,user_id,correct,{columns}\n" + "\n".join(rows)))
    for evaluation in (
        Evaluation(log),
        Evaluation(log, read(write("other", Path(log.file_name).read_text()[:9000].rpartition("\n")[0]))),
    ):
        for chances in evaluation.chances.values():
            assert score(chances[1000:], evaluation.outcomes[1000:]).auc == pytest.approx(0.5, abs=0.04)


def test_helped_answers_are_predicted_but_not_scored():
    evaluation = Evaluation(read(FILES / "log_retries.tsv"))
    assert (len(evaluation.chances[PREDICTOR]), evaluation.summary()["scored"]) == (6, 3)


@given(st.sampled_from(sorted(EXPECTED)), st.integers(0, 400), st.text('01-/,.%\t"[]: a\n\0', max_size=4))
def test_a_file_changed_anywhere_is_read_or_refused_clearly(write, name, place, noise):
    text = (FILES / name).read_text(encoding="utf-8")
    with suppress(StudyMateError):
        assert preview(read(write("file", text[:place] + noise + text[place + 2 :]), topic="t")).rows


def test_short_lines_under_many_questions_are_counted_against_a_limit(write):
    header = "Email address,Completed" + "".join(f",Q. {number} /1.00" for number in range(1000))
    line = "\nana,2026-01-31 10:00,1"
    assert read(write("few.csv", header + line), topic="t").skipped == {"blank cells": 999}
    with pytest.raises(StudyMateError, match="limit of 5,000,000 scores: 1,000 questions on 5,001 lines"):
        read(write("many.csv", header + line * 5001), topic="t")
