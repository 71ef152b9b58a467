"""A bank's HTML or Markdown as plain text. LaTeX stays as it was written."""

import html
import re
from dataclasses import dataclass, field
from functools import cache

from lxml import etree
from markdown_it import MarkdownIt

from ..courses.validation import MAX_TEXT_CHARS
from ._questions import MAX_MARKUP_CHARS, TOO_LONG, CannotCarry, Text

LATEX = re.compile(r"(?s)\$\$.+?\$\$|\\\((?:(?!\\\().)+?\\\)|\\\[(?:(?!\\\[).)+?\\\]")
_NOT_MARKDOWN = re.compile(LATEX.pattern + r"|\$[^\s$][^$\n]*\$|_{4,}")
# These stand for a line break and a space that must survive the folding of white space.
_BREAK, _SPACE = "\x01", "\x02"
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_TAG = re.compile(
    r"<(?:/?([a-zA-Z][\w:-]*)(?=\s*/?>|\s+(?:[\w:-]+\s*=|controls|nowrap|hidden|border|allowfull))|(!--|!\[|(?i:!doctype)|\?xml))?"
)
_MAY_BE_UNCLOSED = {"br", "hr", "img", "p", "li", "td", "th", "tr", "input", "source", "embed", "col", "meta", "wbr"}
_BLOCKS = {"p", "div", "ul", "ol", "dl", "dt", "dd", "table", "caption", "blockquote", "hr", "figure", "figcaption"}
_BLOCKS |= {"section", "center", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"script", "style", "head", "title", "xml"}
_MEDIA = {"audio", "video", "iframe", "object", "embed", "svg", "canvas", "applet"}
_MARKED = {"u", "s", "strike", "del", "mark"}
_FIGURES = "0123456789+-−"
_SCRIPTS = {
    "sup": ("^", str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")),
    "sub": ("_", str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋")),
}


@dataclass(frozen=True, kw_only=True)
class Picture:
    url: str
    alt: str


@dataclass
class Plain:
    """Text, and what its markup held that text cannot."""

    text: str = ""
    pictures: list[Picture] = field(default_factory=list)
    # Sound, video, a drawing, MathML or an attached file.
    has_media: bool = False
    # Underlining, highlighting or striking out.
    has_marks: bool = False


def as_plain(text: Text) -> Plain:
    """Raises `CannotCarry` for markup that is too long or too deep."""
    if len(text.source) > MAX_MARKUP_CHARS:
        raise CannotCarry(TOO_LONG)
    source = without_controls(text.source)
    if text.markup == "plain" or not source.strip():
        return Plain(source.strip())
    if text.markup == "markdown":
        return _from_html(_markdown_as_html(source))
    if text.markup == "html":
        return _from_html(source)
    if not re.search(r"(?i)</[a-z]\w*>|<img\s|\S\s*<br ?/?>", source):
        return Plain(_with_entities_read(source).strip())
    return _from_html(re.sub(r"(?<!>)\n(?![ \t]*<)", "<br>", source))


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def _with_entities_read(text: str) -> str:
    read = re.sub(r"&#?\w{1,30};", lambda entity: html.unescape(entity[0]), text)
    return without_controls(read).replace("\xa0", " ")


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _markdown_as_html(source: str) -> str:
    """Markdown would take LaTeX's backslashes and underscores for its own, so they are set aside."""
    if len(source) > MAX_TEXT_CHARS:
        raise CannotCarry(f"its Markdown is longer than the limit of {MAX_TEXT_CHARS:,} characters")
    set_aside: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        set_aside.append(html.escape(found[0]))
        return f"{_BREAK}{len(set_aside) - 1}{_SPACE}"

    rendered = _markdown().render(_NOT_MARKDOWN.sub(numbered, source))
    return re.sub(rf"{_BREAK}(\d+){_SPACE}", lambda number: set_aside[int(number[1])], rendered)


def _from_html(source: str) -> Plain:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True)
    # Pasted pages bring their own ends, after which the parser would read no more.
    body = re.sub(r"(?i)</?(html|body)\b[^<>]*>", "", _with_stray_signs_escaped(source))
    page = etree.fromstring(f"<html><body>{body}".encode(), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise CannotCarry("its HTML is nested too deeply")
    plain = Plain()
    lines = (" ".join(line.split()) for line in _render(page, plain).split(_BREAK))
    text = "\n".join(line for line in lines if line).replace(_SPACE, " ")
    plain.text = without_controls(text).strip()
    return plain


def _with_stray_signs_escaped(source: str) -> str:
    """The < of `a<b` or `List<String>` starts no tag, and a parser would swallow what follows it."""
    tags = _MAY_BE_UNCLOSED | set(re.findall(r"</([\w:-]+)\s*>", source.lower()))

    def kept_if_tag(found: re.Match[str]) -> str:
        name = (found[1] or "").lower()
        has_attributes = source[found.end() : found.end() + 1].isspace()
        is_tag = found[2] or name in tags or (name and has_attributes)
        return found[0] if is_tag else "&lt;" + found[0][1:]

    return _TAG.sub(kept_if_tag, source)


def _render(element: etree._Element, plain: Plain) -> str:
    tag = str(element.tag)
    if tag in _UNSEEN:
        return ""
    if tag in _MEDIA:
        plain.has_media = True
        return ""
    if tag == "img":
        return _picture(element, plain)
    if tag == "math":
        latex = element.findtext(".//annotation[@encoding='application/x-tex']")
        plain.has_media |= not latex
        return rf"\({latex}\)" if latex else ""
    parts = [element.text or ""]
    for child in element:
        parts += [_render(child, plain), child.tail or ""]
    return _laid_out(element, "".join(parts), plain)


def _laid_out(element: etree._Element, inner: str, plain: Plain) -> str:
    tag = str(element.tag)
    if tag in _BLOCKS or tag == "br":
        return _BREAK + inner + _BREAK
    if tag == "pre":
        return _BREAK + inner.expandtabs(4).replace(" ", _SPACE).replace("\n", _BREAK) + _BREAK
    if tag == "li":
        return f"{_BREAK}{_bullet(element)} {inner.strip(_BREAK + ' ' + chr(10))}{_BREAK}"
    if tag in ("td", "th"):
        return inner.replace(_BREAK, " ") + " | "
    if tag == "tr":
        return _BREAK + inner.rstrip().removesuffix("|") + _BREAK
    if tag in _SCRIPTS:
        return _script(inner.strip(), *_SCRIPTS[tag])
    if tag == "a":
        return _link(element.get("href", ""), inner, plain)
    if tag in _MARKED and inner.strip():
        plain.has_marks = True
    return "_____" if tag == "u" and inner.isspace() else inner


def _bullet(item: etree._Element) -> str:
    """Choices often refer to a list's items by number or letter."""
    parent = item.getparent()
    if parent is None or parent.tag != "ol":
        return "-"
    start = parent.get("start", "1")
    number = int(start) if re.fullmatch(r"[0-9]{1,6}", start) else 1
    previous = next(item.itersiblings("li", preceding=True), None)
    if previous is not None:
        number = int(previous.get("data-number", "0")) + 1
    item.set("data-number", str(number))
    style = parent.get("type", "1")
    if style in ("a", "A") and 1 <= number <= 26:
        return f"{chr(ord(style) + number - 1)}."
    if style in ("i", "I") and 1 <= number <= 10:
        numeral = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")[number - 1]
        return f"{numeral.upper() if style == 'I' else numeral}."
    return f"{number}."


def _script(inner: str, sign: str, small_figures: dict[int, int]) -> str:
    if set(inner) <= set(_FIGURES):
        return inner.translate(small_figures)
    if sign == "^" and inner in ("st", "nd", "rd", "th", "er", "ème", "°", "®", "™"):
        return inner
    return sign + inner if len(inner) == 1 else f"{sign}({inner})"


def _link(url: str, inner: str, plain: Plain) -> str:
    plain.has_media |= url.startswith("@@PLUGINFILE@@")
    if url.startswith(("http://", "https://")) and url not in inner:
        return f"{inner} ({url}) " if inner[-1:].isspace() else f"{inner} ({url})"
    return inner


def _picture(element: etree._Element, plain: Plain) -> str:
    alt = " ".join(without_controls(element.get("alt", "")).split())
    kinds = set(element.get("class", "").split())
    if alt and kinds & {"texrender", "equation_image"}:  # A formula that was drawn from this LaTeX.
        return rf"\({alt.removeprefix('LaTeX: ')}\)"
    if "emoticon" not in kinds:
        plain.pictures.append(Picture(url=element.get("src", "").strip(), alt=alt))
    return " "
