"""A bank's text, in whichever markup it has, as the Markdown of a course."""

import html
import re
from dataclasses import replace
from functools import cache, lru_cache
from urllib.parse import unquote

from markdown_it import MarkdownIt

from ..courses.validation import MAX_TEXT_CHARS
from ._html import LATEX, PICTURE, Plain, from_html, without_controls
from ._questions import MAX_MARKUP_CHARS, TOO_LONG, CannotCarry, Text

_NOT_MARKDOWN = re.compile(LATEX.pattern + r"|\$[^\s$][^$\n]*\$|_{4,}")
_TAG = re.compile(
    r"<(?:(/?)([a-zA-Z][\w:-]*)(?=\s*/?>|\s+(?:[\w:-]+\s*=|controls|nowrap|hidden|border|allowfull))"
    r"|(!--|!\[|(?i:!doctype)|\?xml))?"
)
_MAY_BE_UNCLOSED = {"br", "hr", "img", "p", "li", "td", "th", "tr", "input", "source", "embed", "col", "meta", "wbr"}
_MAY_BE_UNCLOSED |= {"mspace", "none", "mprescripts"}
# Editors leave these ends lying about.
_MAY_BE_UNOPENED = {"p", "div", "span", "font", "br", "body", "html", "table", "ul", "ol", "li", "td", "tr"}
# Tags that format nothing, or a pair that is only named, as in "<b> and </b>".
_IS_ABOUT_TAGS = re.compile(r"(?i)</?(head|title|script|form|select|button)\b|(^|\s)<(\w+)> ?(and|or|\.\.\.|…)? ?</\3>")
NAMES_MARKUP = re.compile(r"(?i)(?<![./\w])(x?html\d?|xml|tags?|markup|entity|etiquetas?|balises?)\b")
_PICTURE_DATA = re.compile(r"(?<=[\"'(])data:image/[\w.+-]{1,20};base64,([\w+/=%\s]*+)")
_FILES = "@@PLUGINFILE@@"


@lru_cache(maxsize=32)  # The questions made from one question's gaps or pairs share their texts.
def as_plain(text: Text) -> Plain:
    """Raises `CannotCarry` for markup that is too long or too deep."""
    files = dict(text.files)

    def set_aside(picture: re.Match[str]) -> str:
        name = f"/{len(files)}.inline"
        files[name] = unquote(picture[1])
        return _FILES + name

    source = text.source if text.markup == "plain" else _PICTURE_DATA.sub(set_aside, text.source)
    if len(source) > MAX_MARKUP_CHARS:
        raise CannotCarry(TOO_LONG)
    plain = _read(replace(text, source=without_controls(source).replace(PICTURE, "")))
    plain.pictures = [replace(picture, url=_address(picture.url, files)) for picture in plain.pictures]
    return plain


def as_written(text: Text) -> Plain:
    """For typed text, in which tags turn out to be what is asked about."""
    read = re.sub(r"&#?\w{1,30};", lambda entity: html.unescape(entity[0]), text.source)
    words = without_controls(read).replace("\xa0", " ").strip()
    return Plain(words, words)


def _read(text: Text) -> Plain:
    source = text.source
    if text.markup == "plain" or not source.strip():
        return Plain(source.strip(), source.strip())
    if text.markup == "markdown":
        return from_html(_with_stray_signs_escaped(_markdown_as_html(source)))
    if text.markup == "html":
        return from_html(_with_stray_signs_escaped(source))
    is_about_tags = _IS_ABOUT_TAGS.search(source) or NAMES_MARKUP.search(re.sub("<[^<>]*>", "", source))
    is_laid_out = re.search(r"\A<p\b|</(pre|code)>|&lt;|\S<br ?/?>|@@PLUGINFILE@@", source)
    if not _has_formatting(source) or (is_about_tags and not is_laid_out):
        return as_written(text)
    indented = re.sub(r"(?m)^[ \t]+(?=[^<\s])", lambda space: "\xa0" * len(space[0].expandtabs(4)), source)
    return from_html(_with_stray_signs_escaped(re.sub(r"(?<!>)\n(?![ \t]*<)", "<br>", indented)))


def _has_formatting(source: str) -> bool:
    """A lone tag, such as </b>, formats nothing."""
    opened, closed = (set(re.findall(tag, source.lower())) for tag in (r"<([a-z]\w*)[\s>]", r"</([a-z]\w*)>"))
    return bool(opened & closed or re.search(r"(?i)<img\s|\S\s*</?br ?/?>", source))


def _address(url: str, files: dict[str, str]) -> str:
    """A file of the bank's becomes a data URL. What it holds is checked later."""
    path = unquote(url.removeprefix(_FILES).partition("?")[0])
    content = files.get(path) or files.get(f"/{path}")
    return f"data:;base64,{content}" if content else url.replace(" ", "%20")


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
        return f"\x01{len(set_aside) - 1}\x02"

    rendered = _markdown().render(_NOT_MARKDOWN.sub(numbered, source))
    return re.sub(r"\x01(\d+)\x02", lambda number: set_aside[int(number[1])], rendered)


def _with_stray_signs_escaped(source: str) -> str:
    """The < of `a<b`, `List<String>` or a lone `</b>` starts no tag, and a parser would swallow what follows it."""
    closed = _MAY_BE_UNCLOSED | set(re.findall(r"</([\w:-]+)\s*>", source.lower()))
    opened = _MAY_BE_UNOPENED | set(re.findall(r"<([\w:-]+)", source.lower()))

    def kept_if_tag(found: re.Match[str]) -> str:
        name = (found[2] or "").lower()
        has_attributes = source[found.end() : found.end() + 1].isspace()
        is_tag = name in opened if found[1] else found[3] or name in closed or (name and has_attributes)
        return found[0] if is_tag else "&lt;" + found[0][1:]

    return _TAG.sub(kept_if_tag, source)
