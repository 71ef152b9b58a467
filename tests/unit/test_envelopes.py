"""Any text comes back as it went in, with a key or without, and stored envelopes keep opening."""

import os
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.storage._message_text import CONTENT, NOTE, WORDING, stored_bytes
from backend.storage.encryption import new_key
from tests.support.helpers import refused

KEY = "A" * 43 + "="
LETTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\x00")
PIECES = st.sampled_from(["\x01", "sm1:", "sm2:", "0123abcd", ":", ",", "QUJD"]) | st.text(LETTERS, max_size=5)
TEXTS = st.lists(PIECES).map("".join)


def keys(setting):
    return patch.dict(os.environ, STUDYMATE_ENCRYPTION_KEY=setting)


@given(TEXTS)
def test_text_comes_back_from_either_stored_form(text):
    with keys(""):
        plain = CONTENT.encode(text, "chat")
        assert CONTENT.decode(plain, "chat") == text
    with keys(KEY):
        sealed = CONTENT.encode(text, "chat")
        assert len(sealed) == stored_bytes(len(text.encode()))
        assert CONTENT.decode_all([sealed, plain], "chat") == [text, text]
        assert CONTENT.decode_all([sealed, CONTENT.renewed(plain, "chat")], "chat") == [text, text]


def test_an_envelope_opens_only_for_its_owner_and_kind():
    with keys(KEY):
        sealed = CONTENT.encode("zebra", "ana")
        for codec, owner in ((CONTENT, "ben"), (NOTE, "ana")):
            with refused("DATABASE_ERROR", "moved"):
                codec.decode(sealed, owner)


def test_equal_texts_look_alike_only_where_sql_must_compare_them():
    with keys(KEY):
        assert CONTENT.encode("zebra", "ana") != CONTENT.encode("zebra", "ana")
        assert WORDING.encode("zebra", "ana") == WORDING.encode("zebra", "ana")
        assert WORDING.encode("zebra", "ana")[14:30] != WORDING.encode("zebra", "ben")[14:30]


def test_version_1_keeps_opening_and_a_later_one_asks_for_an_upgrade():
    stored = "\x01sm1:c6c2b163:0/0C6NLBDJuIBgd5/Bzq5envkEXMO9Tizwe2h+xT0Qss5iVC3w=="
    with keys(f"{new_key()},{KEY}"):
        assert CONTENT.decode(stored, "chat") == "Zoë 🙂"
        with refused("DATABASE_ERROR", "Upgrade"):
            CONTENT.decode(stored.replace("sm1", "sm2"), "chat")


@pytest.mark.parametrize("setting", ["a passphrase", KEY[2:], f"{KEY},", f"{KEY} {KEY}", ",".join([KEY] * 9)])
def test_a_malformed_setting_is_refused_and_not_repeated(setting):
    with keys(setting), refused(match="db keygen") as caught:
        CONTENT.encode("zebra", "chat")
    assert setting not in str(caught.value)
