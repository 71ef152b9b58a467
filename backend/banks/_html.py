"""HTML as Markdown. Code, lists, tables, powers and emphasis keep their shape, and LaTeX stays as it was written."""

import re
from dataclasses import dataclass, field

from lxml import etree

from ._questions import BLANK, CannotCarry

LATEX = re.compile(r"(?s)\$\$.+?\$\$|\\\((?:(?!\\\().)+?\\\)|\\\[(?:(?!\\\[).)+?\\\]")
# Where a picture stood.
PICTURE = "\ufdd2"
# These stand for layout that must survive the folding of white space.
_BREAK, _SPACE, _BLANK_LINE, _CELL, _ROW = "\x01\x02\x03\x04\x05"
# These go on both sides of a span, until it is known whether Markdown can mark it there.
_BOLD, _ITALIC, _UNDERLINED, _CODE = _SPANS = "\x0e\x0f\x10\x11"
_SPAN = re.compile(f"([{_SPANS}])(.*?)\\1")
_WITHOUT_SPANS = str.maketrans("", "", _SPANS)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_BLOCKS = {"p", "div", "dl", "dt", "dd", "caption", "blockquote", "hr", "figure", "figcaption", "br"}
_BLOCKS |= {"section", "center", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"script", "style", "head", "title", "xml"}
_MEDIA = {"audio", "video", "iframe", "object", "embed", "svg", "canvas", "applet"}
_SAME_AS = {"strong": "b", "em": "i", "ins": "u", "mark": "u", "strike": "s", "del": "s", "tt": "code", "th": "td"}
# Editors write many tags as styles.
_STYLES = {
    r"display:none": "style",
    r"white-space:pre(?!-)": "pre",
    r"vertical-align:super": "sup",
    r"vertical-align:sub": "sub",
    r"text-decoration[^;]*underline": "u",
    r"text-decoration[^;]*line-through": "s",
    r"text-decoration[^;]*overline": "overline",
    r"font-weight:(bold|[7-9]00)": "b",
    r"font-style:italic": "i",
}
_EMPHASIS = {"b": _BOLD, "i": _ITALIC, "u": _UNDERLINED}
_FIGURES = "0123456789+-−"
_SCRIPTS = {
    "sup": ("^", str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")),
    "sub": ("_", str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋")),
}
_MATHML = {
    "mfrac": r"\frac{%s}{%s}",
    "msup": "{%s}^{%s}",
    "msub": "{%s}_{%s}",
    "msubsup": "{%s}_{%s}^{%s}",
    "munder": "{%s}_{%s}",
    "munderover": "{%s}_{%s}^{%s}",
    "mover": r"\overset{%s}{%s}",
    "mroot": r"\sqrt[%s]{%s}",
}


@dataclass(frozen=True, kw_only=True)
class Picture:
    url: str
    alt: str


@dataclass
class Plain:
    """Markdown, and what its source held that Markdown cannot."""

    text: str = ""
    # The same, with no emphasis and no backticks round a span of code.
    words: str = ""
    pictures: list[Picture] = field(default_factory=list)
    # Sound, video, a drawing or an attached file.
    has_media: bool = False
    is_underlined: bool = False
    notes: list[str] = field(default_factory=list)


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def without_pictures(text: str) -> str:
    return re.sub(f"(?m)^{PICTURE}\\s?| ?{PICTURE}", "", text).strip()


def from_html(source: str) -> Plain:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True)
    # Pasted pages bring their own ends, after which the parser would read no more.
    body = re.sub(r"(?i)</?(html|body)\b[^<>]*>", "", source)
    page = etree.fromstring(f"<html><body>{body}".encode(), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise CannotCarry("its HTML is nested too deeply")
    plain = Plain()
    rendered = re.sub(f"[{_CELL}{_ROW}]", _BREAK, _render(page, plain))
    text = "\n".join(line.replace(_SPACE, " ").rstrip() for line in _lines(rendered))
    text = re.sub(f"\n*({_BLANK_LINE}\n*)+", "\n\n", text).strip()
    text = LATEX.sub(lambda maths: maths[0].translate(_WITHOUT_SPANS), text)
    text = re.sub(f"([{_SPANS}])( ?)\\1", r"\2", text)
    plain.text = without_controls(_SPAN.sub(_span, text))
    plain.words = without_controls(text)
    return plain


def _lines(rendered: str) -> list[str]:
    """Without the empty ones. Editors indent with no-break spaces, which a browser does not fold."""
    lines = []
    for line in rendered.split(_BREAK):
        if words := " ".join(line.split()):
            indentation = line[: len(line) - len(line.lstrip())].lstrip(" \t\r\n")
            lines.append(_SPACE * len(indentation) * (len(indentation) > 1) + words)
    return lines


def _span(found: re.Match[str]) -> str:
    sign, words = found[1], without_controls(found[2])
    if sign == _CODE:
        return f"`` {words} ``" if "`" in words else f"`{words}`"
    before, after = found.string[: found.start()][-1:], found.string[found.end() : found.end() + 1]
    if re.fullmatch(r"[\s(\"'“‘¿¡]?", before) and re.fullmatch(r"[\s.,;:!?)\"'”’]?", after) and "*" not in words:
        stars = "*" if sign == _ITALIC else "**"
        return stars + words + stars
    # Within a word or a formula, stars would be read as "times".
    return f"[{words}]" if sign == _UNDERLINED else words


def _render(element: etree._Element, plain: Plain) -> str:
    tag = _SAME_AS.get(str(element.tag), str(element.tag))
    style = element.get("style", "").replace(" ", "").lower()
    styled = next((name for pattern, name in _STYLES.items() if re.search(pattern, style)), "")
    if tag in _UNSEEN or styled in _UNSEEN:
        return ""
    if tag in _MEDIA:
        plain.has_media = True
        return ""
    if tag == "img":
        return _picture(element, plain)
    if tag == "math":
        latex = element.findtext(".//annotation[@encoding='application/x-tex']") or _latex(element, plain)
        return rf"\({latex}\)"
    parts = [without_controls(element.text or "")]
    for child in element:
        parts += [_render(child, plain), without_controls(child.tail or "")]
    inner = "".join(parts)
    if styled == "pre":
        inner = _preserved(inner)
    elif styled:
        inner = _inline(styled, inner, plain)
    if inner.strip() and _is_coloured(f"{style};color:{element.get('color', '').lower()}"):
        plain.notes.append("its colours are lost")
    if tag in ("p", "div") and (margin := re.search(r"(?:padding|margin)-left:(\d{2,3})px", style)):
        inner = "\xa0" * 4 * round(int(margin[1]) / 35) + inner.lstrip(" \n")
    return _laid_out(tag, element, inner, plain)


def _is_coloured(style: str) -> bool:
    """Pasted text is full of blacks and greys, which mean nothing."""
    for colour in re.findall(r"color:([^;]+)", style):
        levels = [int(level, 16) for level in re.findall(r"[0-9a-f]{2}", colour)] if colour[0] == "#" else []
        levels = levels or [int(level) for level in re.findall(r"\d{1,3}", colour)]
        if colour in ("red", "blue", "green", "yellow") or (levels and max(levels[:3]) - min(levels[:3]) > 90):
            return True
    return False


def _laid_out(tag: str, element: etree._Element, inner: str, plain: Plain) -> str:
    if tag == "pre" or (tag == "code" and re.search(f"[\n{_BREAK}]", inner.strip()) and not _is_in_code(element)):
        return inner + _BREAK if _is_in_code(element) else _fenced(_preserved(inner))
    if tag in _BLOCKS:
        is_code = tag in ("p", "div") and not _is_in_code(element) and _looks_like_code(inner)
        return _fenced(_BREAK.join(_lines(inner))) if is_code else _BREAK + inner + _BREAK
    if tag in ("ul", "ol"):
        is_nested = next(element.iterancestors("li"), None) is not None
        return _BREAK + inner + _BREAK + ("" if is_nested else _BLANK_LINE + _BREAK)
    if tag == "li":
        bullet = _bullet(element)
        return f"{_BREAK}{bullet} {(_BREAK + _SPACE * (len(bullet) + 1)).join(_lines(inner))}{_BREAK}"
    if tag == "td":
        span = element.get("colspan", "")
        return inner + _CELL * (int(span) if re.fullmatch("[2-9]", span) else 1)
    if tag == "tr":
        return inner + _ROW
    if tag == "table":
        return _table(inner)
    if tag == "a":
        return _link(element.get("href", ""), inner, plain)
    return _inline(tag, inner, plain)


def _inline(tag: str, inner: str, plain: Plain) -> str:
    if not inner.strip():
        return BLANK if tag == "u" and inner else inner
    if tag in _SCRIPTS:
        return _script(inner.translate(_WITHOUT_SPANS).strip(), *_SCRIPTS[tag])
    if tag == "s":
        return f"~~{inner}~~"
    if tag == "overline":
        return re.sub(r"\w", "\\g<0>\u0305", inner)
    if tag == "code":
        return _marked(inner.translate(_WITHOUT_SPANS), _CODE)
    if tag == "u":
        plain.is_underlined = True
        plain.notes.append("its underlining is shown in bold, or in square brackets within a word")
        return _marked(inner.translate(_WITHOUT_SPANS), _UNDERLINED)
    # Of two spans, the inner one says more.
    if tag in _EMPHASIS and not re.search(f"[{_SPANS}{_BLANK_LINE}{_CELL}{PICTURE}`]", inner):
        return _marked(inner, _EMPHASIS[tag])
    return inner


def _marked(inner: str, sign: str) -> str:
    """Line by line, and without the space at each end."""
    return re.sub(f"[^\\s{_BREAK}{_SPACE}]([^{_BREAK}]*[^\\s{_BREAK}{_SPACE}])?", f"{sign}\\g<0>{sign}", inner)


def _is_in_code(element: etree._Element) -> bool:
    return next(element.iterancestors("pre", "code"), None) is not None


def _looks_like_code(inner: str) -> bool:
    """An indented line, after one that opens a block."""
    has_block = re.search(f"[:{{)] *{_BREAK}+[ \n]*\xa0[\xa0 ]", inner)
    return bool(has_block) and not re.search(f"```|[{PICTURE}{_BLANK_LINE}]", inner) and not LATEX.search(inner)


def _preserved(inner: str) -> str:
    lines = re.split(f"\n|{_BREAK}{{1,2}}\n?", inner)
    return _BREAK.join(re.sub(r"\s", _SPACE, line.expandtabs(4)) or _SPACE * (len(lines) > 1) for line in lines)


def _fenced(code: str) -> str:
    code = re.sub(f"^[{_SPACE}{_BREAK}]*{_BREAK}", "", code.translate(_WITHOUT_SPANS)).rstrip(_SPACE + _BREAK)
    # Editors also use <pre> for a formula, or as a mere style.
    if not code or LATEX.search(code):
        return _BREAK + code + _BREAK
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
    return _BREAK.join(["", fence, code, fence, ""])


def _table(inner: str) -> str:
    """One that only lays out a page, with one column or with blocks in its cells, is read cell by cell."""
    rows = [row.split(_CELL)[:-1] for row in inner.split(_ROW)]
    width = max(map(len, rows))
    has_loose_text = any(_lines(row.split(_CELL)[-1]) for row in inner.split(_ROW))
    if width < 2 or has_loose_text or re.search(f"```|{_BLANK_LINE}", inner):
        return _BREAK + re.sub(f"[{_CELL}{_ROW}]", _BREAK, inner) + _BREAK
    lines = []
    for row in filter(None, rows):
        cells = [" ".join(_lines(cell)).replace("|", r"\|") for cell in row + [""] * (width - len(row))]
        lines.append(f"| {' | '.join(cells)} |")
    lines.insert(1, "|" + " --- |" * width)
    return _BREAK.join(["", _BLANK_LINE, *lines, _BLANK_LINE, ""])


def _latex(element: etree._Element, plain: Plain) -> str:
    """MathML as LaTeX."""
    tag = str(element.tag)
    parts = [_latex(child, plain) for child in element if not str(child.tag).startswith("annotation")]
    if tag in _MATHML and len(parts) == _MATHML[tag].count("%s"):
        return _MATHML[tag] % tuple(reversed(parts) if tag in ("mroot", "mover") else parts)
    plain.has_media |= tag in _MATHML or tag in ("mmultiscripts", "menclose", "mstack", "mlongdiv")
    text = re.sub(r"[{}%#&_$]", r"\\\g<0>", without_controls(element.text or "").strip())
    if tag == "mtext":
        return rf"\text{{ {text} }}"
    if tag == "msqrt":
        return rf"\sqrt{{{' '.join(parts)}}}"
    if tag == "mfenced":
        opening, closing = (re.sub("[{}]", r"\\\g<0>", element.get(*end)) for end in (("open", "("), ("close", ")")))
        return opening + ", ".join(parts) + closing
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    return text + (" & " if tag == "mtr" else "").join(parts)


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
    if "emoticon" in kinds:
        return " "
    plain.pictures.append(Picture(url=element.get("src", "").strip(), alt=alt))
    return f" {PICTURE} "
