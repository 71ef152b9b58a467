"""Files into rows of text."""

import csv
import gzip
import io
import tracemalloc
import zipfile
from contextlib import suppress
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend import StudyMateError
from backend.files import _workbooks
from backend.files.reading import MIB, load_file
from backend.files.tables import read_tables
from tests.support.helpers import python, refused
from tests.support.workbooks import workbook, zipped

TEXT = 'Title, "open\n\nname,"two\nlines",,\nZoë,1\n,,\nAna\n'
SMALL = workbook(Sheet=[["name"], ["Ana"]])


def tables(path):
    return read_tables(load_file(path, 200 * MIB), lambda cells: "name" in cells)


def with_parts(parts):
    archive = zipfile.ZipFile(io.BytesIO(SMALL))
    return zipped({name: archive.read(name) for name in archive.namelist()} | parts)


def with_rows(rows, **parts):
    return with_parts({"xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>", **parts})


@pytest.mark.parametrize(
    "content", [TEXT, gzip.compress(TEXT.encode()), zipped({"README.txt": "Hello", "a/quiz.csv": TEXT})], ids=range(3)
)
def test_text_gives_full_rows_with_their_lines_as_often_as_asked(write, content):
    [table] = tables(write("file", content))
    assert (table.header, table.header_line) == (["name", "two\nlines"], 3)
    assert list(table.rows()) == list(table.rows()) == [(5, ["Zoë", "1"]), (7, ["Ana", ""])]


def test_each_sheet_with_the_header_is_a_table_of_text(write):
    values = [None, 7.0, 0.25, True, date(2026, 1, 31), datetime.fromisoformat("2026-01-31 14:05")]
    content = workbook(Empty=[], Notes=[["hello"]], Marks=[[], [], [None, "name", *"abcd"], values], More=[["name"]])
    marks, more = tables(write("file", content))
    assert list(marks.rows()) == [(4, ["", "7", "0.25", "True", "2026-01-31", "2026-01-31 14:05:00"])]
    assert marks.place(4).endswith("file, sheet 'Marks', row 4")
    assert more.sheet == "More"


def test_stray_quotes_in_tab_separated_text(write):
    [table] = tables(write("file", 'name\tsaid\nAna\t"so\nBo\t"a" or b\n"Cy"\tc\n'))
    assert [cells for _, cells in table.rows(stray_quotes=True)] == [["Ana", '"so'], ["Bo", '"a" or b'], ["Cy", "c"]]
    with refused(match="line 2: .*quotes"):
        list(table.rows())


LONG_TEXT = {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * MIB}</t></si></sst>"}
PAST_A_LIMIT = {
    "16,384 columns": lambda: "name" + "," * 90_000 + "\n" + "a\n" * 60_000,
    "50,000,000 cells": lambda: "name" + ",x" * 10_000 + "\n" + "a\n" * 60_000,
    "1,000,000 characters": lambda: "name\n" + "," * 2_000_000,
    "field larger than field limit": lambda: "name\n" + "a" * 200_000,
    "5,000,000 cells": lambda: with_rows('<row><c r="A1"><v>1</v></c><c r="Z300000"><v>1</v></c></row>'),
    "1 GiB of memory": lambda: with_rows('<row><c r="A1"><v>1</v></c><c r="CZ900000"><v>1</v></c></row>'),
    "5,000,000 cells.": lambda: with_rows(
        "<row>" + "<c><v>1</v></c>" * 99 + '</row><row r="90000"><c><v>1</v></c></row>'
    ),
    "100 MiB": lambda: with_parts({"xl/padding.xml": bytes(101 * MIB)}),
    "100 MiB.": lambda: with_rows('<row><c t="s"><v>0</v></c></row>' * 200, **LONG_TEXT),
    "archive of one table": lambda: zipped({"a.csv": "name", "b.csv": "name"}),
    "damaged": lambda: SMALL[:-30],
    "as a workbook": lambda: with_parts({"xl/workbook.xml": "<workbook><sheets><sheet"}),
}


@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_a_file_past_a_limit_or_damaged_is_refused(write, message):
    with refused(match=message):
        [list(table.rows()) for table in tables(write("file", PAST_A_LIMIT[message]()))]


CALLER_WITH_NO_MAIN_GUARD = """
import sys
from pathlib import Path
from backend.files.tables import read_tables

from backend.files.reading import load_file
print(read_tables(load_file(sys.argv[1], 1 << 20), any)[0].header)
"""


@pytest.mark.parametrize(("cells", "limit"), [(300, "100 MiB"), (3000, "1 GiB of memory")])
def test_cells_that_share_a_long_text_are_refused_and_never_reach_the_caller(write, cells, limit):
    path = write("file", with_rows('<row><c t="s"><f>A1</f><v>0</v></c></row>' * cells, **LONG_TEXT))
    tracemalloc.start()
    try:
        with refused(match=f"file .* limit of {limit}"):
            tables(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 * MIB


def test_a_workbook_that_takes_too_long_is_refused(write, monkeypatch):
    monkeypatch.setattr(_workbooks, "MAX_SECONDS", 0.001)
    with refused(match="limit of 0.001 seconds"):
        tables(write("file", SMALL))


def test_a_script_with_no_main_guard_runs_once_and_lends_the_reader_no_module(write):
    write("zipfile.py", "raise SystemExit(9)")
    script = write("script.py", CALLER_WITH_NO_MAIN_GUARD)
    assert python("-P", script, write("file", SMALL), cwd=script.parent).stdout == "['name']\n"


def test_formatting_far_from_the_table_is_not_counted(write):
    rows = '<row><c r="A1" t="inlineStr"><is><t>name</t></is></c></row><row><c r="CZ900000" s="0"/></row>'
    assert tables(write("file", with_rows(rows)))[0].header == ["name"]


cell = st.text(st.characters(exclude_categories=["C"], include_characters="\t\n"), min_size=1, max_size=8)


@given(
    st.lists(st.lists(cell.filter(lambda text: text == text.strip()), min_size=2, max_size=2)), st.sampled_from(",;\t|")
)
def test_whatever_is_written_comes_back(write, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["name", "other text"], *rows])
    [table] = tables(write("file", text.getvalue()))
    assert [cells for _, cells in table.rows()] == rows


@settings(max_examples=60)
@given(st.integers(0, len(SMALL) - 1), st.binary(min_size=1, max_size=4))
def test_a_workbook_damaged_anywhere_is_read_or_refused_clearly(write, place, noise):
    with suppress(StudyMateError):
        for table in tables(write("file", SMALL[:place] + noise + SMALL[place + len(noise) :])):
            assert list(table.rows()) == [(2, ["Ana"])]
