"""A learner in a few lines, and their history, for an agent that writes its own replies."""

from datetime import tzinfo

from ...courses.course import Course
from ...courses.topics import Problem, Topic, pose
from ...db.steps import arun_steps
from ...db.store import arun
from ...llm.models import excerpt
from ...recall.about import recall_for_prompt
from ...recall.briefing import Briefing, absence, needed_summaries, quoted
from ...recall.chat import Piece, newest_within, total_tokens
from ...recall.recalled import Recalled
from ...recall.standing import achievement_lines, last_lesson
from ...storage.conversations import Conversation
from ...storage.learner_record import LearnerRecord
from ...storage.profile import load_profile
from .exchange import Exchange
from .standing import TopicProgress, progress_by_topic
from .withholding import may_be_recalled, summary_without_answer, without_answer

_MOST_MESSAGES = 200
_MOST_LISTED = 5
_MOST_RECALLED = 10


async def tutor_context(
    course: Course, exchange: Exchange, max_tokens: int, now: float | None, zone: tzinfo
) -> list[dict[str, str]]:
    """The exchange's record must have every topic in hand. `now` is by default the database's."""
    record = exchange.record
    topic, problem = await exchange.current()
    history = await _history(record, problem, course.language, max_tokens)
    briefing = Briefing(max_tokens, zone)
    briefing.add_lines(_course_lines(course, progress_by_topic(course, record.progress), topic, problem))

    # The learner's past and the history share the rest evenly, and either may use what the other leaves.
    shown = newest_within(history, briefing.room // 2)
    briefing.leave(briefing.room // 2 if len(shown) < len(history) else total_tokens(shown))
    loading = load_profile(record.enrolment.user_id, now, session_id=record.session_id or "")
    profile = await arun_steps(record.enrolment.store, loading)
    recalled = await _recalled(record, history, shown, now, zone)
    recalled = [
        message for message in recalled if may_be_recalled(message, problem, course.language, record.session_id)
    ]
    titles = {topic.id: topic.title for topic in course.topics}
    standing = [
        absence(profile.last_visit, profile.now, zone),
        last_lesson([each for each in profile.courses if each.course_id == course.id], zone),
        *achievement_lines(record.progress.learner.topics, titles),
    ]
    summaries = needed_summaries(profile.summaries, [piece.row for piece in shown])
    if problem:
        summaries = [summary_without_answer(summary, problem, course.language) for summary in summaries]
    briefing.add_past(standing, summaries, profile.notes, recalled)

    latest = _latest(history, max_tokens - briefing.tokens)
    briefing.drop_shown([piece.row for piece in latest])
    return briefing.messages() + [message for piece in latest for message in piece.messages()]


async def _history(record: LearnerRecord, problem: Problem | None, language: str, max_tokens: int) -> list[Piece]:
    if not record.session_id:
        return []
    recent = await arun(record.enrolment.store, Conversation(record.session_id).recent(max_tokens, tag="posed"))
    rows = [row for row in recent.rows if row.role != "tool"]
    if problem:
        # The reply before the cut says which problem the first messages were about.
        before = [recent.preceding] if recent.preceding else []
        rows = without_answer(before + rows, problem, record.bookmark.posed, language)[len(before) :]
    return [Piece(row=row, text=row.content) for row in rows[-_MOST_MESSAGES:]]


def _latest(history: list[Piece], budget: int) -> list[Piece]:
    """The newest message is cut short rather than dropped."""
    whole = newest_within(history, budget)
    if whole or not history:
        return whole
    newest = history[-1].cut_to(budget)
    return [newest] if newest else []


async def _recalled(
    record: LearnerRecord, history: list[Piece], shown: list[Piece], now: float | None, zone: tzinfo
) -> list[Recalled]:
    """What bears on the learner's newest message."""
    said = [piece.row for piece in history if piece.row.role == "user"]
    if not said:
        return []
    search = recall_for_prompt(
        record.enrolment.user_id,
        said[-1].content,
        limit=_MOST_RECALLED,
        session_id=record.session_id,
        shown={said[-1].position, *(piece.row.position for piece in shown)},
        now=now,
        zone=zone,
    )
    return await arun_steps(record.enrolment.store, search)


def _course_lines(
    course: Course, progress: dict[str, TopicProgress], topic: Topic | None, problem: Problem | None
) -> list[str]:
    """The most useful first."""
    passed = sum(each.status in ("mastered", "read") for each in progress.values())
    weak = sorted((p for p in progress.values() if p.status in ("learning", "stuck")), key=lambda p: p.understanding)
    weak = [each for each in weak if each.status == "stuck" or each.understanding <= 50][:_MOST_LISTED]
    misconceptions = [wording for each in progress.values() for wording in each.misconceptions][-_MOST_LISTED:]
    lines = [f"Course {quoted(course.title)}: {passed} of {len(progress)} topics passed."]
    if topic:
        lines.append(f"Now on {quoted(topic.title)}.")
    if weak:
        lines.append("Weak: " + ", ".join(f"{quoted(p.title)} ({p.status}, {p.understanding:.0f}/100)" for p in weak))
    if misconceptions:
        lines.append(f"Open misconceptions: {quoted(misconceptions)}")
    if problem:
        lines.append(f"Open problem: {quoted(excerpt(pose(problem), 600))}")
    return lines
