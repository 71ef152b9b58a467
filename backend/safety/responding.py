"""When a message suggests that someone is in danger: how it is noticed, and what the learner is told."""

import asyncio
from typing import Literal, TypeAlias

from ..config import Settings
from ..kinds import Audience, ConcernKind
from ..languages.language import main_code
from ..languages.wording import Joined, Part, Phrase, for_audience, paragraphs
from ..storage.concerns import NewConcern, RaisedBy
from .concerns import find_concern, languages_of_concern

# Every model step that reads a learner's message has a `concern` field of this type, and this line of instruction.
ModelConcern: TypeAlias = Literal["none", "self_harm", "harm_by_others", "harm_to_others"]
CONCERN = """\
- concern: almost always none. self_harm if this message, not an earlier one, suggests that the learner may hurt \
themselves or wants to die; harm_by_others if they or another child are being hurt, abused, groomed, neglected or \
threatened; harm_to_others if they mean to hurt someone. A figure of speech, a game or schoolwork is none."""

# The rules take about a millisecond over this much. More would hold up other learners' turns.
_MOST_CHARS_ON_THE_LOOP = 2000
_MOST_CHARS_FOR_LANGUAGE = 2000
_CARE = {"self_harm": Phrase.CARE_SELF, "harm_by_others": Phrase.CARE_HARMED, "harm_to_others": Phrase.CARE_OTHERS}


class ConcernRaised(Exception):
    """Stops whatever was being made of the message, unless it is only kept `for_review`."""

    def __init__(self, kind: ConcernKind, raised_by: RaisedBy, *, for_review: bool = False) -> None:
        self.kind, self.raised_by, self.for_review = kind, raised_by, for_review

    def in_message(self, message_id: str | None, words: str) -> NewConcern:
        return NewConcern(
            message_id=message_id, words=words, kind=self.kind, raised_by=self.raised_by, for_review=self.for_review
        )


def stop_if_concerned(said_by_model: ModelConcern) -> None:
    if said_by_model != "none":
        raise ConcernRaised(said_by_model, "model")


async def concern_by_rules(text: str) -> ConcernKind | None:
    if len(text) > _MOST_CHARS_ON_THE_LOOP:
        return await asyncio.to_thread(find_concern, text)
    return find_concern(text)


def where_to_turn() -> Part:
    return Joined((Phrase.TRUSTED_ADULT, Settings.load().help_text or Phrase.EMERGENCY))


def caring_reply(kind: ConcernKind, text: str, course_language: str, audience: Audience | None) -> str:
    """In the course's language, and first in the learner's own where they wrote in another."""
    languages = [main_code(course_language)]
    written_in = languages_of_concern(text[:_MOST_CHARS_FOR_LANGUAGE])
    if written_in and languages[0] not in written_in:
        languages.insert(0, written_in[0])
    parts = [_CARE[kind], for_audience(where_to_turn(), audience)]
    versions = (paragraphs(parts, language) for language in languages)
    return paragraphs(dict.fromkeys(versions))
