"""Slips of notation in a model's JSON that have only one reading.

`json_repair` accepts comments and curly quotes too, but it guesses: it closes a list that was cut off, and can cut
short or alter a sound string beside a slip. So it mends only the selector's reply, whose one word can be checked.
"""

import json
import re

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_OUTSIDE_AN_OBJECT = re.compile(rf"(?P<comment>(?<![^\s}}])(?:{_COMMENT}))|\{{", re.DOTALL)
# A curly quote ends a string only where JSON goes on, since the text may quote something itself.
_JSON_GOES_ON = r"""(?=\s*+(?:[:}\]#/]|,\s*+(?:["'“‘}\]#/]|\w++\s*+:)|\Z))"""
# A string that is never closed takes the rest, so that no text is scanned twice.
_INSIDE_AN_OBJECT = re.compile(
    rf"""
      (?P<straight> "(?:[^"\\]|\\.)*+"? | (?<!\w)'(?:[^'\\]|\\.)*+'? )
    | [“”] (?: (?P<double>.*?) [”“"]{_JSON_GOES_ON} | .* )
    | ‘ (?: (?P<single>.*?) ’{_JSON_GOES_ON} | .* )
    | (?P<comment> {_COMMENT} | \#[^\n]* )
    | [{{}}]
    """,
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"""(\\(?:["'\\/bfnrt]|u[0-9a-fA-F]{4}))|\\""")

# JSON reads the \f of \frac as a form feed. That, a backspace or a return before a letter is never meant as one.
# A tab or a new line often is, so what follows it must complete a command.
_EATEN_COMMAND = re.compile(
    r"""
      [\f\x08] (?=[a-zA-Z]) | \r (?=[a-z])
    | \t (?= (?:imes|heta|an|anh|au|o|op|ext[a-z]*|frac|binom|ilde|riangle[a-z]*|herefore|hinspace) (?![a-zA-Z]) )
    | \n (?= (?:eq|abla|otin|ewline|leq|geq|less|gtr|mid|parallel|subseteq|exists|onumber|earrow) (?![a-zA-Z]) )
    """,
    re.VERBOSE,
)
# These could also start a line ("e.g.", "not", "u = 3"), so they count only within inline maths.
_EATEN_IN_MATHS = re.compile(r"\n(?=(?:e|u|i|eg|ot)(?![a-zA-Z.)]))")
_INLINE_MATHS = re.compile(r"(?<!\$)\$(?![ $])[^$]{1,200}(?<!\s)\$(?![\d$])|\\\(.{1,200}?\\\)", re.DOTALL)


def tidy_json(text: str) -> str:
    """Without comments, with curly-quoted strings made straight, and with stray backslashes escaped."""
    tidied: list[str] = []
    depth = position = 0
    while token := (_INSIDE_AN_OBJECT if depth else _OUTSIDE_AN_OBJECT).search(text, position):
        tidied += [text[position : token.start()], _tidy_token(token)]
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        position = token.end()
    return "".join([*tidied, text[position:]])


def _tidy_token(token: re.Match[str]) -> str:
    if token.lastgroup == "comment":
        return " "
    if token.lastgroup == "straight":
        return _escape_strays(token[0])
    if token.lastgroup in ("double", "single"):
        inside = re.sub(r'(\\.)|"', lambda found: found[1] or r"\"", _escape_strays(token[token.lastgroup]))
        return f'"{inside}"'
    return token[0]


def _escape_strays(string: str) -> str:
    return _ESCAPE.sub(lambda found: found[1] or r"\\", string)


def restore_latex(text: str) -> str:
    r"""Give back the backslashes that JSON took for escapes, as in `\frac` and `\times`."""
    text = _EATEN_COMMAND.sub(_as_typed, text)
    return _INLINE_MATHS.sub(lambda maths: _EATEN_IN_MATHS.sub(_as_typed, maths[0]), text)


def _as_typed(control: re.Match[str]) -> str:
    return json.dumps(control[0]).strip('"')
