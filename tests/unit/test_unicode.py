"""Normalisation gives the standard's result, and never hands the standard library a long run of marks."""

# ruff: noqa: TID251

import random
import sys
import unicodedata

import pytest

from backend.unicode import normalize

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]


@pytest.mark.parametrize("form", FORMS)
def test_text_with_up_to_thirty_marks_in_a_row_is_normalised_as_the_standard_says(form):
    chance = random.Random(7)
    letters, marks = "aé =½ﬁｶक\u1100\u1161\u11a8", "\u0301\u0316\u0323\u0338\u093c\u0f73\u3099\uff9e"
    for _ in range(300):
        clusters = [chance.choice(letters) + "".join(chance.choices(marks, k=chance.randrange(31))) for _ in range(5)]
        text = "".join(clusters)
        assert normalize(form, text) == unicodedata.normalize(form, text)


def test_a_long_run_of_any_mark_is_sorted_in_short_pieces_and_loses_nothing(monkeypatch):
    standard, lengths = unicodedata.normalize, set()
    characters = map(chr, range(sys.maxunicode + 1))
    marks = [each for each in characters if unicodedata.combining(standard("NFKD", each)[0])]
    assert "\uff9e" in marks

    def measured(form, text):
        lengths.add(len(text))
        return standard(form, text)

    monkeypatch.setattr(unicodedata, "normalize", measured)
    for mark in marks:
        text = "a" + ("\u0301" + mark) * 45
        assert sorted(normalize("NFKD", text)) == sorted(standard("NFKD", text))
    assert lengths == {30, 31}
