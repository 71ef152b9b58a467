"""Maths as text: LaTeX made readable, and the many ways of typing one thing made the same."""

import re
from functools import cache, lru_cache
from typing import Any

from ..unicode import normalize

# Single dollars count only around something plainly LaTeX, so that prices stay prices.
MATHS = re.compile(r"\$\$(.+?)\$\$|\\\((.+?)\\\)|\\\[(.+?)\\\]|\$(?!\s)([^$\n]*[\\^][^$\n]*)(?<!\s)\$(?!\d)", re.S)
# What keeps prices apart from maths: no space just inside either dollar, and no digit just outside.
# A letter may follow only a finished formula, so that `$n$th` is maths and `$HOME/$USER` is not.
SINGLE_DOLLARS = re.compile(r"(?<![\d$])\$(?!\s)((?:\\.|[^$\\`\n])+)(?<!\s)(?:(?<=[\w}])\$(?!\d)|\$(?![\da-zA-Z]))")
_MAX_LATEX_CHARS = 2000
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_RAISE = str.maketrans("0123456789-", _SUPERSCRIPTS)
_LOWER = str.maketrans(_SUPERSCRIPTS, "0123456789-")
_SAME_SIGNS = str.maketrans("−–—‐×·⋅∙∗÷⁄∕’‘“”", "----*****///''\"\"", "\u200b\ufeff")


def _grouped(text: str, *, strict: bool = False) -> str:
    atom = r"[\d.]+|[^\W\d]" if strict else r"-?[\w.]+"
    return text if re.fullmatch(atom, text) or re.fullmatch(r"\([^()]*\)", text) else f"({text})"


@cache
def _converter() -> Any:
    from pylatexenc import latex2text, latexwalker, macrospec

    def arguments(node: Any, converter: Any) -> list[str]:
        return [converter.nodelist_to_text([part]).strip() if part else "" for part in node.nodeargd.argnlist]

    def fraction(node: Any, l2tobj: Any) -> str:
        top, bottom = arguments(node, l2tobj)
        return f"\x01{_grouped(top)}/{_grouped(bottom, strict=True)}\x02"

    def root(node: Any, l2tobj: Any) -> str:
        degree, under = arguments(node, l2tobj)
        return f"{degree.strip('[]').translate(_RAISE)}√{_grouped(under, strict=True)}"

    fractions = ("frac", "dfrac", "tfrac")
    reading = latexwalker.get_default_latex_context_db()
    reading.add_context_category("ours", prepend=True, macros=[macrospec.MacroSpec(n, "{{") for n in fractions])
    writing = latex2text.get_default_latex_context_db()
    macros = {"sqrt": root, "neq": "≠", "ne": "≠", "leq": "≤", "le": "≤", "geq": "≥", "ge": "≥"}
    writing.add_context_category(
        "ours",
        prepend=True,
        macros=[latex2text.MacroTextSpec(*macro) for macro in (macros | dict.fromkeys(fractions, fraction)).items()],
    )
    converter = latex2text.LatexNodes2Text(writing, strict_latex_spaces=True)
    # Tolerant parsing takes exponential time on unclosed braces.
    return lambda latex: converter.latex_to_text(latex, latex_context=reading, tolerant_parsing=False)


def _settle_fractions(text: str) -> str:
    """Bracket each fraction (marked \\x01…\\x02) only where its neighbours would change its meaning."""

    def settle(match: re.Match[str]) -> str:
        before, after = match.string[: match.start()], match.string[match.end() :]
        if before[-1:].isdigit() and re.fullmatch(r"\d+/\d+", match[1]):
            return f" {match[1]}"  # A mixed number.
        crowded = re.search(r"[\w)/^\x02]$", before) or re.match(r"\s?[\w(\x01]|[/^]", after)
        return f"({match[1]})" if crowded else match[1]

    while (settled := re.sub(r"\x01([^\x01\x02]*)\x02", settle, text, count=1)) != text:
        text = settled
    return text


@lru_cache(maxsize=4096)
def _from_latex(latex: str) -> str:
    if "\\" not in latex and "{" not in latex:
        return latex
    if len(latex) > _MAX_LATEX_CHARS:
        return latex
    prepared = re.sub(r"\^\{([^{}]*)\}", lambda power: "^" + _grouped(power[1], strict=True), latex)
    prepared = re.sub(r"(\\(?:leq?|geq?|neq?)) ", r"\1{} ", prepared)
    try:
        return _settle_fractions(_converter()(re.sub(r"(?<!\\)%", r"\\%", prepared)))
    except Exception:  # Unfinished LaTeX fails in many ways, and is then just text.
        return latex


def without_latex(text: str) -> str:
    return MATHS.sub(lambda maths: _from_latex(maths[maths.lastindex or 0]), text)


def with_plain_dollars(text: str) -> str:
    """`$15$` becomes `\\(15\\)`, which `MATHS` cannot take for a price. `comparable` must not do this."""
    return SINGLE_DOLLARS.sub(r"\\(\1\\)", text)


def readable(text: str) -> str:
    """For a terminal or a page: `$$\\frac{3}{4} x^2$$` becomes `(3/4) x²`."""
    return MATHS.sub(lambda maths: readable_latex(maths[maths.lastindex or 0]), text)


def readable_latex(latex: str) -> str:
    """As `readable`, for what stands between the dollars."""
    plain = _from_latex(latex)
    return re.sub(r"\^(?:(\d+)(?!\.\d)|\((-\d+)\))", lambda power: (power[1] or power[2]).translate(_RAISE), plain)


def as_typed(text: str) -> str:
    """Lower case, with plain keyboard signs: `1½ × X²` becomes `1 1/2 * x^2`."""
    return with_plain_signs(text).casefold()


def with_plain_signs(text: str) -> str:
    """As `as_typed`, but in the same case, which tells mW from MW."""
    text = without_latex(text)
    if re.search(r"\\[a-z]{2}", text):
        text = _from_latex(text)
    text = re.sub(f"[{_SUPERSCRIPTS}]+", lambda power: "^" + power[0].translate(_LOWER), text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = re.sub(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?![\d/]))", "", text)
    text = normalize("NFKC", text).translate(_SAME_SIGNS)
    return " ".join(text.replace("**", "^").split())


@lru_cache(maxsize=4096)
def comparable(text: str) -> str:
    """A form in which two typings of the same words or symbols are equal. Stored question ids are digests of it."""
    text = as_typed(text)
    text = text.strip("\"' ").lstrip("¡¿").rstrip(".!? ") or text
    text = re.sub(r"\b(infinity|infty|inf|oo)\b", "∞", text).replace("<=", "≤").replace(">=", "≥").replace("!=", "≠")
    text = re.sub(r"(?<=\d) ?x ?(?=\d)", "*", re.sub(r"(?<![a-z])pi\b", "π", text))
    text = re.sub(r"√\(([\d.]+|\w)\)", r"√\1", text.replace("sqrt", "√"))
    text = re.sub(r"\((-?[\w.]+)\)(?=/)|(?<=/)\(([\d.]+|\w)\)", lambda atom: atom[1] or atom[2], text)
    text = re.sub(r"(?<=[^\W\d]{2})(-(?=[^\W\d]{2})|[,.](?= |$))", " ", text)
    # A space matters only between digits: 1 1/2 is not 11/2.
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(text.split()))
