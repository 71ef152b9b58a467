"""Moodle XML becomes a course, and its HTML becomes text."""

import base64
import html
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from backend import Course, StudyMateError, check_answer
from backend.banks.importing import read_bank
from tests.support.banks import assert_accepts_its_own_answers, only_problem, problems, reasons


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
        ("shortanswer", answer("<![CDATA[<strong>Paris</strong>]]>"), {"answer": "Paris"}),
        ("shortanswer", answer("&uarr; R&D &lt; &nosuch;"), {"answer": "↑ R&D < &nosuch;"}),
        ("essay", "<graderinfo><text>Rain</text></graderinfo>", {"reference": "Rain"}),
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
        ('<ol type="a"><li>x</li><li><p>y</p></li></ol><ul><li>z</ul>', "a. x\nb. y\n\n- z"),
        (
            "<table><tr><th>x</th><th>y</th></tr><tr><td>1</td><td>2</td></tr></table>",
            "| x | y |\n| --- | --- |\n| 1 | 2 |",
        ),
        ("Run<pre>if a:\n    b</pre>", "Run\n```\nif a:\n    b\n```"),
        ("<p>for i in x:<br>&nbsp; &nbsp; f(i)<br>g()</p>", "```\nfor i in x:\n    f(i)\ng()\n```"),
        ('<p>if a:</p><p>&nbsp;&nbsp;b</p><p style="padding-left: 40px">c</p>', "if a:\n  b\n    c"),
        ("Is <code>*p*</code> <b>very </b><b>big</b>, or 2<i>x</i>?", "Is `*p*` **very big**, or 2x?"),
        ("<u>ch</u>air, <s>no</s>", "[ch]air, ~~no~~"),
        ('2<span style="vertical-align: super">3</span><i style="display:none">8</i>', "2³"),
        ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", r"\(\frac{1}{{x}^{2}}\)"),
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
        (question("essay", "<responseformat>noinline</responseformat>"), "a file"),
        (question("stack"), "stack"),
        (question("cloze", "", "No gap"), "no gap"),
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
    with pytest.raises(StudyMateError, match="line 4: the file is damaged or cut short"):
        xml("\n<question>")


def test_a_question_that_is_not_well_formed_costs_no_other(xml):
    bank = xml("\n".join([question(), question(rest="<answer>"), question(rest=answer("a<br>b"))]))
    assert (bank.carried, [(remark.name, remark.line) for remark in bank.left_out]) == (2, [("N", 4)])


def test_a_required_unit_is_asked_for(xml):
    [problem] = problems(xml(question("numerical", answer("2") + UNIT + "<unitgradingtype>1</unitgradingtype>")))
    assert [check_answer(problem, typed).correct for typed in ("2 m", "200 cm", "2")] == [True, True, False]


def test_each_gap_is_a_problem_that_gives_no_other_away(xml):
    @given(st.lists(st.text("xyz", min_size=4, max_size=4), min_size=2, max_size=5, unique=True), st.booleans())
    def holds(words, is_cloze):
        gaps = [f"{{1:SA:%33,3%near~={word}}}" if is_cloze else f"[[{place}]]" for place, word in enumerate(words, 1)]
        rest = "".join(f"<dragbox><text>{word}</text><group>1</group></dragbox>" for word in words)
        rest += f"<generalfeedback><text>{' '.join(words)}</text></generalfeedback>"
        made = problems(xml(question("cloze" if is_cloze else "ddwtos", rest, f"Start {' <br>'.join(gaps)} end")))
        assert [problem.answers for problem in made] == [(word,) for word in words]
        assert [bool(problem.solution) for problem in made] == [False] * (len(words) - 1) + [True]
        for place, problem in enumerate(made):
            shown = "\n".join("_____" if other == place else "[…]" for other in range(len(words)))
            assert problem.prompt.startswith(f"Start {shown} end\n\n")
            assert list(problem.choices) == ([] if is_cloze else sorted(words))

    holds()


def test_each_pair_is_a_choice(xml):
    pairs = {"Italy": "Rome", "Peru": "Lima", "": "Bern"}
    rest = "".join(
        f"<subquestion><text>{a}</text><answer><text>{b}</text></answer></subquestion>" for a, b in pairs.items()
    )
    made = [(each.id, each.prompt, each.choices, each.answers) for each in problems(xml(question("matching", rest)))]
    choices = ("Bern", "Lima", "Rome")
    assert made == [("n-1", "Q\n\nItaly → _____", choices, ("Rome",)), ("n-2", "Q\n\nPeru → _____", choices, ("Lima",))]


def test_ordering_is_an_ordered_list_that_is_shown_out_of_order(xml):
    [problem] = problems(xml(question("ordering", answer("egg", 1) + answer("adult", 3) + answer("larva", 2))))
    letters = {line[3:]: line[0] for line in problem.prompt.splitlines() if line[1:2] == ")"}
    right = ["egg", "larva", "adult"]
    assert sorted(letters) == sorted(right)
    assert list(letters) != right
    assert problem.ordered
    assert problem.answers == (", ".join(right), ", ".join(map(letters.get, right)))


def calculated(formula, more="", **values):
    definitions = ""
    for name, numbers in values.items():
        items = (f"<dataset_item><number>{n}</number><value>{v}</value></dataset_item>" for n, v in enumerate(numbers))
        definitions += f"<dataset_definition><name><text>{name}</text></name>"
        definitions += f"<dataset_items>{''.join(items)}</dataset_items></dataset_definition>"
    rest = f"{answer(formula, more=more)}<dataset_definitions>{definitions}</dataset_definitions>"
    return question("calculated", rest, "Given {a} and {={b}*2}?")


def test_a_calculated_question_makes_a_problem_for_each_set_of_values_that_works(xml):
    made = problems(xml(calculated("{a}/{b}", "<tolerance>0.01</tolerance>", a=[1, 2, -30], b=[3, 0, 1.5])))
    expected = [("Given 1 and 6?", ("0.3333",), "0.0033"), ("Given -30 and 3?", ("-20",), "0.2")]
    assert [(each.prompt, each.answers, each.tolerance) for each in made] == expected
    assert "cannot be worked out" in reasons(xml(calculated("exit({a})", a=[1], b=[2])).left_out)


def test_formulas_give_what_python_does(xml):
    def joined(inner):
        forms = st.sampled_from(["(%s+%s)", "%s - %s", "%s*%s", "max(%s, %s)", "pow(%s,2)-abs(%s)", "-(%s)/4+%s"])
        return st.tuples(forms, inner, inner).map(lambda parts: parts[0] % parts[1:])

    @given(st.recursive(st.sampled_from(["{a}", "{b}", "2.5"]), joined, max_leaves=5), st.integers(-9, 9))
    def holds(formula, a):
        [problem] = problems(xml(calculated(formula, a=[a], b=[1.5])))
        expected = eval(formula.format(a=f"({a})", b=1.5))  # noqa: S307
        assert float(problem.answers[0]) == pytest.approx(expected)

    holds()


def picture(side=4, kind="PNG"):
    content = io.BytesIO()
    Image.frombytes("RGB", (side, side), random.Random(0).randbytes(3 * side * side)).save(content, kind)
    return base64.b64encode(content.getvalue()).decode()


def with_file(content, prompt='Q<img src="@@PLUGINFILE@@/a%20b.png" alt="A leaf">', **more):
    file = f'<file name="a b.png" path="/" encoding="base64">{content}</file></questiontext>'
    return question(prompt=prompt, **more).replace("</questiontext>", file)


def test_an_embedded_picture_is_kept(xml):
    url = f"data:image/png;base64,{picture()}"
    for body in (with_file(picture()), question(prompt=f'Q<img src="{url}" alt="A leaf">')):
        assert only_problem(xml(body)) == {"prompt": "Q", "answer": "x", "image": {"url": url, "alt": "A leaf"}}


def test_a_large_picture_is_compressed_to_fit(xml):
    bank = xml(with_file(picture(900)))
    assert Course.from_dict(bank.course.to_dict()).topics[0].problems[0].image.url.startswith("data:image/webp")
    assert "compressed" in reasons(bank.changed)


def test_pictures_in_choices_are_numbered_and_joined(xml):
    first, second = (html.escape(f'<img src="data:image/png;base64,{picture(side)}">') for side in (4, 5))
    problem = only_problem(xml(question("multichoice", answer(first, 0) + answer(second))))
    assert (problem["choices"], problem["answer"]) == (["[Picture 1]", "[Picture 2]"], "[Picture 2]")
    assert problem["image"]["alt"] == "Picture 1; Picture 2"


def test_each_place_on_a_picture_is_ringed_in_a_problem_of_its_own(xml):
    content = io.BytesIO()
    Image.new("RGB", (200, 100), "white").save(content, "PNG")
    rest = f"<file>{base64.b64encode(content.getvalue()).decode()}</file>"
    rest += "<drag><text>root</text></drag><drag><text>leaf</text></drag>"
    rest += "<drop><choice>2</choice><xleft>50</xleft><ytop>50</ytop></drop>"
    rest += "<drop><choice>1</choice><shape>rectangle</shape><coords>140,40;20,20</coords></drop>"
    seen = []
    for problem in problems(xml(question("ddmarker", rest))):
        shown = Image.open(io.BytesIO(base64.b64decode(problem.image.url.partition(",")[2])))
        seen.append((problem.answers, [left for left in (50, 150) if shown.getpixel((left + 10, 50))[1] < 128]))
    assert seen == [(("leaf",), [50]), (("root",), [150])]


def test_pictures_past_the_limit_cost_only_their_own_questions(xml):
    bank = xml(with_file(picture(140)) * 60 + question())
    assert (bank.carried, len(bank.left_out)) == (54, 7)
    assert "4 MiB of pictures" in reasons(bank.left_out)


SVG = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg"/>').decode()


def test_markup_is_no_picture(xml):
    assert "is not PNG" in reasons(xml(with_file(SVG)).left_out)
    large = picture(300)
    for url in (f"data:image/svg+xml;base64,{SVG}", f"data:image/png;base64,{SVG}", f"data:image/png;base64,{large}"):
        problem = {"id": "p", "prompt": "Q", "image": {"url": url, "alt": "A"}}
        with pytest.raises(StudyMateError, match="PNG, JPEG, GIF or WebP of up to 256 KiB"):
            Course.from_dict({"id": "c", "topics": [{"id": "t", "problems": [problem]}]})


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
