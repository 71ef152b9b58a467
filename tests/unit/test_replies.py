"""Reading a model's reply."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.llm.models import Shape
from backend.llm.replies import MAX_REPLY_CHARS, UnusableReply, read_choice, read_object

ALLOWED = ("teach_concept", "question_user")
WRAPPERS = ["{}", "```json\n{}\n```", "Sure [1]:\n{}\nDone.", '<think>{{"action": "other"}}</think>{}', "[{}]"]
HOSTILE = st.lists(st.sampled_from([*"{}[]\"':,\\ \n", "action", "teach_concept", "question_user", "```"])).map("".join)


class Numbers(Shape):
    numbers: list[int]


def action(reply):
    return read_choice(reply, "action", ALLOWED)["action"]


@given(st.text() | HOSTILE, st.sampled_from(ALLOWED), st.sampled_from(WRAPPERS))
def test_whatever_the_reasoning_says_the_action_is_read(reasoning, chosen, wrapper):
    assert action(wrapper.format(json.dumps({"reasoning": reasoning, "action": chosen}))) == chosen


@given(st.text() | HOSTILE)
def test_any_text_is_read_or_refused_and_no_action_is_invented(reply):
    with suppress(UnusableReply):
        assert action(reply) in reply.lower()


def test_a_reply_cut_anywhere_never_gives_another_action():
    whole = json.dumps({"reasoning": "They typed {'action': 'question_user'}, oddly", "action": "teach_concept"})
    for end in range(len(whole)):
        with suppress(UnusableReply):
            assert action(whole[:end]) == "teach_concept"


@pytest.mark.parametrize(
    "reply", ["[" * 50_000, '{"a":' * 15_000, "{'action': " * 5000, "x" * (MAX_REPLY_CHARS + 1)], ids=len
)
def test_huge_or_deep_replies_are_refused(reply):
    with pytest.raises(UnusableReply):
        action(reply)


@pytest.mark.parametrize(
    "reply", ['{"numbers": [1, 2', '{"numbers": ["1"]}', '{"numbers": [1]} {"numbers": [2]}', '{"other": []}', ""]
)
def test_a_list_is_never_mended_or_guessed(reply):
    with pytest.raises(UnusableReply):
        read_object(reply, Numbers)
    assert read_object('```json\n{"numbers": [1], "extra": 0}\n```', Numbers).numbers == [1]
