"""Reading a model's reply."""

import json
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.llm.models import Shape
from backend.llm.replies import MAX_REPLY_CHARS, Prose, UnusableReply, read_choice, read_object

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


class Text(Shape):
    text: str


class Hints(Shape):
    hints: list[str]


LATEX = [
    r"What is $\frac{1}{2} \times 6$?",
    r"$\beta \neq \theta$, so \(\sqrt{x} \ne \nu\) and $a \ne b$",
    r"\left( \binom{n}{2} \right) \to \text{done} \underbrace{a}_{b} \rho \tan x",
    r"$\nu$ is 50\% of \{1, 2\} \, \div \pi",
]


@pytest.mark.parametrize("latex", LATEX)
def test_latex_arrives_as_written_whether_or_not_it_was_escaped(latex):
    for written in (f'"{latex}"', json.dumps(latex), f"“{latex}”"):
        assert read_object(f'{{"text": {written}}}', Text).text == latex
        assert read_object(f'```json\n{{"hints": [{written}]}}\n```', Hints).hints == [latex]
        chosen = read_choice(f'{{"action": "teach_concept", "reasoning": {written},}}', "action", ALLOWED)
        assert chosen["reasoning"] == latex


@pytest.mark.parametrize(
    "text",
    [
        "Steps:\nequal parts\nnot this\ne.g. that\nu = 3\ni) first",
        "def f():\n\treturn 1\n\ttotal = 2\r\nend",
        "It costs $5\nu pay $6",
        "$$\nu = 3\n$$",
        'See https://example.org/#top, /* this */ and “that”, {"a": 1} C:\\new\\table',
    ],
)
def test_real_line_breaks_tabs_and_quotes_are_kept(text):
    for wrapper in WRAPPERS:
        assert read_object(wrapper.format(json.dumps({"text": text}, ensure_ascii=False)), Text).text == text


@given(st.text(st.sampled_from([*"{}[]\"':,\\/*# “”‘’ab1"])), st.sampled_from(WRAPPERS))
def test_tidying_never_changes_a_well_formed_string(text, wrapper):
    assert read_object(wrapper.format(json.dumps({"text": text}, ensure_ascii=False)), Text).text == text


@pytest.mark.parametrize(
    "reply",
    [
        '{"Text": "Say “hi”, then"}',
        '{"text": “Say “hi”, then”}',
        "{‘TEXT’: ‘Say “hi”, then’}",
        '{ // was "text": "other"\n "text": "Say “hi”, then" /* or {"text": "more"} */ } // {"text": "no"}',
        '{\n # it\'s not "text": "other"\n "text": “Say “hi”, then” }',
    ],
)
def test_slips_of_notation_are_read_in_any_shape(reply):
    assert read_object(reply, Text).text == "Say “hi”, then"


@pytest.mark.parametrize("text", [r"[1] , x : \sqrt{x} }", r"$ , { \sqrt{x}", "x “that” $ 1"])
def test_a_slip_in_one_place_changes_no_text_in_another(text):
    inside = json.dumps(text, ensure_ascii=False)[1:-1]
    for written in (f'"{inside}"', f"“{inside}”"):
        assert read_object(f'{{"text": {written}, // a comment\n "other": "\\sqrt"}}', Text).text == text


def test_keys_that_differ_only_in_case_must_agree():
    with pytest.raises(UnusableReply):
        action('{"Action": "teach_concept", "action": "question_user"}')
    assert action("{'Action': 'teach_concept',}") == "teach_concept"


@pytest.mark.parametrize("unit", ["“", "‘", "” ", "/*", " '", "\\", '"\\(', '"$a', "”,  a"])
@pytest.mark.timeout(20)
def test_what_is_never_closed_is_refused_quickly(unit):
    with pytest.raises(UnusableReply):
        action("{" + unit * (90_000 // len(unit)))


@given(st.sampled_from(["", " \n", "<think>4</think>\n", "<thinking>a < b</thinking>"]), st.data())
def test_thinking_is_left_out_of_prose_wherever_the_pieces_break(opening, data):
    reply = opening + "<b> is less than <think>."
    cuts = sorted(data.draw(st.sets(st.integers(0, len(reply)))) | {0, len(reply)})
    prose = Prose()
    assert "".join(prose.add(reply[start:end]) for start, end in pairwise(cuts)) == "<b> is less than <think>."
