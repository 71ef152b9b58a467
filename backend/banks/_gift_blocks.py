"""Splitting a GIFT file into its questions, each with its category and without its comments."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ._questions import Origin, category_path

_CATEGORY = re.compile(r"(?i)\$CATEGORY\s*:(.*)")
_ID = re.compile(r"\[id:((?:\\\]|[^\]]){1,256})\]")
_COMMENT_CHARS_READ = 1000
_CHARS_OF_AN_ENDING = 1000
ANSWERS_START = re.compile(r"(?<!\\)\{\s*(?:[=~#]|(?:T|F|(?i:TRUE|FALSE))\s*[#}])")
_CODE_EDGE = re.compile(r"```|</?pre\b")
_BRACE = re.compile(r"\\.|([{}])")


@dataclass(frozen=True, kw_only=True)
class GiftBlock:
    origin: Origin
    source: str


@dataclass
class _Draft:
    lines: list[str] = field(default_factory=list)
    first_line: int = 0
    id: str = ""
    # Empty until there is one.
    last_brace: str = ""
    is_within_code: bool = False

    def add(self, number: int, line: str) -> None:
        self.first_line = self.first_line or number
        self.lines.append(line)
        for edge in _CODE_EDGE.findall(line):
            self.is_within_code = not self.is_within_code if edge == "```" else edge == "<pre"
        if ANSWERS_START.search(line) or line.lstrip().startswith(("=", "~")):
            self.is_within_code = False
        self.last_brace = "".join(_BRACE.findall(line))[-1:] or self.last_brace

    def ends_before(self, words: str, after_blank: bool) -> bool:
        """A blank line ends a question, unless what follows can only be more of it."""
        if self.is_within_code:
            return words.startswith("::")
        if not after_blank:
            return self.last_brace == "}" and (words.startswith("::") or self._has_listed_its_answers(words))
        if self.last_brace == "{":
            return not words.startswith(("=", "~", "#", "}"))
        if self.last_brace == "}" or words.startswith("::"):
            return True
        is_only_a_title = len(self.lines) == 1 and re.fullmatch(r"\s*::.*::\s*", self.lines[0])
        return not is_only_a_title and not words.startswith("{")

    def _has_listed_its_answers(self, words: str) -> bool:
        """Answers that follow a question mark, or have a line each, are no gap in a sentence that goes on."""
        ending = "\n".join(self.lines[-2:])[-_CHARS_OF_AN_ENDING:]
        return "{" in words and bool(re.search(r"(\?\s*\{[^{]*|^\s*[=~].*\n\s*)\}\s*$", ending))

    def finished(self, category: tuple[str, ...]) -> Iterator[GiftBlock]:
        if self.lines:
            origin = Origin(line=self.first_line, id=self.id, category=category)
            yield GiftBlock(origin=origin, source="\n".join(self.lines).strip())


def blocks(text: str) -> Iterator[GiftBlock]:
    draft, after_blank, next_id = _Draft(), False, ""
    category: tuple[str, ...] = ()
    for number, whole_line in enumerate(io.StringIO(text, newline=None), start=1):
        # Files joined end to end each bring a byte order mark.
        line = whole_line.rstrip("\n").removeprefix("\ufeff")
        words = line.strip()
        if not words:
            after_blank = True
        elif words.startswith("//"):
            after_blank = after_blank or draft.last_brace == "}"
            if named := _ID.search(words, endpos=_COMMENT_CHARS_READ):
                next_id = named[1].replace("\\]", "]").strip()
        elif named := _CATEGORY.match(words):
            yield from draft.finished(category)
            draft, category = _Draft(), category_path(named[1])
        else:
            if draft.lines and draft.ends_before(words, after_blank):
                yield from draft.finished(category)
                draft = _Draft()
            if after_blank and draft.is_within_code:
                draft.add(number, "")
            draft.add(number, line)
            draft.id = draft.id or next_id
            after_blank, next_id = False, ""
        if next_id and draft.lines and not after_blank and draft.last_brace != "}":
            draft.id, next_id = draft.id or next_id, ""
    yield from draft.finished(category)
