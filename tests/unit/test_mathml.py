"""LaTeX on a page."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from backend.integrations.http._markdown import as_html_line


def parsed(text):
    return etree.fromstring(f"<p>{as_html_line(text)}</p>")


@pytest.mark.parametrize(
    ("text", "tag", "shown"),
    [
        (r"Add $$\frac{1}{2}$$.", "mfrac", "Add 12."),
        (r"\(x^2 < 4\)", "msup", "x2<4"),
        (r"\[\sqrt{9}\]", "msqrt", "9"),
        (r"$3 \times 4$ is $5", "mo", "3×4 is $5"),
        ("$3 + ___ = 5$", "mn", "3+___=5"),
        ("$$50% + 1$$", "mn", "50%+1"),
        (r"$$\begin{matrix}1 & 2\end{matrix}$$", "mtable", "12"),
        (r"$$\cancel{3}$$", "mrow[@class='struck']", "3"),
    ],
)
def test_maths_is_drawn(text, tag, shown):
    page = parsed(text)
    assert page.find(f".//{tag}") is not None
    assert "".join(page.itertext()) == shown


@pytest.mark.parametrize(
    "text", ["It costs $3, or $4.", r"$$\left(1$$", r"$$\def\a{\a\a}\a$$", "$$" + "1+" * 1500 + "1$$", "<b>1</b> & 2"]
)
def test_anything_else_is_text(text):
    page = parsed(text)
    assert len(page) == 0
    assert page.text


PIECES = [
    *(r"\text{", r"\href{javascript:x}{", r"\style{color:red}{", r"\class{x}{", r"\color{", r"\hspace{", r"\frac{"),
    *(r"\unicode{x3C}", r"\verb|", "|", "}", "}", "{", "<script>", "<img src=x>", '"', "&lt;b&gt;", "&#60;", "^", "x"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_latex_can_make_nothing_but_maths(latex):
    for element in parsed(f"$${latex}$$").iterdescendants():
        assert element.tag.startswith("m") or element.tag == "span"
        assert not {"href", "style", "src", "id"} & set(element.attrib)
        assert element.get("class") in (None, "struck", "boxed", "long-maths")


@pytest.mark.parametrize(
    ("latex", "spaced"),
    [
        ("x=-3", "x = −3"),
        ("|-4|-|x|", "|−4| − |x|"),
        (r"\left|-4\right|-(-2)-1", "|−4| − (−2) − 1"),
        ("5!-3", "5! − 3"),
    ],
)
def test_only_an_operator_between_two_terms_has_space_around_it(latex, spaced):
    def shown(leaf):
        return f" {leaf.text} " if leaf.text in "=−|" and leaf.get("lspace") is None else leaf.text

    assert "".join(shown(leaf) for leaf in parsed(f"$${latex}$$").iter("mi", "mn", "mo")) == spaced
