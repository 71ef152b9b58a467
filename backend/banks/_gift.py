"""Reading GIFT, Moodle's text format. Each question is parsed alone, so a fault in one costs no other.

These slips are forgiven, and the last three are listed as changes:

- a blank line between answers or within code, or only a comment between two questions;
- a question that is all in its title;
- several sets of answers in one text, or cloze codes such as `{1:MC:=cold~hot}`, which become gaps;
- an unescaped `=` within an answer, where each answer has its own line;
- an unescaped `#` in `C#` or `#include`;
- unescaped braces in code or LaTeX.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import cast

from lark import Lark, Token, Tree, UnexpectedInput

from ._gaps import CLOZE, with_cloze_gaps, with_pairs
from ._gift_blocks import ANSWERS_START, GiftBlock, blocks
from ._html import LATEX
from ._questions import (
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
    Origin,
    Text,
    Unusable,
    gap_mark,
    in_parts,
)

_GRAMMAR = r"""
start: [TITLE] [STEM] gap*
gap: _OPEN _body [GENERAL_FEEDBACK] _CLOSE [STEM]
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
_AFTER_N = "eq?|u|i|abla|ot|otin|eg|mid|leq?|geq?|less|gtr|parallel|exists|su[bp]seteq|sim|cong|ewline|[a-zRL]*arrow"
_ESCAPE_IN_LATEX = re.compile(rf"\\([\\:#={{}}~]|n(?!(?:{_AFTER_N})(?![a-zA-Z])))")
_MATHS = re.compile(LATEX.pattern + r"|\$[^\s$][^$\n]*\$")
# A # that is a sharp, as in C#, or that starts an answer, as in #include. Moodle's exports weight their answers.
_SHARP = re.compile(r"(?<![\w%\\'-])([A-GJ])#(?=[\s,.)/~=}])|(?<=[=~])( ?)#(?=[^\s#])")
_BARE_SIGN = re.compile(r"(?s)\\.|([{}=~#])")
# As in x=4, x = 4, x == 4 and x ~= 4, but not as in "~3 =4".
_EQUALS_IN_TEXT = re.compile(r"(?<=[^\s\\~])=|(?<=\S )=(?=[ =>])|(?<=\S )~(?== )|(?<=\S ~)=(?= )")


def read_gift(text: str) -> Iterator[BankQuestion | Unusable]:
    for block in _rejoined(list(blocks(text))):
        try:
            yield _question(block)
        except CannotCarry as reason:
            yield _unusable(block, str(reason))


def _rejoined(found: list[GiftBlock]) -> Iterator[GiftBlock]:
    """Among titled questions, a title whose answers come only after a blank line is one question, not a description."""
    titled = [place for place, block in enumerate(found) if block.source.startswith("::")]
    done = 0
    for start, end in zip(titled, [*titled[1:], len(found)], strict=False):
        run = found[start:end]
        has_answers = [bool(ANSWERS_START.search(block.source) or "{}" in block.source) for block in run]
        if len(run) > 1 and len(titled) > 1 and has_answers[-1] and not any(has_answers[:-1]):
            yield from found[done:start]
            yield replace(run[0], source="\n\n".join(block.source for block in run))
            done = end
    yield from found[done:]


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _parse(source: str) -> tuple[Tree[Token], list[str]]:
    """The tree, and a note for each sign that its author plainly forgot to escape."""
    if len(source) > MAX_MARKUP_CHARS:
        raise CannotCarry(TOO_LONG)
    notes = []
    for mend, note in _MENDS:
        if (mended := mend(source)) != source:
            source = mended
            notes.append(note)
    answers = re.split(r"(?<!\\)\{", source, maxsplit=1)[-1] if ANSWERS_START.search(source) else ""
    if sum(sign in ("=", "~") for sign in _BARE_SIGN.findall(answers)) > MOST_ANSWERS:
        raise CannotCarry(TOO_MANY_ANSWERS)
    if _EQUALS_IN_TEXT.search(re.split(r"####|(?<!\\)\}", answers)[0].lstrip("# \t\n")):
        notes.append(r"an = among its answers starts another right answer; write \= if it is text")
    try:
        return _parser().parse(source), notes
    except UnexpectedInput:
        mended = _MATHS.sub(lambda maths: _BARE_SIGN.sub(_escaped, maths[0]), source)
    for attempt in (mended, _with_inner_braces_escaped(source)):
        with suppress(UnexpectedInput):
            return _parser().parse(attempt), [*notes, _BRACES_ARE_TEXT]
    raise CannotCarry(_fault(source))


def _with_braces_escaped(text: str) -> str:
    return re.sub(r"(?s)\\.|([{}])", _escaped, text)


def _with_stem_braces_escaped(source: str) -> str:
    """Braces that come before the answers, and open none, belong to code or LaTeX."""
    answers = ANSWERS_START.search(source) or re.search(r"\{\s*\}\s*$", source)
    if not answers:
        return source
    return _with_braces_escaped(source[: answers.start()]) + source[answers.start() :]


def _with_inner_braces_escaped(source: str) -> str:
    opening, closing = re.search(r"(?<!\\)\{", source), source.rfind("}")
    if not opening or closing < opening.end() or len(ANSWERS_START.findall(source)) > 1:
        return source
    return source[: opening.end()] + _with_braces_escaped(source[opening.end() : closing]) + source[closing:]


def _with_sharps_escaped(source: str) -> str:
    answers = ANSWERS_START.search(source)
    if not answers or answers[0].endswith("#"):
        return source
    return source[: answers.start()] + _SHARP.sub(r"\1\2\\#", source[answers.start() :])


def _escaped(found: re.Match[str]) -> str:
    return f"\\{found[1]}" if found[1] else found[0]


def _with_equals_escaped(source: str) -> str:
    """Where each answer has its own line, `~x = 5` is one wrong answer. To the letter, it would make 5 right."""
    opening = re.search(r"(?<!\\)\{", source)
    head, rest = (source[: opening.end()], source[opening.end() :]) if opening else (source, "")
    lines = [line.lstrip() for line in rest.split("\n")]
    answer_lines = [line for line in lines if line.startswith(("=", "~"))]
    has_right_answer = any(re.match(r"=|~\s*%[1-9]", line) for line in answer_lines)
    if lines[0] or len(answer_lines) < 2 or not has_right_answer:
        return source
    return head + "\n".join(map(_line_with_equals_escaped, rest.split("\n")))


def _line_with_equals_escaped(line: str) -> str:
    words = line.lstrip()
    if not words.startswith(("=", "~", "#")) or words.startswith("####"):
        return line
    start = len(line) - len(words) + 1
    return line[:start] + _EQUALS_IN_TEXT.sub(r"\\\g<0>", words)[1:]


_BRACES_ARE_TEXT = "braces in its code or LaTeX were read as text, though not escaped"
_MENDS = (
    (_with_stem_braces_escaped, _BRACES_ARE_TEXT),
    (_with_equals_escaped, "an = inside an answer's line was read as text, not as another answer"),
    (_with_sharps_escaped, "a # was read as part of an answer, not as the start of its feedback"),
)


def _fault(source: str) -> str:
    signs = _BARE_SIGN.findall(source)
    if signs.count("{") != signs.count("}"):
        return r"its braces do not pair up; write \{ and \} for braces that are text"
    return "its answers are not valid GIFT; put a backslash before each ~ = # { } that is text"


def _title_and_stem(block: GiftBlock) -> tuple[Origin, str]:
    title, stem = "", block.source[:MAX_MARKUP_CHARS]
    if stem.startswith("::") and "::" in stem[2:]:
        title, _, stem = stem[2:].partition("::")
    return replace(block.origin, name=_unescaped(title).strip()), stem


def _unusable(block: GiftBlock, why: str) -> Unusable:
    origin, stem = _title_and_stem(block)
    return Unusable(origin=origin, prompt=_text(re.split(r"(?<!\\)\{", stem)[0] or stem, "auto"), why=why)


def _question(block: GiftBlock) -> BankQuestion:
    origin, stem = _title_and_stem(block)
    if CLOZE.search(_unescaped(stem)) and not ANSWERS_START.search(stem):
        return with_cloze_gaps(BankQuestion(origin=origin, kind="short answer", prompt=_text(stem, "auto")))
    tree, notes = _parse(block.source)
    title, before = (cast(str, child or "") for child in tree.children[:2])
    origin = replace(block.origin, name=_unescaped(title[2:-2]).strip())
    gaps = [cast("Tree[Token]", gap) for gap in tree.children[2:]]
    if not gaps:
        return _description(origin, before)
    afters = [cast(str, gap.children[2] or "") for gap in gaps]
    # Answers that end a question are no gap in it.
    if len(gaps) == 1 and re.fullmatch(r"(\s|</\w+>|<br ?/?>)*", afters[0]):
        prompt = _text(before + afters[0], "auto")
    else:
        prompt = _text(before + "".join(gap_mark(number) + after for number, after in enumerate(afters)), "auto")
    question = BankQuestion(
        origin=origin, kind="essay", prompt=prompt if prompt.source else Text(origin.name), notes=tuple(notes)
    )
    parts: list[BankQuestion] = []
    for number, gap in enumerate(gaps):
        body, general_feedback = cast("Tree[Token]", gap.children[0]), cast(str, gap.children[1] or "")
        kind, answers = _answers(body, prompt.markup)
        feedback = _text(general_feedback[4:], prompt.markup)
        part = replace(question, kind=kind, answers=answers, gap=number, general_feedback=feedback)
        parts += _as_pairs(part) if _is_matching(body, part) else [part]
    return in_parts(question, parts)


def _description(origin: Origin, stem: str) -> BankQuestion:
    if re.search(r"(?m)^\s*~", stem):
        raise CannotCarry("its answers are not between braces")
    return BankQuestion(origin=origin, kind="description", prompt=_text(stem, "auto"))


def _is_matching(body: Tree[Token], question: BankQuestion) -> bool:
    arrows = sum("->" in answer.text.source for answer in question.answers)
    is_marked = next(body.find_data("unmarked"), None) is None
    return question.kind == "short answer" and is_marked and arrows > max(1, len(question.answers) / 2)


def _as_pairs(question: BankQuestion) -> tuple[BankQuestion, ...]:
    pairs = []
    for answer in question.answers:
        # An arrow with spaces round it is the one, if an item has another, as in p->next.
        item, arrow, match = answer.text.source.partition(" -> " if " -> " in answer.text.source else "->")
        if not arrow:
            item, match = "", item
            question = replace(question, notes=(*question.notes, "an answer with no -> is only a wrong choice"))
        pairs.append((replace(answer.text, source=item.strip()), Text(match.strip(), "auto")))
    if any(answer.feedback.source for answer in question.answers):
        question = replace(question, notes=(*question.notes, "feedback on a right answer is not kept"))
    whole = with_pairs(question, pairs)
    return whole.parts or (whole,)


def _answers(body: Tree[Token], markup: Markup) -> tuple[Kind, tuple[BankAnswer, ...]]:
    if body.data == "essay":
        return "essay", ()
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
    escape = _ESCAPE_IN_LATEX if _MATHS.search(source) or re.search(r"\\neq\b", source) else _ESCAPE
    return escape.sub(lambda found: found[1].replace("n", "\n"), source)
