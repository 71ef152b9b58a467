"""Moodle XML becomes a course, and its HTML becomes text."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import StudyMateError
from backend.banks.importing import read_bank
from tests.support.banks import assert_accepts_its_own_answers, only_problem, reasons


def answer(text, fraction=100, feedback="", more=""):
    return (
        f'<answer fraction="{fraction}"><text>{text}</text><feedback><text>{feedback}</text></feedback>{more}</answer>'
    )


def question(kind="shortanswer", rest=None, prompt="Q"):
    stem = f'<questiontext format="html"><text>{html.escape(prompt)}</text></questiontext>'
    return (
        f'<question type="{kind}"><name><text>N</text></name>{stem}{answer("x") if rest is None else rest}</question>'
    )


@pytest.fixture
def xml(write):
    return lambda body: read_bank(write("bank.xml", f'\n<?xml version="1.0" encoding="UTF-8"?>\n<quiz>{body}</quiz>'))


UNIT = "<units><unit><multiplier>1</multiplier><unit_name>m</unit_name></unit></units>"


@pytest.mark.parametrize(
    ("kind", "rest", "expected"),
    [
        (
            "multichoice",
            answer("a", 0, "no") + answer("<b>b</b>") + "<hint><text>Look.</text></hint>",
            {"choices": ["a", "b"], "answer": "b", "mistakes": {"a": "no"}, "hints": ["Look."]},
        ),
        (
            "multichoice",
            "<single>false</single>" + answer("a", 70) + answer("b", 30) + answer("c", -100),
            {"choices": ["a", "b", "c"], "answer": ["a", "b"], "select": "all"},
        ),
        ("truefalse", answer("false") + answer("true", 0), {"choices": ["True", "False"], "answer": "False"}),
        ("truefalse", answer("Wahr") + answer("Falsch", 0), {"choices": ["True", "False"], "answer": "True"}),
        ("shortanswer", "<usecase>1</usecase>" + answer("Co"), {"answer": "Co", "case": "exact"}),
        ("shortanswer", answer("&lt;br&gt;"), {"answer": "<br>"}),
        (
            "numerical",
            answer("1.50", more="<tolerance>0.1</tolerance>") + UNIT,
            {"answer": "1.50 m", "tolerance": "0.1"},
        ),
    ],
)
def test_answers(xml, kind, rest, expected):
    bank = xml(question(kind, rest))
    assert only_problem(bank) == {"prompt": "Q", **expected}
    assert bank.changed == ()


def test_a_cloze_question_with_one_gap(xml):
    problem = only_problem(xml(question("cloze", "", "It is {1:MC:Bonn#No longer~=Berlin}.")))
    choices = {"choices": ["Bonn", "Berlin"], "answer": "Berlin", "mistakes": {"Bonn": "No longer"}}
    assert problem == {"prompt": "It is _____.", **choices}


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>One&nbsp;\n two</p><p><br></p>three<!-- x --><script>y</script>", "One two\nthree"),
        ("H<sub>2</sub>O, 10<sup>-3</sup>, 2<sup>n+1</sup>, 1<sup>st</sup>", "H₂O, 10⁻³, 2^(n+1), 1st"),
        (r"<p>\(a<b\) and $$c &gt; d$$</p>", r"\(a<b\) and $$c > d$$"),
        ('<ol type="a"><li>x</li><li><p>y</p></li></ol><ul><li>z</ul>', "a. x\nb. y\n- z"),
        ("<table><tr><th>x</th><th>y</th></tr><tr><td>1</td><td>2</td></tr></table>", "x | y\n1 | 2"),
        ("Run<pre>if a:\n    b</pre>", "Run\nif a:\n    b"),
        ('<a href="https://example.org/">See</a>', "See (https://example.org/)"),
        ('<img class="texrender" src="x.png" alt="x^2">', r"\(x^2\)"),
        ("<p>Is <?php echo 1; ?> code?</p>", "Is <?php echo 1; ?> code?"),
        ("One</body></html> two", "One two"),
    ],
)
def test_html_becomes_text(xml, markup, text):
    assert only_problem(xml(question(prompt=markup)))["prompt"] == text


def test_a_picture_on_the_web_is_kept(xml):
    problem = only_problem(xml(question(prompt='Q<img src="https://example.org/a b.png" alt="A leaf">')))
    assert problem["image"] == {"url": "https://example.org/a%20b.png", "alt": "A leaf"}


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (question("essay"), "essay"),
        (question("stack"), "stack"),
        (question("cloze", "", "{1:SA:=a} {1:SA:=b}"), "several gaps"),
        (question(rest=answer("x") + "<hidden>1</hidden>"), "hidden"),
        (question(rest=answer("x", "all")), "fraction"),
        (question(prompt='Q<img src="@@PLUGINFILE@@/a.png">'), "no web address"),
        (question(prompt='Q<img src="javascript:alert(1)">'), "no web address"),
        (question(prompt="Q<audio controls></audio>"), "sound"),
        (question(prompt="<b>" * 3000 + "Q</b>"), "nested too deeply"),
        (question(prompt=""), "no question text"),
    ],
)
def test_what_is_left_out_is_named(xml, body, why):
    bank = xml(f'<question type="category"><category><text>$course$/top/Sums</text></category></question>\n{body}')
    assert bank.course is None
    assert [(remark.name, remark.line, remark.topic) for remark in bank.left_out] == [("N", 4, "Sums")]
    assert why in reasons(bank.left_out)


@pytest.mark.parametrize("entity", ['"ha ha"', 'SYSTEM "secret.txt"'])
def test_entities_are_refused(write, entity):
    write("secret.txt", "hidden")
    bank = write("bank.xml", f"<!DOCTYPE quiz [<!ENTITY e {entity}>]><quiz>{question(rest=answer('&e;'))}</quiz>")
    with pytest.raises(StudyMateError, match="XML entities"):
        read_bank(bank)


def test_broken_xml_is_refused_with_its_line(xml):
    with pytest.raises(StudyMateError, match="line 4: not well-formed"):
        xml("\n<question>")


def test_a_declared_encoding_is_used(write):
    text = f'<?xml version="1.0" encoding="ISO-8859-2"?><quiz>{question(prompt="Łódź")}</quiz>'
    assert only_problem(read_bank(write("bank.xml", text.encode("iso-8859-2"))))["prompt"] == "Łódź"


def test_no_word_is_lost_among_tags(xml):
    tags = [
        "<p>",
        "</p>",
        "<b>",
        "</b>",
        "<br>",
        "<li>",
        "<ol>",
        "</ol>",
        "<td>",
        "<tr>",
        "</table>",
        "<pre>",
        "</pre>",
    ]

    @given(st.lists(st.sampled_from([*tags, "</html>", "</body>", "< ", "&", "&#1;", ">"]), max_size=10))
    def holds(pieces):
        bank = xml(question(prompt=" word ".join(["", *pieces, ""])))
        assert only_problem(bank)["prompt"].count("word") == len(pieces) + 1
        assert_accepts_its_own_answers(bank)

    holds()
