"""Bytes into text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.files.reading import MIB, InputFile, load_text
from backend.school.roster_file import read_roster
from tests.support.helpers import refused
from tests.support.workbooks import workbook

WESTERN = ["Niño", "Zoë", "François", "Øystein", "Müller", "½", "£5", "“quoted”", "¿qué?", "ana", "7"]
OTHERS = ["太郎", "नमस्ते", "🙂", "≤", "√2", "Nguyễn"]


def log_of(cells):
    return "learner,topic,correct\n" + "".join(f"{cell},adding,1\n" for cell in cells)


@pytest.mark.parametrize("text", ["\n", "OPENAI_MODEL=Niño", "OPENAI_MODEL=Niño\n", "id: Niño\r\n"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_short_texts(write, text, encoding):
    assert load_text(write("file", text.encode(encoding)), MIB) == text


@given(st.lists(st.sampled_from(WESTERN), max_size=20).map(log_of))
def test_windows_1252(write, text):
    assert load_text(write("file", text.encode("cp1252")), MIB) == text


@given(
    st.lists(st.sampled_from(WESTERN + OTHERS), max_size=20).map(log_of),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode(write, text, encoding):
    assert load_text(write("file", text.encode(encoding)), MIB) == text


@pytest.mark.parametrize("name", ["José", "Zoë", "Renée", "Niño", "Åsa", "Müller"])
@pytest.mark.parametrize("line", ["s1,{}", "s1,{}\n", "s1,{}\r\n", "s12;{}\n"])
def test_a_tiny_roster_in_windows_1252(line, name):
    assert [each.name for each in read_roster(InputFile("roster", line.format(name).encode("cp1252")))] == [name]


def test_an_empty_file_is_read_without_a_warning(write, caplog):
    assert load_text(write("file", b""), MIB) == ""
    assert not caplog.records


@pytest.mark.parametrize(
    "content", [workbook(A=[["id"]]), b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "id".encode("utf-16-le")], ids=range(3)
)
def test_what_is_not_text_is_refused(write, content):
    with refused(match="not plain text"):
        load_text(write("file", content), MIB)
