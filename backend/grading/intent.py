"""What a learner's message is doing, as far as plain rules can tell. The rules know English only."""

import re
from enum import Enum, auto


class Intent(Enum):
    CLAIM = auto()
    HELP = auto()
    SMALL_TALK = auto()
    OTHER = auto()


_LOOKED_AT_CHARS = 2000
_HELP = re.compile(
    r"\b(hints?|help|explain|teach me|show me|tell me|an example|confus\w+|stuck|i'?m lost|idk|dunno|no idea|no clue|"
    r"give up|(too|so) (hard|difficult)|(do ?n'?t|do not|ca ?n'?t|cannot|did ?n'?t|never) (\w+ )?(know|understand|get|"
    r"remember|follow|see|do)|not sure (how|what|why)|(barely|hardly) (understand|get|know|follow)|i forg[eo]t|"
    r"(none of (this|that|it)|nothing|does ?n'?t|not) (\w+ )?makes? (any )?sense|makes no sense|"
    r"(this|that|it)('s| is) (really |very )?(hard|difficult|tricky)|clues?)\b|"
    r"^(so |but |and |wait,? )?(what('s| is| are| does| do)|how|why)\b"
)
_ANOTHER = re.compile(
    r"\b(skip|easier|too (hard|difficult)|give up|(next|another|different) (question|problem|one))\b|^pass$"
)
_CLAIM = re.compile(
    r"\bi (\w+ )?(understand|understood|get it|got (it|this)|know (this|it|that|how|all))\b|^got it\b|"
    r"\b(move on|moving on|too easy|(this|that|it)('s| is) (so )?easy|next (topic|lesson)|makes sense|test me|"
    r"challenge me|something harder)\b"
)
# These look like a plea or a claim, and are neither.
_DECLINING = re.compile(
    r"\b(no (more )?hints|no help(?! me| please)|without (an? |any )?(hints?|help))\b|\bnot ready\b|"
    r"\b(do ?n'?t|do not) ((need|want) (an? |any |your )?(hints?|help|clues?)|(want to |wanna )?move on)\b|"
    r"^how (are you|am i doing)\b"
)
_PUZZLED = re.compile(
    r"(wait )?(huh|what|wdym|eh|(say|repeat)( that| it)?( again)?|what('s| is| was) the question( again)?|)"
)
_LEAVING = re.compile(
    r"(ok |okay |thanks )*(bye+|goodbye|bye bye|gtg|g2g|cya|see (you|ya)( later)?|stop|i (have|got) to go)"
)
_DISCOURAGED = re.compile(r"i('?m| am) (so |too |really )?(stupid|dumb|useless|bad at \w+)|i hate \w+|i suck( at \w+)?")
_EAGER = re.compile(r"((okay|ok+|cool|nice|great|ready|next|continue|more|go on|let'?s go|(i'?m )?bored|boring) ?)+")
_FILLER = r"hi+|hey+|ok+|okay|k+|lol|haha+|hm+|um+|uh+|cool|alright|sure|thx|brb|yo"
_COURTESY = (
    r"hello|there|good|morning|afternoon|evening|thanks?|you|bye|goodbye|please|great|nice|fine|yeah|yep|yup|wow|"
    r"sorry|wait|ready|next|continue|go|on|let'?s|start|whatever|what|huh|oh|nope|i'?m|back|bored|tired|hungry|done|"
    r"nvm|never ?mind|bruh|ugh+|oops|omg|meh|yay|boring|wdym|repeat|say|again|hang|hold|"
    r"(just )?(a|one) (sec|second|moment|minute)"
)
_SMALL_TALK = re.compile(f"(?>({_FILLER}|{_COURTESY}) )*+")
_ASKS_FOR_A_WORD = re.compile(
    r"\b(translat\w+|how (do|would) you say|abbreviation|chemical (formula|symbol)|(formula|symbol) (of|for))\b", re.I
)


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text[:_LOOKED_AT_CHARS].casefold().replace("’", "'"))


def _plain(text: str) -> str:
    return " ".join(_words(text))


def read_intent(text: str) -> Intent:
    plain = _plain(text)
    is_aside = _DECLINING.search(plain) or any(each.fullmatch(plain) for each in (_PUZZLED, _LEAVING, _DISCOURAGED))
    if is_aside or _SMALL_TALK.fullmatch(f"{plain} "):
        return Intent.SMALL_TALK
    if _HELP.search(plain) or _ANOTHER.search(plain):
        return Intent.HELP
    return Intent.CLAIM if _CLAIM.search(plain) else Intent.OTHER


def wants_another(text: str) -> bool:
    return bool(_ANOTHER.search(_plain(text)))


def is_eager(text: str) -> bool:
    return bool(_EAGER.fullmatch(_plain(text)))


def is_puzzled(text: str) -> bool:
    return bool(_PUZZLED.fullmatch(_plain(text)))


def is_leaving(text: str) -> bool:
    return bool(_LEAVING.fullmatch(_plain(text)))


def is_discouraged(text: str) -> bool:
    return bool(_DISCOURAGED.fullmatch(_plain(text)))


def answers_nothing(text: str, question: str = "") -> bool:
    """Filler, or a bare claim to understand, unless the question is one that "yo" or "HI" could answer."""
    if text.strip() and _ASKS_FOR_A_WORD.search(question):
        return False
    words = _words(text)
    plain = " ".join(words)
    if not text.strip() or (words and all(re.fullmatch(_FILLER, word) for word in words) and plain != "k"):
        return True
    left = _CLAIM.sub("", plain)
    return left != plain and all(re.fullmatch(f"{_FILLER}|{_COURTESY}|now|it|this|can|we", w) for w in left.split())


def is_ready_to_go_on(text: str) -> bool:
    """What passes a topic that is only read."""
    says_so = _plain(text) in ("yes", "done", "finished", "i read it", "i have read it", "next please")
    return says_so or is_eager(text) or wants_another(text) or read_intent(text) is Intent.CLAIM
