"""Finding the one number that a sentence, or some working, gives as its answer."""

import re

from ..languages.language import LETTER, WORD_END, WORD_START, fold, words_in
from ..listening.meaning import PLEAS
from ..listening.talk import kind_of_talk
from ..maths.comparing import Key
from ..maths.findings import Finding
from ..maths.quantity import leads_to
from ._mentions import CLAUSE_END, MOST_NUMBERS, Mention, find_mentions
from ._prompt import Prompt
from ._spelling import are_forms
from ._trimming import split_reason, trim

_OPERATOR = re.compile(r"[\d)] ?[-+*/x^(]")
_PROSE_WORD = re.compile(rf"(?:^| )(?:(?!\d){LETTER}|'){{2,}}(?: |$)")
_LOOKED_BACK_CHARS = 30


def check_sentence(typed: str, key: Key, noun: str, prompt: Prompt) -> Finding:
    """For a key that is one number. `noun` is what it counts, if it says."""
    claim, reason = split_reason(typed, prompt.language)
    if not re.search(r"\d", claim):
        claim, reason = typed, ""
    claim = trim(claim, prompt.language)
    mentions = find_mentions(claim, prompt)
    if not mentions or len(mentions) > MOST_NUMBERS:
        return Finding.NOTHING
    is_working = any(claim[: each.start].rstrip().endswith("=") for each in mentions)
    if not is_working and kind_of_talk(claim, prompt.language) in PLEAS:
        return Finding.NOTHING
    results = [each for each in mentions if _is_a_result(claim[: each.start], prompt)]
    new = [each for each in mentions if each.figures not in prompt.numbers]
    answer, *rivals = results[-1:] or new or mentions
    is_in_doubt = rivals or _is_in_doubt(claim, answer, mentions, prompt)
    finding = Finding.HEDGED if is_in_doubt else _judge_mention(claim, answer, key, noun, prompt)
    # Checking a right answer ends on another number.
    checked = results + find_mentions(reason, prompt)
    if finding.is_wrong and any(key.compare(each.text, prompt.requirements).is_right for each in checked):
        finding = Finding.HEDGED
    if is_working or prompt.language.pattern("so", f"%s{WORD_END}").match(fold(typed)):
        return finding
    return _unless_chat(finding, claim, mentions, answer, prompt)


def _is_a_result(before: str, prompt: Prompt) -> bool:
    return _ends_with("concludes", "=", before, prompt)


def _ends_with(name: str, signs: str, text: str, prompt: Prompt) -> bool:
    """Whether `text` ends with one of these signs, or a phrase with this name."""
    pattern = prompt.language.pattern(name, f"(?:[{signs}]|{WORD_START}%s) ?$")
    return bool(pattern.search(fold(text[-_LOOKED_BACK_CHARS:])))


def telling_words(text: str, prompt: Prompt) -> list[str]:
    """Its words, less those that any answer to any sum may have."""
    language = prompt.language
    words = [word for word in words_in(text) if len(word) > 1 and not re.search(r"\d", word)]
    words = [word for word in words if word not in language.words("small", "prepositions", "empty")]
    for name in ("operation", "concludes", "so", "or"):
        words = [word for word in words if not language.is_just(name, word)]
    return words


def _unless_chat(finding: Finding, claim: str, mentions: list[Mention], answer: Mention, prompt: Prompt) -> Finding:
    """The finding stands, unless the sentence is about something else, like "my dad is 24"."""
    starts = [each.start for each in mentions] + [len(claim)]
    ends = [0] + [each.end for each in mentions]
    words = telling_words(" ".join(claim[end:start] for end, start in zip(ends, starts, strict=True)), prompt)
    if not words:
        return finding
    if finding.is_wrong and answer.figures in prompt.numbers:
        return Finding.NOTHING  # It may only be a remark about the question.
    is_a_count = words == words_in(claim[answer.end :])[:1] and answer.text[-1].isdigit()
    is_a_count = is_a_count and (finding.is_right or _is_plural(words[0], prompt))
    if is_a_count or any(map(prompt.supplies, words)):
        return finding
    # Off the subject, a right number is hardly chance, unless learners are speaking of themselves.
    is_a_remark = prompt.language.pattern("remark", f"%s{WORD_END}").match(fold(claim))
    ends_on_it = len(telling_words(claim[answer.end :], prompt)) <= (answer.start > 0)
    return finding if finding.is_right and ends_on_it and not is_a_remark else Finding.NOTHING


def _is_plural(word: str, prompt: Prompt) -> bool:
    """Whether a word after a number can be what it counts. That of "2 hard" cannot."""
    return word.endswith(tuple(prompt.language.words("plural"))) or not word.isascii()


def _is_in_doubt(claim: str, answer: Mention, mentions: list[Mention], prompt: Prompt) -> bool:
    """Whether the answer is denied, is only a limit, or has a rival."""
    language = prompt.language
    before = CLAUSE_END.split(claim[: answer.start])[-1]
    if language.has("or", claim) or language.has("negation", before + claim[answer.start :]):
        return True
    if _ends_with("bound", "<>≤≥≠±", before, prompt):
        return True
    if _is_a_result(before, prompt):
        mentions = [each for each in mentions if each.start > answer.start]
    return any(_is_a_rival(other, answer, claim, prompt) for other in mentions)


def _is_a_rival(other: Mention, answer: Mention, claim: str, prompt: Prompt) -> bool:
    """A number from the question may be repeated, but not listed beside the answer."""
    if other.figures == answer.figures:
        return other is not answer and other.text.startswith("-") != answer.text.startswith("-")
    if other.figures not in prompt.numbers:
        return True
    between = claim[min(other.end, answer.end) : max(other.start, answer.start)]
    links = [word for word in words_in(between) if len(word) > 1]
    return all(prompt.language.is_just("and", word) or prompt.language.is_just("lead_in", word) for word in links)


def _judge_mention(claim: str, answer: Mention, key: Key, noun: str, prompt: Prompt) -> Finding:
    language = prompt.language
    before, after = claim[: answer.start], claim[answer.end :]
    next_word = next((word for word in words_in(after) if word not in language.words("prepositions")), "")
    is_part_of_more = re.match(r"\w|!| ?[-+*/^=<>≤≥](?! [^\W\d]{2})| [b-df-hj-z]\b(?!['\w]| \w\w)", after)
    if is_part_of_more or re.search(r"[-+*/^] ?$", before):
        return Finding.NOT_WORKED_OUT if re.search(r"[-+*/^=]", claim) else Finding.NOTHING
    if next_word in language.words("not_counted") and next_word not in prompt.words:
        return Finding.NOTHING
    if language.pattern("operation", f"{WORD_START}%s (?:\\w+ )?by $|{WORD_START}%s $").search(fold(before)):
        return Finding.NOTHING
    counts_the_same = any(are_forms(next_word, word, language) for word in noun.split())
    counts_another = bool(telling_words(next_word, prompt)) and not counts_the_same
    if noun and counts_another:
        return Finding.DOUBTFUL_UNIT
    if before.rstrip().endswith("="):
        finding = _judge_equation(before.rstrip().removesuffix("="), answer, key, prompt)
    else:
        finding = key.compare(answer.text, prompt.requirements)
    is_its_unit = counts_another and fold(after).startswith(f" {next_word}") and answer.text[-1].isdigit()
    is_its_unit = is_its_unit and (_is_plural(next_word, prompt) or bool(key.number and key.number.unit))
    return Finding.DOUBTFUL_UNIT if finding.is_right and is_its_unit and not prompt.supplies(next_word) else finding


def _judge_equation(left: str, answer: Mention, key: Key, prompt: Prompt) -> Finding:
    """`left` is all that comes before the last equals sign."""
    question = prompt.requirements
    *prose, side = (piece.strip() for piece in _PROSE_WORD.split(re.split(r"[;=]|[,.:] ", left)[-1].strip()))
    # The subject may follow the line before without a comma: "3x = 21 x = 7".
    subject = re.fullmatch(r"([a-zA-Z])", side) or re.search(r"= ?-?[\d.]+ ([a-zA-Z]) ?$", left)
    if subject:
        return key.compare(f"{subject[1]} = {answer.text}", question)
    if prose:
        side = side.removeprefix("x ")  # 5 hours x 60
    # A line may start from the result of the last, with only a space between: "20-5=15 15/3=5".
    side = re.sub(r"^([\d.]+) (?=\1 ?[-+*/x])", "", side)
    if _is_a_step_in_algebra(side, key, prompt):
        return Finding.NOT_WORKED_OUT
    finding = key.compare(answer.text, question)
    is_a_sum = bool(_OPERATOR.search(side))
    # After words with figures among them, `side` may be only the end of a longer sum.
    is_whole = not prose or (is_a_sum and not re.search(r"\d", "".join(prose)))
    is_false = is_whole and leads_to(side, answer.text, question.notation) is False
    # 7^2 = 14 is a slip, but 48 = 49 is two guesses.
    if is_false and (finding.is_right or not is_a_sum):
        return Finding.BAD_WORKING
    return finding


def _is_a_step_in_algebra(side: str, key: Key, prompt: Prompt) -> bool:
    """Whether the equation is only a step, like `2x = 8` where x was asked for."""
    without_times = re.sub(r"(?<=[\d)%]) ?x ?(?=[\d($])", "*", side)
    if not re.search(r"(?<![a-zA-Z])[a-z](?![a-zA-Z])", without_times):
        return False
    if key.number and key.number.subject:
        return True
    if any(each.end == len(side) for each in find_mentions(side, prompt)) and not re.search(r"\d[a-z]", side):
        return False  # Its letters are units.
    # It was asked for only if it stands alone in the prompt, and not as a part of an equation or a longer expression.
    alone = rf"(?<![-+*/^(=\d]){re.escape(side.replace(' ', ''))}(?![-+*/^)=<>≤≥(\d])"
    return not re.search(alone, prompt.requirements.text.replace(" ", ""))
