"""Who needs their teacher today, and why."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, get_args

from ..courses.topics import find_problem
from ..kinds import MarkOutcome
from ..learning.policy import status
from ..school.people import Group, Person
from ..school.written import written_topics
from ..storage.concerns import Concern
from ..storage.transcripts import Transcript, load_transcripts
from ..times import moment
from ._disputes import Dispute
from ._history import LearnerHistory
from ._mistakes import FEWEST_TO_SHARE, SharedMistake, shared_mistakes
from ._trouble import Trouble
from .class_picture import MOST_CHARS_QUOTED, MOST_QUOTED, ClassPicture, Quote, class_picture
from .questions import QuestionResult, troubling_questions
from .wording import CONCERN_KINDS, OUTCOMES

# The most urgent first.
Reason = Literal["concern", "review", "stuck", "dispute", "pleading", "hints", "struggling", "quiet", "not_started"]
_QUIET_AFTER = timedelta(days=7)


@dataclass(frozen=True, kw_only=True)
class Need:
    reason: Reason
    learner: Person
    # When it last showed; for one who has not started, when they were put on the roster.
    at: datetime | None
    summary: str
    # Its title, and its id.
    topic: str | None = None
    topic_id: str | None = None
    quotes: tuple[Quote, ...] = ()
    misconception: str | None = None
    # The concern to resolve, or the number of the disputed answer.
    concern_id: str | None = None
    answer: int | None = None
    outcome: MarkOutcome | None = None
    # The disputed answer is to a question that others are asked too.
    can_be_ruled_on: bool = False
    concern: Concern | None = None


@dataclass(frozen=True, kw_only=True)
class Today:
    learners: int
    # How many of them have done anything in the last seven days.
    active: int
    # By reason, then the worst off first, then the latest. Besides concerns and disputes, a learner has only one.
    needs: list[Need]
    # What three learners or more get wrong alike, the commonest first.
    shared_mistakes: list[SharedMistake]
    # Those whose key looks wrong, which may be why some of these learners are here.
    suspect_questions: list[QuestionResult]


async def today(group: Group) -> Today:
    picture = await class_picture(group, with_reviews=False)
    quoted = [pupil.id for pupil in picture.pupils if pupil.id in picture.troubles or pupil.disputes]
    picture = replace(picture, written=await written_topics(group.store, group.course, quoted))
    transcripts = await load_transcripts(group.store, group.course.id, list(group.people), MOST_QUOTED, role="user")
    needs = [_concern(group, concern) for concern in picture.concerns]
    active = 0
    for pupil in picture.pupils:
        transcript = transcripts[pupil.id]
        seen = last_seen(pupil, transcript)
        is_active = seen is not None and picture.now - seen < _QUIET_AFTER
        active += is_active
        needs += [_dispute(picture, pupil, dispute) for dispute in pupil.disputes]
        if pupil.id in picture.troubles:
            needs.append(_in_trouble(picture, pupil, transcript, picture.troubles[pupil.id]))
        elif not is_active and not _has_finished(group, pupil):
            needs.append(_quiet(picture, pupil, transcript, seen) if seen else _not_started(group, pupil, transcript))
    needs.sort(key=lambda need: need.at or picture.now, reverse=True)
    needs.sort(key=lambda need: _urgency(picture, need))
    suspects, missed = troubling_questions(group.course, picture.pupils, FEWEST_TO_SHARE)
    return Today(
        learners=len(picture.pupils),
        active=active,
        needs=needs,
        shared_mistakes=shared_mistakes(group, picture.pupils, missed),
        suspect_questions=suspects,
    )


def _urgency(picture: ClassPicture, need: Need) -> tuple[int, float]:
    """A sort key, with the most urgent lowest."""
    trouble = picture.troubles.get(need.learner.id)
    standing = trouble.standing if trouble and trouble.kind == need.reason else 0
    return get_args(Reason).index(need.reason), standing


def last_seen(pupil: LearnerHistory, transcript: Transcript) -> datetime | None:
    times = [line.at for line in transcript.lines if line.role == "user"]
    times += [moment(answer.at) for answer in pupil.answers[-1:]]
    times += [moment(mark.at) for mark in pupil.pleas[-1:]]
    return max(times, default=None)


def _concern(group: Group, concern: Concern) -> Need:
    outsider = Person(id=concern.learner, name=concern.name or concern.learner, class_name=None)
    return Need(
        reason="review" if concern.for_review else "concern",
        learner=group.people.get(concern.learner, outsider),
        at=concern.at,
        summary=CONCERN_KINDS[concern.kind],
        quotes=() if concern.text is None else (Quote(words=concern.text),),
        concern_id=concern.id,
        concern=concern,
    )


def _dispute(picture: ClassPicture, pupil: LearnerHistory, dispute: Dispute) -> Need:
    answer = dispute.answer
    topic = picture.group.course.stored_topic(answer.topic)
    return Need(
        reason="dispute",
        learner=picture.group.people[pupil.id],
        at=moment(dispute.at),
        summary=f"Says that this answer should not have been marked {OUTCOMES[answer.outcome]}.",
        topic=topic.title,
        topic_id=answer.topic,
        quotes=(picture.quote(pupil, answer),) if answer.number in pupil.words else (),
        answer=answer.number,
        outcome=answer.outcome,
        can_be_ruled_on=answer.number in pupil.words and find_problem(topic, answer.item) is not None,
    )


def _in_trouble(picture: ClassPicture, pupil: LearnerHistory, transcript: Transcript, trouble: Trouble) -> Need:
    quotes, misconception = _latest_messages(transcript), None
    if trouble.kind in ("stuck", "struggling"):
        quotes = picture.latest_mistakes(pupil, trouble.topic)
        misconception = next(reversed(pupil.state(trouble.topic).open_misconceptions), None)
    return Need(
        reason=trouble.kind,
        learner=picture.group.people[pupil.id],
        at=moment(trouble.at),
        summary=trouble.summary,
        topic=picture.group.course.stored_topic(trouble.topic).title,
        topic_id=trouble.topic,
        quotes=quotes,
        misconception=misconception,
    )


def _quiet(picture: ClassPicture, pupil: LearnerHistory, transcript: Transcript, seen: datetime) -> Need:
    return Need(
        reason="quiet",
        learner=picture.group.people[pupil.id],
        at=seen,
        summary=f"Nothing for {(picture.now - seen).days} days.",
        topic=picture.group.course.stored_topic(transcript.topic).title if transcript.topic else None,
        topic_id=transcript.topic,
        quotes=_latest_messages(transcript),
    )


def _not_started(group: Group, pupil: LearnerHistory, transcript: Transcript) -> Need:
    member = group.members.get(pupil.id)
    summary = "Opened the course, and has said nothing." if transcript.has_met_tutor else "Has not opened the course."
    added_at = member.added_at if member else None
    return Need(reason="not_started", learner=group.people[pupil.id], at=added_at, summary=summary)


def _has_finished(group: Group, pupil: LearnerHistory) -> bool:
    statuses = {status(pupil.state(topic.id)) for topic in group.course.teaching_order}
    return bool(statuses) and statuses <= {"mastered", "read"}


def _latest_messages(transcript: Transcript) -> tuple[Quote, ...]:
    return tuple(Quote(words=line.text[:MOST_CHARS_QUOTED]) for line in transcript.lines)
