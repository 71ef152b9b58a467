"""Places where valid YAML says something other than what its author typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import yaml

from ._latex import with_backslashes_restored
from ._tree import LOADER

_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_ESCAPED_BY_MISTAKE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x85\u2028\u2029]")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d+)?|\.\d+)")
_PROSE_KEYS = ("title", "prompt", "explanation", "simpler", "reference", "hints", "alt")
_MOST_CHARS_SHOWN = 40


@dataclass(frozen=True, kw_only=True)
class Trap:
    line: int
    # The id of the problem, topic or course that it is in.
    part: str
    warning: str


def find_traps(text: str) -> list[Trap]:
    """`text` is the YAML of a valid course, so its depth and size are within the reader's limits."""
    finder = _Finder(_LINE_BREAK.split(text))
    for document in yaml.compose_all(text, LOADER):
        finder.visit(document, key="", part="")
    return sorted(finder.traps, key=lambda trap: trap.line)


class _Finder:
    def __init__(self, lines: list[str]) -> None:
        self.traps: list[Trap] = []
        self._lines = lines
        self._visited: set[yaml.Node] = set()
        self._aliases = set(re.findall(r"\*([\w-]+)", "\n".join(lines)))

    def visit(self, node: yaml.Node, *, key: str, part: str) -> None:
        if node in self._visited:  # An alias.
            return
        self._visited.add(node)
        if isinstance(node, yaml.MappingNode):
            fields = {name.value: value for name, value in node.value}
            if key != "mistakes" and "id" in fields:
                part = fields["id"].value
            for name, value in node.value:
                # Where there are choices, a list of answers names some of them.
                is_choice = name.value == "answer" and "choices" in fields and fields["choices"].value
                self.visit(value, key="choices" if is_choice else name.value, part=part)
            warnings = _split_mistakes(node) if key == "mistakes" else iter(())
        elif isinstance(node, yaml.SequenceNode):
            for member in node.value:
                self.visit(member, key=key, part=part)
            warnings = _split_entries(node, key)
        else:
            assert isinstance(node, yaml.ScalarNode)
            warnings = self._lost_text(node, key)
        self.traps += [Trap(line=node.start_mark.line + 1, part=part, warning=warning) for warning in warnings]

    def _lost_text(self, node: yaml.ScalarNode, key: str) -> Iterator[str]:
        text = node.value
        if node.style == '"' and (with_backslashes_restored(text) != text or _ESCAPED_BY_MISTAKE.search(text)):
            yield "In double quotes, a backslash starts an escape, such as \\t for a tab. Put LaTeX in single quotes."
        if node.style:
            return
        start = self._from(node.start_mark).partition(" ")[0]
        is_unused_anchor = start.startswith("&") and start[1:] not in self._aliases
        if is_unused_anchor or (start.startswith("!") and not start.startswith("!!")):
            yield f"{start!r} is dropped, since YAML gives {start[0]} a meaning. Put the text in single quotes."
        rest = self._from(node.end_mark)
        is_unfinished_prose = key in _PROSE_KEYS and not text.endswith((".", "?", "!"))
        if re.match(r"[ \t]+#\S", rest) or (rest.startswith(" #") and is_unfinished_prose):
            yield f"{rest.strip()!r} is dropped, since # starts a comment. Put the whole text in single quotes."

    def _from(self, mark: yaml.Mark) -> str:
        line = self._lines[mark.line] if mark.line < len(self._lines) else ""
        return line[mark.column : mark.column + _MOST_CHARS_SHOWN]


def _split_mistakes(node: yaml.MappingNode) -> Iterator[str]:
    if node.flow_style and any(shows.value == "" for _, shows in node.value):
        yield "In braces, a comma starts another mistake. Put a text that holds a comma in single quotes."


def _split_entries(node: yaml.SequenceNode, key: str) -> Iterator[str]:
    if not node.flow_style:
        return
    for first, second in pairwise(node.value):
        if _is_unquoted(first) and _is_unquoted(second) and _belong_together(first, second, key):
            left, right = first.value[-_MOST_CHARS_SHOWN:], second.value[:_MOST_CHARS_SHOWN]
            yield f"The comma makes two entries, {left!r} and {right!r}. Put each entry in single quotes."
            return
    if key == "answer" and _is_like_an_interval(node.value):
        low, high = (member.value for member in node.value)
        yield (
            f"This accepts {low} alone, and {high} alone. For one answer write '[{low}, {high}]' in quotes; "
            f"for two, write ['{low}', '{high}']."
        )


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _belong_together(first: yaml.Node, second: yaml.Node, key: str) -> bool:
    left, right = first.value, second.value
    if left.count("(") > left.count(")"):
        return True
    touch = (first.end_mark.line, first.end_mark.column + 1) == (second.start_mark.line, second.start_mark.column)
    if touch and left[-1:].isdigit():
        # Thousands anywhere; and a decimal comma, though not among choices, where [1,2,3] is usual.
        return bool(re.match(r"\d" if key in ("answer", "hints") else r"\d{3}(?!\d)", right))
    return key == "hints" and left[:1].isupper() and right[:1].islower() and not left.endswith((".", "?", "!"))


def _is_like_an_interval(members: list[yaml.Node]) -> bool:
    if len(members) != 2 or not all(_is_unquoted(each) and _NUMBER.fullmatch(each.value) for each in members):
        return False
    return float(members[0].value) != float(members[1].value)
