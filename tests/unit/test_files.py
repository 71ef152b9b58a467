"""Bytes into text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.files import MIB, open_text
from tests.support.helpers import refused

WESTERN = ["Niño", "Zoë", "François", "Øystein", "Müller", "½", "£5", "“quoted”", "¿qué?", "ana", "7"]
OTHERS = ["太郎", "नमस्ते", "🙂", "≤", "√2", "Nguyễn"]


def log_of(cells):
    return "learner,topic,correct\n" + "".join(f"{cell},adding,1\n" for cell in cells)


@pytest.mark.parametrize("text", ["", "OPENAI_MODEL=Niño", "OPENAI_MODEL=Niño\n", "id: Niño\r\n"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_short_texts(write, text, encoding):
    assert open_text(write("file", text.encode(encoding)), MIB).read() == text


@given(st.lists(st.sampled_from(WESTERN), max_size=20).map(log_of))
def test_windows_1252(write, text):
    assert open_text(write("file", text.encode("cp1252")), MIB).read() == text


@given(
    st.lists(st.sampled_from(WESTERN + OTHERS), max_size=20).map(log_of),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
)
def test_unicode(write, text, encoding):
    assert open_text(write("file", text.encode(encoding)), MIB).read() == text


@pytest.mark.parametrize("lines_before", [0, 1_500_000])
def test_bytes_that_are_none_of_those_are_refused_wherever_they_stand(write, lines_before):
    with refused(match="not UTF-8, UTF-16 or Windows-1252"):
        open_text(write("file", b"ana,t,1\n" * lines_before + b"an\x81,t,1\n\n"), 20 * MIB)
