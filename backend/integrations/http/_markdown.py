"""A course's or a model's Markdown as HTML. A learner's own words never come here."""

from collections.abc import Sequence

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from ...languages.markdown import parse, parse_line
from ._mathml import as_mathml

# What scrolls sideways must be within the keyboard's reach.
_CODE = Markup('<pre dir="ltr" tabindex="0"><code>{}</code></pre>')
_TAGS = {
    "paragraph_open": '<p dir="auto">',
    "bullet_list_open": '<ul dir="auto">',
    # A message's headings are no part of the page's outline.
    "heading_open": '<p class="heading" dir="auto">',
    "heading_close": "</p>",
    "table_open": '<table tabindex="0">',
    # Their alignment would be an inline style, which the pages' policy refuses.
    "th_open": "<th>",
    "td_open": "<td>",
}


def as_html(text: str) -> Markup:
    return _html(parse(text))


def as_html_line(text: str) -> Markup:
    """With no blocks, so that it can stand in a button or a label."""
    return _html(parse_line(text))


def _html(tokens: Sequence[Token]) -> Markup:
    return Markup().join(map(_element, tokens))


def _element(token: Token) -> Markup:
    match token.type:
        case "inline":
            return _html(token.children or [])
        case "text":
            return escape(token.content)
        case "maths":
            return as_mathml(token.content)
        case "code_inline":
            return Markup('<code dir="ltr">{}</code>').format(token.content)
        case "fence" | "code_block":
            return _CODE.format(token.content.rstrip("\n"))
    slash = "/" if token.nesting < 0 else ""
    return Markup(_TAGS.get(token.type) or f"<{slash}{token.tag}{RendererHTML.renderAttrs(token)}>")
