"""Reading GIFT, Moodle's text format. Each question is parsed alone, so a fault in one costs no other."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import cast

from lark import Lark, Token, Tree, UnexpectedInput

from ._gift_blocks import GiftBlock, blocks
from ._markup import LATEX
from ._questions import (
    BLANK,
    FULL_CREDIT,
    MAX_MARKUP_CHARS,
    MOST_ANSWERS,
    TOO_LONG,
    TOO_MANY_ANSWERS,
    BankAnswer,
    BankQuestion,
    CannotCarry,
    Kind,
    Markup,
    Text,
    Unusable,
    other_type,
)

_GRAMMAR = r"""
start: [TITLE] [STEM] [_OPEN _body [GENERAL_FEEDBACK] _CLOSE [STEM]]
_body: essay | truth | listed | numbers

essay:
truth: TRUTH [VERDICT [FEEDBACK]]
listed: _answers
numbers: _NUMERIC _answers

_answers: unmarked marked* | marked+
unmarked: [WEIGHT] ANSWER [FEEDBACK]
marked: MARK [WEIGHT] [ANSWER] [FEEDBACK]

TITLE.2: /::(\\.|(?!::)[^\\])*::/s
STEM: /(\\.?|[^\\{}])+/s
TRUTH.2: /((?i:TRUE|FALSE)|T|F)\s*(?=[#}])/
MARK: /[=~]\s*/
WEIGHT.2: /%-?\d{1,3}([.,]\d+)?%/
ANSWER: /(\\.|&#\w{1,7};|[^\\{}=~#])+/s
VERDICT: /#(?!###)(\\.|&#\w{1,7};|[^\\{}#])*/s
FEEDBACK: /#(?!###)(\\.|(?!####)[^\\{}=~])*/s
GENERAL_FEEDBACK.3: /####(\\.|[^\\{}])*/s
_NUMERIC: /#(?!###)\s*/
_OPEN: /\{\s*/
_CLOSE: "}"
"""
_MARKUP = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_ESCAPE = re.compile(r"\\([\\:#={}~n])")
# In LaTeX, \neq is not a new line and "eq".
_ESCAPE_IN_LATEX = re.compile(r"\\([\\:#={}~]|n(?!(?:eq?|u|abla|ot|otin|eg|mid|leq|geq|parallel)(?![a-zA-Z])))")
_BARE_SIGN = re.compile(r"(?s)\\.|([{}=~#])")
# As in x=4 and x = 4, but not as in "~3 =4".
_EQUALS_IN_TEXT = re.compile(r"(?<=[^\s\\~])=|(?<=\S )=(?= )")


def read_gift(text: str) -> Iterator[BankQuestion | Unusable]:
    for block in blocks(text):
        try:
            yield _question(block)
        except CannotCarry as reason:
            yield _unusable(block, str(reason))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _parse(source: str) -> tuple[Tree[Token], list[str]]:
    """The tree, and a note for each sign that its author plainly forgot to escape."""
    if len(source) > MAX_MARKUP_CHARS:
        raise CannotCarry(TOO_LONG)
    mended = _with_equals_escaped(source)
    notes = [] if mended == source else ["an = inside an answer's line was read as text, not as another answer"]
    answers = mended.partition("{")[2]
    if sum(sign in ("=", "~") for sign in _BARE_SIGN.findall(answers)) > MOST_ANSWERS:
        raise CannotCarry(TOO_MANY_ANSWERS)
    if _EQUALS_IN_TEXT.search(re.split(r"####|(?<!\\)\}", answers)[0].lstrip("# \t\n")):
        notes.append(r"an = among its answers starts another right answer; write \= if it is text")
    try:
        return _parser().parse(mended), notes
    except UnexpectedInput:
        mended = LATEX.sub(lambda maths: _BARE_SIGN.sub(_escaped, maths[0]), mended)
    try:
        return _parser().parse(mended), [*notes, "braces in its LaTeX were read as text, though not escaped"]
    except UnexpectedInput:
        raise CannotCarry(_fault(source)) from None


def _escaped(found: re.Match[str]) -> str:
    return f"\\{found[1]}" if found[1] else found[0]


def _with_equals_escaped(source: str) -> str:
    """Where each answer has its own line, `~x = 5` is one wrong answer. To the letter, it would make 5 right."""
    head, brace, rest = source.partition("{")
    lines = [line.lstrip() for line in rest.split("\n")]
    answer_lines = [line for line in lines if line.startswith(("=", "~"))]
    has_right_answer = any(re.match(r"=|~\s*%[1-9]", line) for line in answer_lines)
    if lines[0] or len(answer_lines) < 2 or not has_right_answer:
        return source
    return head + brace + "\n".join(map(_line_with_equals_escaped, rest.split("\n")))


def _line_with_equals_escaped(line: str) -> str:
    words = line.lstrip()
    if not words.startswith(("=", "~", "#")) or words.startswith("####"):
        return line
    start = len(line) - len(words) + 1
    return line[:start] + _EQUALS_IN_TEXT.sub(r"\\=", words)[1:]


def _fault(source: str) -> str:
    signs = _BARE_SIGN.findall(source)
    if signs.count("{") != signs.count("}"):
        return r"its braces do not pair up; write \{ and \} for braces that are text"
    if signs.count("{") > 1:
        return "it has several sets of answers; a question may have one, and needs a blank line after it"
    return "its answers are not valid GIFT; put a backslash before each ~ = # { } that is text"


def _unusable(block: GiftBlock, why: str) -> Unusable:
    title, stem = "", block.source[:MAX_MARKUP_CHARS]
    if stem.startswith("::") and "::" in stem[2:]:
        title, _, stem = stem[2:].partition("::")
    origin = replace(block.origin, name=_unescaped(title).strip())
    return Unusable(origin=origin, prompt=_text(re.split(r"(?<!\\)\{", stem)[0] or stem, "auto"), why=why)


def _question(block: GiftBlock) -> BankQuestion:
    tree, notes = _parse(block.source)
    body = next((child for child in tree.children if isinstance(child, Tree)), None)
    if body is None:
        raise other_type("description")
    title, before, _, general_feedback, after = (cast(str, child or "") for child in tree.children)
    prompt = _text(before + BLANK + after if after.strip() else before, "auto")
    kind, answers = _answers(body, prompt.markup)
    if re.fullmatch(r"(\s|</\w+>|<br ?/?>)+", after):
        prompt = _text(before + after, "auto")
    return BankQuestion(
        origin=replace(block.origin, name=_unescaped(title[2:-2]).strip()),
        kind=kind,
        prompt=prompt,
        answers=answers,
        general_feedback=_text(general_feedback[4:], prompt.markup),
        notes=tuple(notes),
    )


def _answers(body: Tree[Token], markup: Markup) -> tuple[Kind, tuple[BankAnswer, ...]]:
    if body.data == "essay":
        raise other_type("essay")
    if body.data == "truth":
        return "true or false", _truth(body, markup)
    entries = [_parts(entry) for entry in body.children if isinstance(entry, Tree)]
    # Some authors write ~= for the right choice.
    answers = tuple(_answer(*parts, markup) for parts in entries if "".join(parts[1:]).strip())
    if body.data == "numbers":
        return "number", tuple(map(_with_tolerance, answers))
    if any(mark == "~" for mark, *_ in entries):
        credits = [answer.credit for answer in answers if answer.credit > 0]
        is_shared = len(credits) > 1 and max(credits) < FULL_CREDIT
        return "select all" if is_shared else "choice", answers
    if answers and entries[0][0] == "=" and all("->" in answer.text.source for answer in answers):
        raise other_type("matching")
    return "short answer", answers


def _parts(entry: Tree[Token]) -> tuple[str, str, str, str]:
    """An answer's mark, weight, text and feedback. Any may be empty."""
    parts = [cast(str, child or "") for child in entry.children]
    if entry.data == "unmarked":
        parts.insert(0, "")
    mark, weight, text, feedback = parts
    return mark.strip(), weight, text, feedback


def _answer(mark: str, weight: str, text: str, feedback: str, markup: Markup) -> BankAnswer:
    credit = 0.0 if mark == "~" else FULL_CREDIT
    if weight:
        credit = float(weight.strip("%").replace(",", "."))
    return BankAnswer(text=_text(text, markup), credit=credit, feedback=_text(feedback[1:], markup))


def _with_tolerance(answer: BankAnswer) -> BankAnswer:
    number, _, tolerance = answer.text.source.partition(":")
    return replace(answer, text=Text(number.strip() or "*"), tolerance=tolerance.strip())


def _truth(body: Tree[Token], markup: Markup) -> tuple[BankAnswer, ...]:
    """The first feedback is for a wrong answer, and the second for a right one."""
    truth, if_wrong, if_right = (cast(str, child or "") for child in body.children)
    right, wrong = ("true", "false") if truth[0] in "Tt" else ("false", "true")
    return (
        BankAnswer(text=Text(right), credit=FULL_CREDIT, feedback=_text(if_right[1:], markup)),
        BankAnswer(text=Text(wrong), credit=0, feedback=_text(if_wrong[1:], markup)),
    )


def _text(source: str, markup: Markup) -> Text:
    if named := _MARKUP.match(source):
        markup = cast(Markup, named[1].replace("moodle", "auto"))
        source = source[named.end() :]
    return Text(_unescaped(source.strip()), markup)


def _unescaped(source: str) -> str:
    escape = _ESCAPE_IN_LATEX if LATEX.search(source) else _ESCAPE
    return escape.sub(lambda found: found[1].replace("n", "\n"), source)
