"""Reading Aiken: a question, its lettered choices, and a line such as `ANSWER: B`."""

import io
import re
from collections.abc import Iterator

from ._questions import FULL_CREDIT, BankAnswer, BankQuestion, Origin, Text, Unusable

ANSWER_LINE = re.compile(r"(?im)(?:^|(?<=\r))[ \t]*ANSWER ?:[ \t]*([A-Z](?: ?, ?[A-Z])*)[.)]?[ \t]*(?:$|\r)")
_CHOICE = re.compile(r"\s*([A-Za-z])[.)]\s*(.*)")


def read_aiken(text: str) -> Iterator[BankQuestion | Unusable]:
    first_line = 0
    stem: list[str] = []
    choices: dict[str, str] = {}
    after_blank = False
    for number, whole_line in enumerate(io.StringIO(text, newline=None), start=1):
        line = whole_line.rstrip()
        key, choice = ANSWER_LINE.match(line), _CHOICE.match(line)
        next_letter = chr(ord("A") + len(choices))
        if not line.strip():
            pass
        elif key and stem:
            yield _question(first_line, stem, choices, key[1])
            stem, choices = [], {}
        elif stem and choice and choice[1].upper() == next_letter:
            choices[next_letter] = choice[2]
        elif choices and not after_blank and not choice:
            choices[max(choices)] += f"\n{line}"
        elif stem and not choices:
            stem.append(line)
        else:
            if stem:
                yield _question(first_line, stem, choices, "")
            first_line, stem, choices = number, [line], {}
        after_blank = not line.strip()
    if stem:
        yield _question(first_line, stem, choices, "")


def _question(line: int, stem: list[str], choices: dict[str, str], key: str) -> BankQuestion | Unusable:
    origin, prompt = Origin(line=line), Text("\n".join(stem))
    right = set(re.findall("[A-Z]", key.upper()))
    if not right or not right <= choices.keys():
        return Unusable(origin=origin, prompt=prompt, why="it has no ANSWER line that names one of its choices")
    answers = tuple(
        BankAnswer(text=Text(text), credit=FULL_CREDIT * (label in right)) for label, text in choices.items()
    )
    return BankQuestion(
        origin=origin, kind="select all" if len(right) > 1 else "choice", prompt=prompt, answers=answers
    )
