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
        ("Q{=Rom* =Rome}", {"answer": ["Rome", "Rom*"], "match": "wildcard"}),
        ("Q{=SELECT * FROM t}", {"answer": "SELECT * FROM t"}),
        ("Q{=0101}", {"answer": "0101", "match": "exact"}),
        ("Q{=%100%C#\n}", {"answer": "C"}),
        ("Q{=a ####Because 1=1}", {"answer": "a", "solution": "Because 1=1"}),
        ("Q{####Think}", {"reference": "Think", "solution": "Think"}),
        ("::Q::{=a}", {"answer": "a"}),
        ("Q{=<b>a</b> ~<i>a</i>}", {"choices": ["<b>a</b>", "<i>a</i>"], "answer": "<b>a</b>"}),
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
        (r"[markdown]Is **this** \(a_1 * b_1 * c\)?{T}", r"Is **this** \(a_1 * b_1 * c\)?"),
        ("Is List<String> &amp; a<b?{T}", "Is List<String> & a<b?"),
        ("What does this HTML show? <b>Hi</b>{T}", "What does this HTML show? <b>Hi</b>"),
        ("What does </b> do?{T}", "What does </b> do?"),
        ("Is text between <b> and </b> bold?{T}", "Is text between <b> and </b> bold?"),
        (r"If $a \neq \frac{1}{2}$?{T}", r"If $a \neq \frac{1}{2}$?"),
        ("Ice is {1:MC:~=cold~hot}.", "Ice is _____."),
        ("Valid?\nif (a) {\n  b = 1;\n}\n{T}", "Valid?\nif (a) {\n  b = 1;\n}"),
        ("[markdown]Valid?\n```\nif a:\n\n    b\n```\n{T}", "Valid?\n```\nif a:\n\n    b\n```"),
        ("[plain]Is <b>this</b> bold?{T}", "Is <b>this</b> bold?"),
    ],
)
def test_prompts(gift, source, prompt):
    assert only_problem(gift(source))["prompt"] == prompt


@pytest.mark.parametrize(
    ("source", "answer", "change"),
    [
        ("Q{\n~x = 5 # as 2+3=5\n=x = 4\n}", "x = 4", "read as text"),
        ("Q{\n=a == b\n~a ~= b\n}", "a == b", "read as text"),
        ("Q{=*cell*}", "*cell*", "put a whole answer first"),
        ("Q{=x=4}", ["x", "4"], "starts another right answer"),
        ("Q{=Frog =%50%Toad}", "Frog", "partial credit"),
        ("Q{=C# ~Java}", "C#", "part of an answer"),
        ("Q{=#include ~#import}", "#include", "part of an answer"),
        ("Q{=f() { go(); } ~f()}", "f() { go(); }", "braces in its code"),
        ("Q{#=1:0 =5:2}", ["1", "5"], "the narrowest"),
        ("Q{#=3 ~#No}", "3", "no one wrong answer"),
        ("Q{=a#Good}", "a", "feedback on a right answer"),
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
        ("Q\n=a\n~b", "not between braces"),
        ("Q{~a ~b}", "no answer is marked"),
        ("Q{=a ~b", "do not pair up"),
        ("Q{#many}", "not a number"),
        ("Q{#1,500}", "thousands"),
        ("Q{=a ~a ~b}", "are the same"),
        ("Q{=*}", "only *"),
        ("Q{=%0%par* =Paris}", "after a wrong answer"),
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


def test_questions_are_told_apart_without_a_blank_line(gift):
    bank = gift("//1\nOne? {\n=1\n~2\n}\n//2\nTwo? {\n=2\n~3\n}\nThree? {\n=3\n~4\n}\nFour? {T}\nFive? {F}")
    assert [problem.prompt for problem in problems(bank)] == ["One?", "Two?", "Three?", "Four?", "Five?"]


def test_matching_with_a_pair_that_lacks_its_arrow_is_still_matching(gift):
    bank = gift("Q{=p->q -> member =*p -> value =address}")
    assert [(each.prompt, each.answers) for each in problems(bank)] == [
        ("Q\n\np->q → _____", ("member",)),
        ("Q\n\n*p → _____", ("value",)),
    ]
    assert problems(bank)[0].choices == ("address", "member", "value")
    assert "no ->" in reasons(bank.changed)


def test_a_description_stays_with_the_questions_that_follow_it(gift):
    bank = gift(
        "Mia is 3.\n\nTom is 4.\n\nMia?{#3}\n\nTom?{#4}\n\nBo is 5.\n\nBo?{#5}\n\n$CATEGORY: x\n\nSix?{#6}\n\nBye"
    )
    first = "Mia is 3.\n\nTom is 4.\n\n"
    prompts = {"mia": f"{first}Mia?", "tom": f"{first}Tom?", "bo": "Bo is 5.\n\nBo?", "six": "Six?"}
    assert {problem.id: problem.prompt for problem in problems(bank)} == prompts
    assert (bank.carried, [remark.name for remark in bank.left_out]) == (7, ["Bye"])


def test_a_question_with_a_blank_line_in_it_is_no_description(gift):
    bank = gift("::a::Given x = 1.\n\nWhat is x?{#1}\n\n::b::Two?{#2}")
    assert [problem.prompt for problem in problems(bank)] == ["Given x = 1.\n\nWhat is x?", "Two?"]


@pytest.mark.parametrize(
    ("answers", "right", "not_right"),
    [
        ("=photosynth*", "photosynthesis", "respiration"),
        ("=colo*r", "color", "collar"),
        ("=*Paris*", "paris", "Rome"),
        ("=*Paris*", "the city of Paris in France", "Paris or Rome"),
        ("=*cell*", "in each cell's middle", "what is a cell?"),
        ("=*fuel*oxygen*", "some fuel, heat and oxygen", "fuel"),
        ("=length*width", "length*width", "length"),
        ("=%0%*Texas* =Paris*", "Paris, France", "Paris, Texas"),
        ("=%0%Romania =Rom*", "I think it's Rome", "romania"),
        ("=int *p", "int* p", "int p"),
        ("=0101", "0101", "101"),
        ("=0101*", "0101 in binary", "101"),
        ("=%0%0.5 =1/2", "1/2", "0.5"),
        ("#=%0%3 =3.1:0.2", "3.1", "3.0"),
        ("#=%0%10:1 =10:5", "14", "10.5"),
        ("#=10:5 =%0%10:1", "10.5", "16"),
        ("#=1:0.5 =10:2", "11.9", "2"),
    ],
)
def test_answers_are_marked_as_moodle_marks_them(gift, answers, right, not_right):
    [problem] = problems(gift(f"Q{{{answers}}}"))
    assert check_answer(problem, right).correct
    assert not check_answer(problem, not_right).correct


@pytest.mark.parametrize("later", ["#3.6", "=mill*"])
def test_a_solution_waits_for_a_later_gap_that_it_answers_in_another_form(gift, later):
    solution = "Berlin has 3,6 million."
    bank = gift(f"{{=Berlin####{solution}}} has {{{later}####{solution}}} people.")
    assert [problem.solution for problem in problems(bank)] == ["", solution]


def test_the_authors_number_stays_the_key_that_is_shown(gift):
    assert problems(gift("Q{#=%0%3 =3.1:0.2}"))[0].answers[0] == "3.1"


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
