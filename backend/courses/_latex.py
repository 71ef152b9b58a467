r"""LaTeX that JSON, or YAML's double quotes, took for an escape: `\frac` arrives as a form feed and `rac`."""

import re

_LETTERS = {"\a": "a", "\b": "b", "\x1b": "e", "\f": "f", "\v": "v", "\n": "n", "\r": "r", "\t": "t"}
# No course means these characters.
_NEVER_MEANT = re.compile("[\a\b\x1b\f\v](?=[a-z]{2})")
# These may be meant, so they count only at the start of a known command, in a text that has maths.
_COMMANDS = re.compile(
    "(?:\t(?=(?:imes|ext|extbf|extit|extrm|frac|heta|an|au|o|riangle|ilde)(?![a-zA-Z]))"
    "|\r(?=(?:ight|ightarrow|ho|angle|floor|ceil)(?![a-zA-Z]))"
    "|\n(?=(?:eq|otin|abla)(?![a-zA-Z])))"
)
_MATHS = re.compile(r"\$[^$]+\$|\\[(\[a-zA-Z]")


def with_backslashes_restored(text: str) -> str:
    text = _NEVER_MEANT.sub(_as_typed, text)
    if _COMMANDS.search(text) and _MATHS.search(text):
        return _COMMANDS.sub(_as_typed, text)
    return text


def _as_typed(escape: re.Match[str]) -> str:
    return "\\" + _LETTERS[escape[0]]
