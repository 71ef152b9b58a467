"""Markdown with maths, on a page and in a terminal."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from rich.console import Console

from backend.cli import _markdown, _output
from backend.integrations.http._markdown import as_html, as_html_line
from backend.languages.markdown import parse, plain
from tests.support.markdown import CODE, LESSON


def page(text):
    return html.fragment_fromstring(str(as_html(text)), create_parent="div")


def texts(text, tag):
    return [element.text_content() for element in page(text).iter(tag)]


def terminal(text):
    screen = Console(file=io.StringIO(), width=70, markup=False, emoji=False, highlight=False)
    with pytest.MonkeyPatch.context() as patch:
        for module in (_markdown, _output):
            patch.setattr(module, "console", lambda: screen)
        _markdown.say_markdown(text)
    return screen.file.getvalue().removesuffix("\n")


@pytest.mark.parametrize(
    "text",
    [
        *("$5 and $10", "$5-$10", "5$/10$", "US$5 (A$7)", "$HOME/$USER", "It is $___ or $___."),
        *("2*3*4", "2 * 3 * 4", "x*y*z", "(a+b)*(c+d)*e", "2**3 + 2**4", "2*-3*-4", "5%*2*3", "f(*args, **kwargs)"),
        *("a_1 + b_1", "___", "The ___ sat on the ___.", "_/6 = 1/_", "__init__", r"\d+\.\d+ in C:\\new"),
        *("<b>a</b> &lt; &#27;[2J", "[a](javascript:x) ![b](http://b.invalid/b.png) <http://c.invalid>"),
        *(
            "[a]: b",
            "[bold]a[/bold] :smile:",
            "if a:\n  b\nA) 1\nB) 2",
            "a\n===",
            "x = 1\n# Add one\nx += 1",
            "Type ```\nfirst",
        ),
    ],
)
def test_what_only_looks_like_markup_stays_as_written(text):
    assert [(each.tag, each.text) for each in page(text).iterdescendants()] == [("p", text)]
    assert terminal(text) == plain(text) == text


@pytest.mark.parametrize(
    ("text", "tag", "shown"),
    [
        ("*a* and (*b*)", "em", ["a", "b"]),
        ("*so 2*3 is six*", "em", ["so 2*3 is six"]),
        ("**2*3*4**, **H**ydrogen, **(a *b* c)**.", "strong", ["2*3*4", "H", "(a b c)"]),
        ("这是**重点**内容", "strong", ["重点"]),
        ("`$x$ *a*` is $5, not `$y`", "code", ["$x$ *a*", "$y"]),
        (r"\$x\$ \*a\* \_\_", "p", ["$x$ *a* __"]),
        ("- a\n- b\n\n3. c", "li", ["a", "b", "c"]),
        ("# a\n\n## b\nc", "p", ["a", "b", "c"]),
        ("a\n\n---\nb", "hr", [""]),
    ],
)
def test_markup_is_drawn(text, tag, shown):
    assert texts(text, tag) == shown


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$x$, $2x + 3 = 7$ and the $n$th", ["x", "2x + 3 = 7", "n"]),
        ("It is $5, so $a_1*b_1*c$ is $10", ["a_1*b_1*c"]),
        (r"$\$5 + x$", [r"\$5 + x"]),
        (r"$$a$$ and \( b \) and \[c\]", ["a", "b", "c"]),
        ("So:\n$$\na\n- b\n$$\nand\n\\[\nc\n+ d\n\\]", ["a\n- b", "c\n+ d"]),
    ],
)
def test_maths_is_found(text, formulas):
    found = [child.content for token in parse(text) for child in token.children or [] if child.type == "maths"]
    assert found == formulas
    assert len(texts(text, "math")) == len(formulas)


@pytest.mark.parametrize("form", ["{}", "Hint 1 of 2: {} Have another go.", "A) {}\nB) None", "{}\n\n{}"])
def test_a_code_block_is_whole_whatever_the_tutor_puts_around_it(form):
    text = form.replace("{}", f"```python\n{CODE}\n```")
    assert texts(text, "pre") == [CODE] * form.count("{}")
    assert "\n".join(f"  {line}".rstrip() for line in CODE.split("\n")) in terminal(text)


def test_code_with_no_fence_keeps_its_indentation():
    assert page("def f():\n    a\n\n    b").text_content() == "def f():\n    a    b"


def test_a_choice_has_no_blocks():
    assert [as_html_line(choice) for choice in ("> 5", "1.", "- 3", "*")] == ["&gt; 5", "1.", "- 3", "*"]


def test_a_summary_has_the_words_alone():
    assert plain("Is **this** $x^2$?\n\n```py\nif a:\n    b\n```\n1. `c`") == "Is this x²?\nif a:\n    b\n1. c"


def test_a_lesson_in_the_terminal():
    shown = terminal(LESSON)
    assert shown.startswith("Decorators\n\nA decorator is just a function, as twice is:\n\n  def twice(f):\n")
    for line in ("1. It wraps another.", "2. It takes n² steps, or n at best.", "• Fill the gap: 2*3*4 = ___"):
        assert line + "\n" in shown


PIECES = [
    *("*", "**", "_", "`", "```", "```py\n", "$", "$$", "\\(", "\\)", "\\", "\n", "\n\n", " ", "    ", "- ", "1. "),
    *("> ", "# ", "|a|\n|-|\n", "---", "a", "2", "<script>", '"', "[a](b)", "![a](b)", "&#27;", "\x1b[2J", "\x9b"),
]
TAGS = {"p", "em", "strong", "code", "pre", "ul", "ol", "li", "blockquote", "hr", "span"}
TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_makes_a_link_a_script_or_a_terminal_command(text):
    assert not {"\x1b", "\x9b"} & set(terminal(text))
    for element in page(text.replace("\x1b", "")).iterdescendants():
        assert element.tag in TAGS | TABLE_TAGS or element.tag.startswith("m")
        assert not {"href", "src", "style", "id"} & set(element.attrib)
