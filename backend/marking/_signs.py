"""The signs in a text. Each one counts, unless it is known to be the punctuation of prose."""

import re

from ..languages.language import LETTER
from ..maths.expression import FUNCTION_NAMES
from ..maths.text import with_plain_dollars, without_latex
from ..unicode import normalize

_TOKEN = re.compile(rf"{LETTER}+|\S")
_STRAIGHT_QUOTES = str.maketrans("’‘“”", "''\"\"", "\u200b\ufeff")
_AS_CODE = re.compile(r"```(?:[\w+#-]*\n)?(.+)```|`([^`]+)`", re.S)
_PROSE = re.compile(
    rf"[,।¡¿]|[.;](?= )|(?<!\.)\.$| [&-] |(?<={LETTER})[-'&](?={LETTER})|(?<=s)'(?= |$)|(?<=\b[A-Z])\.(?=[A-Z]\b)"
    r"|(?<=\w )\([\w ,.'-]+\)|\((?:[IV]+|e?s)\)"  # An aside, iron(II) and cell(s).
)
# What a learner may put round words, though in a key it would count.
_LOOSE_PROSE = re.compile(r'"|: |^- |^\([\w ]+\)$|(?<=\b[a-z])\.(?=[a-z]\b)')
_EXCLAIMED = re.compile(r"(?<=[^\W\d]{2})[!?]+(?= |$)")
_CODE = re.compile(
    r"[a-z]{2}[A-Z][a-z]{2}|^(?:if|elif|while|for|switch|catch|return|print|sizeof) \(|^0\d+$"
    # Statements, queries and commands that are only words.
    r"|^for \w+ in \w+$|^(?:from \w+ )?import \w+(?: as \w+)?$|^return \w$|^a (?:is|in) \w+$|^\w not in "
    r"|[a-z] (?:True|False|None)$|^(?:SELECT|INSERT|UPDATE|DELETE|CREATE|DROP|ALTER) | JOIN$"
    r"|^(?:git|npm|pip|sudo|docker|mkdir|chmod|grep|ls|rm|mv|def|elif) "
)
_ONLY_IN_CODE = re.compile(r"[_(\[{=;@]|(?<!\S)[-/]+\w|\w\.[a-zA-Z]|\b[a-z]{2,}[A-Z]|\w->|\b\w ->")
# The grammar of maths could read these, but they are calls, subscripts, declarations, operators and strings of digits.
_NOT_MATHS = re.compile(
    r"(?:[a-zA-Z]\([\w ,]*\)|[a-z]\([a-z]\(|(?:\b[fg]|[a-z]{3})\(|[a-z]\[|[-+*/=]=)(?!.*=)"
    r"|\+\+|(?<![\d)])--(?!\d)|^0\d+$|^int\b"
)


def has_signs(text: str) -> bool:
    """Whether it is more than words and their punctuation, as code and symbols are."""
    if " " in text or not text[:1].islower():  # "Stop!" is prose, and "println!" is not.
        text = _EXCLAIMED.sub("", text)
    return bool(_CODE.search(text) or re.search(rf"_|(?!{LETTER})\S", _PROSE.sub(" ", text)))


def adds_signs(typed: str) -> bool:
    return has_signs(_LOOSE_PROSE.sub(" ", typed).strip())


def is_code(key: str) -> bool:
    return has_signs(key) and bool(_ONLY_IN_CODE.search(key))


def only_looks_like_maths(key: str) -> bool:
    return bool(_NOT_MATHS.search(re.sub(f"(?i){FUNCTION_NAMES}|pi", "√", key)))


def tokens(text: str) -> list[str]:
    """Its words and signs, whatever the spacing between them."""
    return _TOKEN.findall(normalize("NFC", text).translate(_STRAIGHT_QUOTES))


def is_verbatim(text: str, key: str, *, in_any_case: bool = False) -> bool:
    """Whether the text is the key, but for spacing and for the Markdown that sets either off as code or maths."""

    def readings(written: str) -> set[tuple[str, ...]]:
        as_code = _AS_CODE.fullmatch(written.strip())
        shown = (as_code[1] or as_code[2]) if as_code else without_latex(with_plain_dollars(written))
        return {tuple(tokens(each.lower() if in_any_case else each)) for each in (written, shown)}

    return any(readings(text) & readings(key))
