"""Answers as people type them."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.courses.topics import Problem
from backend.marking.checking import Outcome, check
from backend.maths.text import readable

THREE_QUARTERS = r"$$\frac{3}{4}$$"


def outcome(key, text, prompt="Work it out.", **more):
    return check(Problem("p", prompt, (key,), **more), text).outcome


def cases(table):
    return [(key, text) for key, texts in table.items() for text in texts]


RIGHT = {
    THREE_QUARTERS: [
        *["3/4", "0.75", ".75", "0,75", "0,750", "¾", "I think it's 3/4", "3 / 4.", "is it 3/4?", "6/8", "75%"],
        *["The answer is 0.75!", r"\frac{3}{4}", "(3)/(4)", "３/４", "um, maybe 3/4, I think"],
    ],
    "$$x=11$$": ["11", "x = 11", "X=11.", "11 = x", "x is 11", "eleven", "x = 14 - 3 = 11", "11.0"],
    "11": ["x = 11", "11 square units", "+11"],
    "$$3x+12$$": ["12+3x", "3*x + 12", "3X + 12", "3·x+12"],
    "3/2": ["1 1/2", "1½", "1.5", "1 and 1/2"],
    "1 1/2": ["3/2", "1,5"],
    r"$$-1\frac{1}{2}$$": ["-1.5", "-1 1/2"],
    "$$-5$$": ["−5", "– 5", "negative 5", "minus five", "(-5)"],
    "1200": ["1,200", "1\u202f200"],
    "$1.79": ["1.79", "$1.79", "1,79", "1.79 dollars", "$ 1.79.", "179 cents"],
    "(2, 3)": ["2,3"],
    "{2, 3}": ["{3, 2}"],
    "12 cm": ["12", "12 centimetres"],
    r"$$\frac{-10}{3n}$$": ["-10/(3n)", "-10/3n", "-(10/(3n))"],
    r"$$\frac{x+2}{3}$$": ["(2+x)/3"],
    "x^2-1": ["x² − 1", "-1+x**2"],
    "49": ["7^2 = 49"],
    "3/4": ["three quarters", "3 over 4", "oh wait 3/4", "yes 3/4", "I got it, 3/4", "3/4 because 1/2 is 2/4"],
    "25": ["twenty five", "Twenty-five", "how about 25"],
    "true": ["yes", "T"],
    "90 minutes": ["90 mins", "90"],
    "Paris": ["paris", "It's Paris.", '"Paris"'],
    "no": ["No.", "nope", "no it isnt"],
    "hello": ["Hello!"],
    "hola": ["¡Hola!"],
    "x > 3": ["3<x", "x>3.0"],
    "4": ["idk maybe 4", "i dont know, 4?", "4 is the answer", "i meant 4", "im not sure but 4", "4 lol", "4 idk"],
    "9": ["I got 9 is that right?", "about 9"],
    "23700": ["23 700"],
    "0.75": ["three fourths"],
    r"$$2\sqrt{3}$$": ["2√3", "2 sqrt(3)"],
}
WRONG = {
    THREE_QUARTERS: ["4/3", "0.7", "-3/4", "I think it's 2/3", "0,5", "34"],
    "$$x=11$$": ["12", "x = -11", "1,100", "11 million"],
    "12 cm": ["12 km"],
    "12 cm^2": ["12 cm", "12 cm³"],
    "$1.79": ["1.79 cents"],
    "$$3x+12$$": ["3x+4", "15x", "15"],
    "3/2": ["11/2"],
    "Paris": ["London", "it's Rome"],
    "no": ["yes"],
    "H2O": ["CO2"],
    "3/4": ["1/2+1/4=2/6", "0.75%"],
    "(2, 3)": ["(2,4)", "(3,2)"],
    "2:3": ["3:2"],
    "x > 3": ["x<3", "3>x", "x >= 3", "x > 4"],
}
NOT_GRADED = {
    "49": ["7^2", "7*7", "7²", "98/2", "48 or 49", "48, 49, 50", "48 49", "49,50", "48=49", "not 49", "49 is wrong"],
    "$$3x+12$$": ["3(x+4)", "x+x+x+12", "3y+12", "hi"],
    THREE_QUARTERS: ["not 3/4", "it's not 3/4", "3/4 or 1/2", "1/2+1/4", "3/4 no", "more than 3/4", "3/0", "", "?"],
    "$$x=11$$": ["y = 11", "x + 3 = 14", "x > 11", "10-11", "I have 11 cats and a dog"],
    "4": [
        "one sec",
        "2 mins",
        "one moment",
        "1 question",
        "10 years old",
        "4 people",
        "4 cm",
        "4 nope",
        "4 tens",
        "-(-4)",
    ],
    "yes": ["perhaps", "bananas"],
    "23700": ["23 701"],
    "carbon dioxide": ["hang on", "say again", "ugh", "pass", "one sec"],
    "1.2": ["1,200"],
    "1/3": ["0.33"],
    "Paris": ["not Paris", "Paris or Rome", "Paris, Rome", "ok", "I like turtles", "hint", "gtg", "nvm", "clue", "yes"],
    "1": [
        "9^9^9^9",
        "(" * 10_000,
        "(" * 99 + "1" + ")" * 98,
        "9" * 5000,
        "__import__('os').getcwd()",
        r"\frac{" * 150,
        "\\frac" * 150,
        "\\sqrt[" * 150,
        " , maybe" * 120 + "x",
    ],
}


@pytest.mark.parametrize(("key", "text"), cases(RIGHT))
def test_right(key, text):
    assert outcome(key, text) is Outcome.RIGHT


@pytest.mark.parametrize(("key", "text"), cases(WRONG))
def test_wrong(key, text):
    assert outcome(key, text) is Outcome.WRONG


@pytest.mark.parametrize(("key", "text"), cases(NOT_GRADED), ids=lambda value: value[:20])
def test_what_is_not_one_finished_answer_is_not_graded(key, text):
    assert outcome(key, text) not in (Outcome.RIGHT, Outcome.WRONG)


@pytest.mark.parametrize(
    ("prompt", "key", "text"),
    [
        (r"Simplify $$\frac{6}{8}$$.", "3/4", "6/8"),
        ("Simplify 12/16", "3/4", "6/8"),
        ("Write 3/4 as a decimal.", "0.75", "3/4"),
        ("Write 0.75 as a fraction.", "3/4", ".75"),
        ("Write 75% as a decimal.", "0.75", "75%"),
        ("Write 0.75 as a percentage.", "75%", "0.75"),
        ("Factor 3x + 12.", "3(x+4)", "3x+12"),
        ("Convert 62% to a decimal.", "0.62", "62/100"),
        ("Write 3/4 as a percent.", "75", "6/8"),
        ("Write 7/2 as a mixed number.", "3 1/2", "14/4"),
        ("Write 1/2 with denominator 8.", "4/8", "2/4"),
        ("Write 12 in words.", "twelve", "12"),
        ("Write twelve in digits.", "12", "twelve"),
        ("Factor 12.", "2*2*3", "12"),
    ],
)
def test_the_question_typed_back_is_not_an_answer(prompt, key, text):
    assert outcome(key, text, prompt) is Outcome.UNFINISHED
    assert outcome(key, key, prompt) is Outcome.RIGHT


@pytest.mark.parametrize(
    ("prompt", "key", "text", "expected"),
    [
        ("2/3 = _/6", "4", "4/6", Outcome.RIGHT),
        ("2/3 = _/6", "4", "2/3 = 5/6", Outcome.WRONG),
        ("0.51 = ___%", "51", "51%", Outcome.RIGHT),
        ("0.51 = ___%", "51", "5100%", Outcome.WRONG),
        ("Convert 62% to a decimal.", "0.62", "0.62%", Outcome.WRONG),
        ("Convert 6 feet to inches.", "72", "72 in", Outcome.RIGHT),
        ("Convert 6 feet to inches.", "72", "72 feet", Outcome.UNCLEAR),
        ("How many minutes in two hours?", "120", "120 mins", Outcome.RIGHT),
        ("How many children walk?", "12", "12 children", Outcome.RIGHT),
        ("It is 75 cm long. Give that in meters.", "0.75", "0.75 m", Outcome.RIGHT),
        ("It is 75 cm long. Give that in meters.", "0.75", "0.75 cm", Outcome.UNCLEAR),
        ("It is 75 cm long. Give that in meters.", "0.75", "75 cm", Outcome.UNCLEAR),
        ("Turn 50°F into degrees Celsius.", "10", "10°F", Outcome.UNCLEAR),
        *[("Turn 50°F into degrees Celsius.", "10", t, Outcome.RIGHT) for t in ("10 C", "10°", "10 degrees celsius")],
        ("What is the capital of France?", "Paris", "The capital of France is Paris", Outcome.RIGHT),
        ("What is the capital of France?", "Paris", "The capital of France is not Paris", Outcome.UNCLEAR),
        ("Name the city.", "Paris", "the city is silly", Outcome.UNCLEAR),
        ("The sum of q and 8 is 72.", "64", "The sum of q and 8 is 72.", Outcome.NO_ANSWER),
        ("What is 2 + 2?", "4", "what is 4", Outcome.NO_ANSWER),
        ("What is its speed in miles per hour?", "60", "60 mph", Outcome.RIGHT),
        ("Flour is sold in cups. What do two cost?", "5", "$5", Outcome.RIGHT),
        ("Find the perimeter.", "24", "the perimeter is 24 cm", Outcome.RIGHT),
        ("How many cups?", "3/4", "3/4 cup", Outcome.RIGHT),
        ("How many apples?", "11", "11 apples", Outcome.RIGHT),
        ("What is the price?", "1200", "$1,200.00", Outcome.RIGHT),
        ("Find the perimeter.", "24", "the perimeter is 25", Outcome.WRONG),
        ("Find the perimeter.", "24", "my dad is 24", Outcome.NO_ANSWER),
    ],
)
def test_the_question_settles_how_an_answer_is_read(prompt, key, text, expected):
    assert outcome(key, text, prompt) is expected


def test_choices_that_are_letters_themselves():
    assert {outcome("a", text, choices=("b", "a", "c")) for text in ("B", "a")} == {Outcome.RIGHT}


def test_a_choice_by_its_letter_or_its_text():
    def pick(text):
        return outcome("triangle", text, choices=("square", "triangle", THREE_QUARTERS))

    assert {pick(t) for t in ("b", "B.", "(b)", "option B", "B) triangle", "a triangle", "I think B")} == {
        Outcome.RIGHT
    }
    assert {pick(t) for t in ("a", "Square", "0.75", "c")} == {Outcome.WRONG}
    assert {pick(t) for t in ("d", "a or b", "A) triangle", "not b", "circle")} == {Outcome.NO_ANSWER}


def test_choices_that_differ_only_in_letter_case_are_told_apart():
    assert [outcome("Aa", text, choices=("AA", "Aa", "aa")) for text in ("Aa", "b", "aa", "a")] == [
        *[Outcome.RIGHT] * 2,
        *[Outcome.WRONG] * 2,
    ]


def test_a_listed_mistake_names_its_misconception_however_it_is_typed():
    problem = Problem("p", "1/2 + 1/4?", ("3/4",), mistakes={"2/6": "adds the denominators"})
    shown = {"2/6": "adds the denominators", "it's 1/3": "adds the denominators", "5": None}
    for text, misconception in shown.items():
        checked = check(problem, text)
        assert (checked.outcome, checked.misconception) == (Outcome.WRONG, misconception)


@given(st.fractions(-1000, 1000, max_denominator=50), st.fractions(-1000, 1000, max_denominator=50))
def test_a_number_is_right_exactly_when_it_equals_the_key(key, other):
    latex = rf"$$\frac{{{key.numerator}}}{{{key.denominator}}}$$"
    assert outcome(latex, f"I think it's {key}.") is Outcome.RIGHT
    assert outcome(latex, str(other)) is (Outcome.RIGHT if other == key else Outcome.WRONG)
    assert outcome(latex, f"{key} or {other + Fraction(1, 7)}") is not Outcome.RIGHT


PIECES = [*"0129xy+-*/^=().,%$ {}[]½²−", "or", "not", r"\frac", r"\sqrt", "$$", r"\left", "٣", "\x01"]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_crashes_the_reader_or_passes_for_an_unrelated_key(text):
    for key in ("73541/97", "73541x+97", "photosynthesis"):
        assert outcome(key, text) is not Outcome.RIGHT
    assert isinstance(readable(text), str)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"Add $$\frac{3}{4}+\frac{x+1}{2y}$$.", "Add 3/4+(x+1)/(2y)."),
        (r"$$\frac{1}{4} a \leq x^{2}$$", "(1/4) a ≤ x²"),
        (r"$$\frac{\frac{x}{2}}{\frac{xy}{6}}$$", "(x/2)/(xy/6)"),
        (r"$$2\left(3\times\sqrt{81}\right)$$", "2(3×√81)"),
        ("It costs $3 or $4, 5% off.", "It costs $3 or $4, 5% off."),
    ],
)
def test_maths_is_made_readable(text, shown):
    assert readable(text) == shown
