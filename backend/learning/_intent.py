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
    r"remember|follow|see|do)|not sure (how|what|why))\b|"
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
_FILLER = r"hi+|hey+|ok+|okay|k+|lol|haha+|hm+|um+|uh+|cool|alright|sure|thx|brb|yo"
_COURTESY = (
    r"hello|there|good|morning|afternoon|evening|thanks?|you|bye|goodbye|please|great|nice|fine|yeah|yep|yup|wow|"
    r"sorry|wait|ready|next|continue|go|on|let'?s|start|whatever|what|huh|oh|nope|i'?m|back|bored|tired|hungry|done|"
    r"bruh|ugh+|oops|omg|meh|yay|boring|wdym|repeat|say|again|hang|hold|(just )?(a|one) (sec|second|moment|minute)"
)
_SMALL_TALK = re.compile(f"(?>({_FILLER}|{_COURTESY}) )*+")


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text[:_LOOKED_AT_CHARS].casefold().replace("’", "'"))


def read_intent(text: str) -> Intent:
    plain = " ".join(_words(text))
    if _SMALL_TALK.fullmatch(plain and f"{plain} ") or plain.startswith("how are you"):
        return Intent.SMALL_TALK
    if _HELP.search(plain) or _ANOTHER.search(plain):
        return Intent.HELP
    return Intent.CLAIM if _CLAIM.search(plain) else Intent.OTHER


def wants_another(text: str) -> bool:
    return bool(_ANOTHER.search(" ".join(_words(text))))


def answers_nothing(text: str) -> bool:
    """Filler, or a bare claim to understand. Narrower than small talk: "hello" may be a translation."""
    words = _words(text)
    plain = " ".join(words)
    if not text.strip() or (words and all(re.fullmatch(_FILLER, word) for word in words) and plain != "k"):
        return True
    left = _CLAIM.sub("", plain)
    return left != plain and all(re.fullmatch(f"{_FILLER}|{_COURTESY}|now|it|this|can|we", w) for w in left.split())
