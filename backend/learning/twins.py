"""Counting an answer once, where it is both read from a conversation and recorded by the app: those two are twins."""

from collections.abc import Iterable
from dataclasses import dataclass

from .state import Answer

# An app records an answer soon after it is given. A later one to the same problem is another attempt.
RECORDED_WITHIN_SECONDS = 3600


@dataclass(frozen=True, kw_only=True)
class ChatAnswer:
    """An answer that was read from a message."""

    answer: Answer
    # When the tutor last wrote before it, and when the learner next wrote.
    asked_at: float | None
    followed_at: float | None


def find_twin(recorded: Answer, from_chat: Iterable[ChatAnswer]) -> ChatAnswer | None:
    """The one that the app most likely meant: with the same grade if there is one, and then the latest."""
    possible = [each for each in from_chat if _may_be_twins(recorded, each)]
    return max(possible, key=lambda each: (each.answer.correct == recorded.correct, each.answer.at), default=None)


def _may_be_twins(recorded: Answer, chat: ChatAnswer) -> bool:
    answer = chat.answer
    if (answer.topic, answer.item) != (recorded.topic, recorded.item):
        return False
    if not (chat.asked_at or answer.at) <= recorded.at <= answer.at + RECORDED_WITHIN_SECONDS:
        return False
    if answer.correct == recorded.correct:
        return True
    # An app may disagree with a model about the learner's latest message. Any other difference is another attempt.
    was_latest = chat.followed_at is None or recorded.at < chat.followed_at
    return answer.graded_by == "model" and was_latest


def joined(recorded: Answer, from_chat: Answer) -> Answer:
    """The app's grade stands, and the conversation adds what the app left out. One of the two is stored already."""
    answer = recorded._replace(
        number=recorded.number or from_chat.number,
        at=from_chat.at,
        message_id=from_chat.message_id,
        helped=recorded.helped or from_chat.helped,
        retry=from_chat.retry,
        asked=from_chat.asked or recorded.asked,
    )
    if answer.correct or answer.misconception:
        return answer
    return answer._replace(misconception=from_chat.misconception, course_wording=from_chat.course_wording)
