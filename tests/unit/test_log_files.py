"""Reading answer logs as teachers save them."""

import csv
import gzip
import io
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import StudyMateError
from backend.analytics.log_file import ReadOptions, read_log
from backend.files.tables import MAX_FILE_BYTES, as_seen
from tests.support.helpers import refused

PLAIN = "learner,topic,correct,item\nZoë,sums,1,q1\nZoë,sums,0,\n"
TIMED = "learner,topic,correct,timestamp\n"


def rows(path, **options):
    return [row[:4] for row in read_log(path, ReadOptions(**options)).rows]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace("\n", "\r").encode("cp1252"),
        gzip.compress(PLAIN.encode("utf-8-sig")),
        'sep=,\nResults, "term 1\n,,,\n' + PLAIN.replace("q1\n", "q1\n\n,,,\n"),
        " Problem ID ;CORRECT;Skill_Name;user_id;note\nq1;TRUE;sums; Zoë ;x\n;false;sums;Zoë\n",
        "Student,Skill,Outcome,Question\nZoë,sums,Correct,q1\nZoë,sums,INCORRECT,\n",
        PLAIN.replace(",1,", ",yes,").replace(",0,", ",0.0,"),
    ],
    ids=range(9),
)
def test_one_log_saved_many_ways(write, content):
    assert rows(write("log", content)) == [("Zoë", "sums", "q1", True), ("Zoë", "sums", None, False)]


@pytest.mark.parametrize(
    "written",
    [
        *["1769868300", "1769868300000", "1769868300.0", "1,769,868,300", "2026-01-31T14:05:00Z", "2026/1/31 14:05"],
        *["2026-01-31 15:05:00.000+01:00", "31/01/2026 14:05", "1/31/26 2:05 PM", "31.01.2026 14:05:00"],
        *["31 Jan 2026 14:05", "January 31st, 2026 at 2:05 pm", "Sat, 31 Jan 2026 09:05:00 -0500"],
        *["31 de enero de 2026  14:05", "sábado, 31 janeiro 2026, 2:05 p. m.", "31. Januar 2026 14:05 Uhr"],
        *["31 janvier 2026 à 14h05", "31 января 2026 г., 14:05", "31 जनवरी 2026 2:05 PM", "31 tháng 1 2026 14:05"],
        *[
            "2026年01月31日 14:05",
            "2026/01/31 午後2:05:00",
            "2026/01/31 9:05:00 AM EST",
            "2026/01/31 7:35:00 PM GMT+5:30",
        ],
    ],
)
def test_times(write, written):
    [row] = read_log(write("log", f'{TIMED}a,t,1,"{written}"')).rows
    assert row.at == datetime(2026, 1, 31, 14, 5, tzinfo=UTC).timestamp()


def test_rows_are_put_in_time_order_with_date_and_time_apart(write):
    log = read_log(
        write(
            "log",
            "learner,topic,correct,Date,Time\na,t,1,2026-01-02,9:00\nb,t,1,2026-01-01,9:00\na,t,0,2026-01-02,8:00",
        )
    )
    assert log.by_learner() == {"a": [2, 0], "b": [1]}


def test_an_ambiguous_date_is_settled_by_its_column_or_an_option_and_never_guessed(write):
    def month(more="", **options):
        return datetime.fromtimestamp(
            read_log(write("log", f"{TIMED}a,t,1,01/02/2026\n{more}"), ReadOptions(**options)).rows[0].at, UTC
        ).month

    with refused(match=r"line 2, column 4 \(timestamp\): '01/02/2026' could be day first or month first"):
        month()
    assert (month("a,t,1,13/02/2026"), month("a,t,1,02/13/2026"), month(date_order="dmy")) == (2, 1, 2)
    with refused(match="line 4, column 4"):
        month("a,t,1,13/02/2026\na,t,1,02/13/2026")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + PLAIN + "a,t,maybe,q", r"line 6, column 3 \(correct\): 'maybe'"),
        (PLAIN + "a,t,3,q", "line 4, column 3.*no maximum"),
        ("learner,topic,score,out of\na,t,1,five", r"line 2, column 4 \(out of\)"),
        (PLAIN + "a," + "t" * 257 + ",1,q", "line 4, column 2.*256"),
        (PLAIN + "Smith, Jo,t,1,q", "line 4: .*5 cells"),
        (PLAIN + 'a,"t,1,q\nb,t,1,q', "line 4: .*quotes"),
        (TIMED + "a,t,1,5\na,t,1,", "line 3, column 4.*empty"),
        (TIMED + "a,t,1,2026-02-30", "line 2, column 4"),
        (TIMED + "a,t,1,14:05", "line 2, column 4"),
        (TIMED + "a,t,1,1.77E+09", "line 2, column 4"),
        (TIMED + "a,t,1,46035.375\na,t,1,46036", "line 2, column 4.*spreadsheet's day number"),
        (TIMED + "a,t,1,20260131", "line 2, column 4.*without separators"),
        (TIMED + "a,t,1,05012026\na,t,1,15012026", "line 2, column 4.*without separators"),
        (TIMED + "a,t,1,26/01/13\na,t,1,26/02/01", "line 2, column 4.*year first or last"),
        (TIMED + "a,t,1,2026-01-05\na,t,1,46027.5", "line 3, column 4.*decades before"),
        ("learner,topic,correct,Time\na,t,0,45\na,t,1,12", "line 2, column 4.*how long an answer took"),
        ("learner,topic,mark\na,t,1", "no column for correct"),
        ("learner,topic,correct,Correct\na,t,1,0", "two columns"),
        (TIMED, "no answers"),
        ("", "is empty"),
        (b"PK\x03\x04 a workbook", "Save it as CSV"),
        (gzip.compress(PLAIN.encode())[:-9], "cannot be read"),
    ],
    ids=range(22),
)
def test_a_bad_cell_is_refused_with_its_place(write, content, message):
    with refused(match=message):
        read_log(write("log", content))


def test_a_numeric_learner_id_saved_as_a_float_is_the_same_learner(write):
    assert rows(write("log", "learner,topic,correct\n1131.0,1.0,1")) == [("1131", "1.0", None, True)]


def test_item_ids_are_unfloated_only_where_all_of_them_are_floats(write):
    def items(*cells):
        return [row[2] for row in rows(write("log", PLAIN[:27] + "".join(f"a,t,1,{cell}\n" for cell in cells)))]

    assert (items("12.0", ""), items("2.0", "2.1")) == (["12", None], ["2.0", "2.1"])


def test_files_joined_end_to_end_bring_no_header_as_an_answer(write):
    assert rows(write("log", f"\ufeff{PLAIN}" * 2)) == rows(write("one", PLAIN)) * 2


def test_short_years_are_read_where_they_come_last(write):
    log = read_log(write("log", TIMED + "a,t,1,13/01/26\na,t,1,02/02/26"))
    assert [datetime.fromtimestamp(row.at, UTC).date().isoformat() for row in log.rows] == ["2026-01-13", "2026-02-02"]


def test_a_date_far_ahead_is_not_stored(write):
    with refused(match="line 3, column 4.*in the future"):
        read_log(write("log", TIMED + "a,t,1,2026-01-01\na,t,1,2620-01-01"), to_store=True)


def test_a_log_that_unpacks_past_the_limit_is_refused(write):
    with refused(match="200 MiB"):
        read_log(write("log.gz", gzip.compress(b"0" * (1 << 20)) * (MAX_FILE_BYTES // (1 << 20) + 1)))


names = st.text(st.characters(exclude_categories=["C"], include_characters="\t\n\r"), min_size=1, max_size=12).filter(
    lambda name: name == as_seen(name).strip() and name != "-" and not name.endswith(".0")
)


@given(
    st.lists(st.tuples(names, names, names, st.booleans()), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_a_spreadsheet_writes_comes_back(write, answers, delimiter, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("learner", "topic", "item", "correct"), *answers])
    assert rows(write("log", text.getvalue().encode(encoding))) == answers


@given(st.binary(max_size=40) | st.text('0123456789/-:., TZap+"\n', max_size=30).map(str.encode))
def test_any_last_cell_is_read_or_refused_clearly(write, cell):
    with suppress(StudyMateError):
        assert read_log(write("log", f"{TIMED}a,t,1,".encode() + cell)).rows[0].learner == "a"
