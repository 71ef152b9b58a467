"""Reads what a course or a model wrote as Markdown with maths. The pages and the terminal draw the same tokens.

Much of that text was written with no thought of Markdown, so a sign that could be arithmetic, a gap or code stays
as it is. There is no HTML, and there are no links or images.
"""

import re
from collections.abc import Iterator
from textwrap import indent

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from ..maths.text import MATHS, SINGLE_DOLLARS, readable_latex

# Looking no further for the closing sign keeps a text full of opening ones quick to read.
_LONGEST_MATHS = 2000
_MATHS_CLOSED_BY = {"$$": "$$", r"\[": r"\]"}
# Chinese and Japanese put no space before emphasis, so their characters are no operands.
_BETWEEN_OPERANDS = re.compile(r"(?<=[\w)\]}%!$])(?<![\u3040-\u9fff])\*+(?=[\w(\[{$\\√-])")
# Any other backslash is kept, as in a path or a regular expression.
_ESCAPE = re.compile(r"\\([$*_`])")
_CODE_BLOCK = re.compile(
    r"^(?P<before>[^`\n]*)(?P<block>(?P<fence>`{3,}+)[\w+#-]*\n.*?"
    r"(?:(?P<closing>^[ \t>]*(?P=fence)`*)|\Z))(?P<space> +(?=\S))?",
    re.M | re.S,
)
_LIST_OR_QUOTE_SIGNS = re.compile(r"[\s>*+-]*(\d+[.)] +)?")


def parse(text: str) -> list[Token]:
    """markdown-it's tokens, and one more: `maths`, whose content is LaTeX."""
    tokens = _PARSER.parse(_CODE_BLOCK.sub(_on_its_own_lines, text.replace("\r\n", "\n")))
    for token in tokens:
        if token.type == "code_block":  # It may belong under the line above, so it keeps its place.
            token.content = indent(token.content, "    ")
    return tokens


def parse_line(text: str) -> list[Token]:
    """For a title or a choice, in which "> 5" is no quotation and "1." no list."""
    return _PARSER.parseInline(text)


def plain(text: str) -> str:
    """The words with no markup, for a list or a table that has no room to draw it."""
    return "\n".join(_lines(parse(text) if "\n" in text else parse_line(text)))


def with_maths_as_text(tokens: list[Token]) -> list[Token]:
    """Change the tokens in place, for a reader that cannot draw maths."""
    for token in tokens:
        for child in token.children or []:
            if child.type == "maths":
                child.type, child.content = "text", readable_latex(child.content)
    return tokens


def _lines(tokens: list[Token]) -> Iterator[str]:
    marker = ""
    for token in with_maths_as_text(tokens):
        if token.type == "list_item_open":
            marker = f"{token.info}{token.markup} "
        elif token.children:
            yield marker + "".join(child.content for child in token.children)
            marker = ""
        elif token.content:
            yield token.content.rstrip()


def _on_its_own_lines(code: re.Match[str]) -> str:
    """The tutor puts its own words around what was written, as in "Hint 1 of 2: …", and a fence needs a whole line."""
    if not code["closing"]:
        return code[0]
    opening = "" if _LIST_OR_QUOTE_SIGNS.fullmatch(code["before"]) else "\n"
    return code["before"] + opening + code["block"] + ("\n" if code["space"] else "")


def _maths(state: StateInline, silent: bool) -> bool:
    within = (state.src, state.pos, min(state.posMax, state.pos + _LONGEST_MATHS))
    found = SINGLE_DOLLARS.match(*within) or MATHS.match(*within)
    if not found:
        return False
    if not silent:
        state.push("maths", "", 0).content = found[found.lastindex or 0].strip()
    state.pos = found.end()
    return True


def _maths_block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Maths between two lines of `$$` is one paragraph, even where a line of it starts like a list's."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] : state.eMarks[number]].strip()

    closing = _MATHS_CLOSED_BY.get(line(first))
    if not closing:
        return False
    last = next((number for number in range(first + 1, end) if line(number) in (closing, line(first), "")), None)
    if last is None or line(last) != closing:
        return False
    if not silent:
        state.push("paragraph_open", "p", 1)
        formula = state.push("inline", "", 0)
        formula.content, formula.children = "\n".join(map(line, range(first, last + 1))), []
        state.push("paragraph_close", "p", -1)
        state.line = last + 1
    return True


def _escape(state: StateInline, silent: bool) -> bool:
    found = _ESCAPE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.pending += found[1]
    state.pos = found.end()
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Only asterisks mark it, since an underscore is a gap or part of a name. Those in `2*3*4` are text."""
    if state.src[state.pos] != "*":
        return False
    stars = _BETWEEN_OPERANDS.match(state.src, state.pos, state.posMax)
    if not stars or _ends_emphasis(state, stars):
        return emphasis.tokenize(state, silent)
    if not silent:
        state.pending += stars[0]
    state.pos = stars.end()
    return True


def _ends_emphasis(state: StateInline, stars: re.Match[str]) -> bool:
    """As in `**H**ydrogen`."""
    if not state.delimiters or state.src[stars.end()].isdigit():
        return False
    return state.delimiters[-1].open and state.delimiters[-1].length == len(stars[0])


def _divider(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A line of underscores is a gap to fill."""
    is_gap = state.src.startswith("_", state.bMarks[first] + state.tShift[first])
    return not is_gap and rules_block.hr(state, first, end, silent)


def _heading(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A single `#` with a line straight after it is more likely a comment, in code that has no fence."""
    is_single = state.src.startswith("# ", state.bMarks[first] + state.tShift[first])
    return (not is_single or state.isEmpty(first + 1)) and rules_block.heading(state, first, end, silent)


def _parser() -> MarkdownIt:
    # Without the rule `newline`, line breaks and the indentation after them stay in the text.
    parser = MarkdownIt("zero")
    parser.enable(["backticks", "blockquote", "code", "emphasis", "escape", "fence", "list", "table"])
    parser.inline.ruler.before("escape", "maths", _maths)
    parser.inline.ruler.at("escape", _escape)
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.block.ruler.before("list", "maths", _maths_block, {"alt": ["paragraph"]})
    parser.block.ruler.before("list", "divider", _divider, {"alt": ["paragraph", "blockquote", "list"]})
    parser.block.ruler.before("list", "title", _heading, {"alt": ["paragraph", "blockquote"]})
    return parser


_PARSER = _parser()
