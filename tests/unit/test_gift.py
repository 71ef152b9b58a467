"""GIFT files become courses, and whatever does not is listed."""

import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import check_answer
from backend.banks.importing import read_bank
from tests.support.banks import assert_accepts_its_own_answers, only_problem, problems, reasons

TRUTHS = ["True", "False"]


@pytest.fixture
def gift(write):
    return lambda text, **options: read_bank(write("bank.gift", text), **options)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Q{~a#no =b ~c}", {"choices": ["a", "b", "c"], "answer": "b", "mistakes": {"a": "no"}}),
        ("Q{~a ~=b}", {"choices": ["a", "b"], "answer": "b"}),
        ("Q{~%50%a ~%50%b ~%-100%c}", {"choices": ["a", "b", "c"], "answer": ["a", "b"], "select": "all"}),
        ("Q{=50% ~%0%25%}", {"choices": ["50%", "25%"], "answer": "50%"}),
        ("Q{~a -> b =c -> d}", {"choices": ["a -> b", "c -> d"], "answer": "c -> d"}),
        (r"Q{~\= =\#\{\}\~\:}", {"choices": ["=", "#{}~:"], "answer": "#{}~:"}),
        ("Q{=<p> ~<br> ~x<sup>2</sup>}", {"choices": ["<p>", "<br>", "x²"], "answer": "<p>"}),
        ("::t::\n\nQ\n{\n// why\n=a\n\n~b\n}", {"choices": ["a", "b"], "answer": "a"}),
        ("Q{ T }", {"choices": TRUTHS, "answer": "True"}),
        ("Q{FALSE#It is not.}", {"choices": TRUTHS, "answer": "False", "mistakes": {"True": "It is not."}}),
        ("Q{True story}", {"answer": "True story"}),
        ("Q{f}", {"answer": "f"}),
        ("Q{=four =4 =%0%five#one over}", {"answer": ["four", "4"], "mistakes": {"five": "one over"}}),
        ("Q{=2*x}", {"answer": "2*x"}),
        ("Q{#1822:5}", {"answer": "1822", "tolerance": "5"}),
        ("Q{#-5..-1}", {"answer": "-3", "tolerance": "2"}),
        ("Q{#6.02e23:1e21}", {"answer": "6.02e23", "tolerance": "1e21"}),
        ("Q{# =2:0 =2:1 ~9#squares it}", {"answer": "2", "tolerance": "1", "mistakes": {"9": "squares it"}}),
    ],
)
def test_answers(gift, source, expected):
    bank = gift(source)
    assert only_problem(bank) == {"prompt": "Q", **expected}
    assert bank.changed == ()


@pytest.mark.parametrize(
    ("source", "prompt"),
    [
        ("Cats {=purr} softly.", "Cats _____ softly."),
        ("[html]<p>Who?{=me}</p>", "Who?"),
        (r"::a\:b::Time\: one\ntwo{=x}", "Time: one\ntwo"),
        (r"Is \(a \neq \frac\{1\}\{2\}\)?{T}", r"Is \(a \neq \frac{1}{2}\)?"),
        (r"Is \\(a \\neq \\nu\\)?{T}", r"Is \(a \neq \nu\)?"),
        (r"Is \(\frac{1}{2}\) big?{T}", r"Is \(\frac{1}{2}\) big?"),
        (r"[markdown]Is **this** \(a_1 * b_1 * c\)?{T}", r"Is this \(a_1 * b_1 * c\)?"),
        ("Is List<String> &amp; a<b?{T}", "Is List<String> & a<b?"),
        ("[plain]Is <b>this</b> bold?{T}", "Is <b>this</b> bold?"),
    ],
)
def test_prompts(gift, source, prompt):
    assert only_problem(gift(source))["prompt"] == prompt


@pytest.mark.parametrize(
    ("source", "answer", "change"),
    [
        ("Q{\n~x = 5 # as 2+3=5\n=x = 4\n}", "x = 4", "read as text"),
        ("Q{=x=4}", ["x", "4"], "starts another right answer"),
        ("Q{=Frog =%50%Toad}", "Frog", "partial credit"),
        ("Q{=*Paris*}", "Paris", "the * before or after"),
        ("Q{=Paris =Par*ance}", "Paris", "* inside"),
        ("Q{#=3 ~#No}", "3", "no one wrong answer"),
        ("Q{=a#Good}", "a", "feedback on a right answer"),
        ("Q{=a ####Because 1=1}", "a", "general feedback"),
        ("Q{=a =b ~c}", ["a", "b"], "any one of"),
        ("Q{=a ~b ~b}", "a", "repeated choice"),
    ],
)
def test_changes_are_listed(gift, source, answer, change):
    bank = gift(source)
    assert only_problem(bank)["answer"] == answer
    assert change in reasons(bank.changed)


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("Q{}", "essay"),
        ("Q{####Think}", "essay"),
        ("Q", "description"),
        ("Q{=a -> b =c -> d}", "matching"),
        ("Q{~a ~b}", "no answer is marked"),
        ("Q{=a ~b", "do not pair up"),
        ("Q{=a} and {=b}", "several sets"),
        ("Q{#many}", "not a number"),
        ("Q{#1,500}", "thousands"),
        ("Q{#=1:0.1 =5:2}", "different tolerances"),
        ("Q{=<b>a</b> ~<i>a</i>}", "are the same"),
        ("Q{=runn*ing fast}", "only a pattern"),
        ("Q{=\u200b}", "its own answer"),
        ("Q{=a" + "".join(f" ~{n}" for n in range(26)) + "}", "26 choices"),
        ("Q{=a" + " ~b" * 100 + "}", "limit of 100"),
    ],
)
def test_a_question_that_is_left_out_is_named_and_costs_no_other(gift, source, why):
    bank = gift(f"First{{T}}\n\n::Odd one::{source}\n\nLast{{F}}")
    assert [problem.prompt for problem in problems(bank)] == ["First", "Last"]
    [remark] = bank.left_out
    assert (remark.name, remark.line) == ("Odd one", 3)
    assert why in remark.why


def test_categories_become_topics_and_ids_outlast_reordering(gift):
    parts = [
        "$CATEGORY: $course$/top/Maths/Basics\n// [id:m1]\nA{T}\n::Same::B{T}",
        "$CATEGORY: Art/Basics\n\n::Same::C{T}",
        "$CATEGORY: In//out\n\nक्या है?{T}",
    ]
    bank = gift("\n\n".join(parts))
    assert [topic.title for topic in bank.course.topics] == ["Maths / Basics", "Art / Basics", "In/out"]
    ids = {problem.prompt: problem.id for problem in problems(bank)}
    assert (ids["A"], ids["क्या है?"]) == ("m1", "क्या-है")
    assert ids == {problem.prompt: problem.id for problem in problems(gift("\r\n\r\n".join(reversed(parts))))}


def test_keys_follow_the_language(gift):
    number, truth = problems(gift("Pi{#3.142:0.001}\n\nSí{T}", language="es"))
    assert check_answer(number, "3,1415", language="es").correct
    assert not check_answer(number, "3142", language="es").correct
    assert truth.answers == ("Verdadero",)


def test_a_right_choice_that_always_comes_first_is_warned_of(gift):
    assert "A in 5 of 5" in gift("Q{=a ~b ~c}\n\n" * 5).warnings[0]
    assert gift("Q{~a =b ~c}\n\n" * 5).warnings == ()


texts = st.text("ab1é :=~#{}\\-><", min_size=1, max_size=12).map(lambda text: f"w{text}w")


def test_escaped_text_comes_back_as_it_was(gift):
    def escaped(text):
        return re.sub(r"[\\:=~#{}]", r"\\\g<0>", text)

    @given(texts, texts, st.lists(texts, min_size=2, max_size=4, unique=True), st.sampled_from([" ", "\n", "\r\n\t"]))
    def holds(title, prompt, choices, gap):
        right, *wrong = map(escaped, choices)
        answers = gap.join(["", *(f"~{choice}" for choice in wrong), f"={right}"])
        problem = only_problem(gift(f"::{escaped(title)}::[plain]{escaped(prompt)}{{{answers}}}"))
        assert problem == {"prompt": prompt, "choices": [*choices[1:], choices[0]], "answer": choices[0]}

    holds()


def test_a_range_accepts_its_ends_and_nothing_beyond(gift):
    @given(st.decimals(-1000, 1000, places=2), st.decimals(Decimal("0.01"), 50, places=2))
    def holds(low, width):
        [problem] = problems(gift(f"Q{{#{low}..{low + width}}}"))
        marks = [check_answer(problem, str(each)).correct for each in (low - 1, low, low + width, low + width + 1)]
        assert marks == [False, True, True, False]

    holds()


def test_any_question_is_carried_or_listed(gift):
    pieces = [*"{}=~#:\\*T1a <>", "::", "%50%", "..", "->", "####", "[html]", "[markdown]", "</b>", "$$", "\x01", "\n~"]

    @given(st.lists(st.sampled_from(pieces), max_size=12).map("".join), st.booleans())
    def holds(noise, in_braces):
        bank = gift(f"Q{{{noise}}}" if in_braces else f"Q{noise}")
        assert bank.carried + len(bank.left_out) == 1
        assert_accepts_its_own_answers(bank)

    holds()
