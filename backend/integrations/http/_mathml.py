"""A course's or a model's LaTeX as MathML, which browsers draw with no script or font of ours."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from ...maths.text import readable_latex

_SYMBOLS_ON_A_PHONES_LINE = 16
# Macros can expand without end.
_DEFINITION = re.compile(r"\\(def|newcommand|newenvironment|DeclareMathOperator)")
# Courses write 50% where LaTeX would start a comment, and ___ for a gap.
_MEANT_AS_TEXT = re.compile(r"(?<!\\)(%|_(?=_)|(?<=_)_)")
# The converter passes on links, styles and raw text, so only these are written out.
_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mpadded", "mphantom"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
_ATTRIBUTES = {
    *("accent", "displaystyle", "fence", "form", "linethickness", "mathvariant", "movablelimits", "scriptlevel"),
    *("stretchy", "width", "lspace", "rspace"),
}
_SIGNS = {"+", "-", "−", "±"}
_BARS = {"|", "‖"}
_ENDS_A_TERM = {")", "]", "}", "⟩", "⌋", "⌉", "!", "%", "′", "°", "…"}


def as_mathml(latex: str) -> Markup:
    """What cannot be drawn is given as text."""
    return _drawn(latex) or escape(readable_latex(latex) or latex)


@lru_cache(maxsize=4096)
def _drawn(latex: str) -> Markup | None:
    if _DEFINITION.search(latex):
        return None
    try:
        maths = convert_to_element(_MEANT_AS_TEXT.sub(r"\\\g<0>", latex))
    except Exception:  # Unfinished LaTeX fails in many ways, and is then just text.
        return None
    for row in maths.iter():
        _space_as_tex(row)
    if len(html.unescape("".join(maths.itertext()))) > _SYMBOLS_ON_A_PHONES_LINE:
        return Markup('<span class="long-maths">{}</span>').format(_written(maths))
    return _written(maths)


def _space_as_tex(row: Element) -> None:
    """A browser spaces every operator within a row as if it joined two terms: the minus in "x = -3", and a bar."""
    follows_a_term = False
    for element in row:
        symbol = html.unescape(element.text or "") if element.tag == "mo" else None
        if symbol in _BARS or (symbol in _SIGNS and not follows_a_term):
            element.attrib |= {"lspace": "0", "rspace": "0"}
        # A bar closes after a term, and opens anywhere else.
        if symbol not in _BARS and element.tag != "mspace":
            follows_a_term = symbol is None or symbol in _ENDS_A_TERM


def _written(element: Element) -> Markup:
    if element.tag == "menclose":  # Chromium does not draw it, and a struck-out figure would look like any other.
        is_struck = "strike" in element.get("notation", "")
        return Markup('<mrow class="{}">{}</mrow>').format("struck" if is_struck else "boxed", _inside(element))
    tag = element.tag if element.tag in _TAGS else "mrow"
    kept = [Markup(' {}="{}"').format(name, value) for name, value in element.items() if name in _ATTRIBUTES]
    return Markup("<{0}{1}>{2}</{0}>").format(tag, Markup().join(kept), _inside(element))


def _inside(element: Element) -> Markup:
    # The converter leaves its symbols as character references.
    return escape(html.unescape(element.text or "")) + Markup().join(map(_written, element))
