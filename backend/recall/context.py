"""A conversation and what is known of its learner, as chat messages within a budget."""

from datetime import tzinfo

from ..db.steps import Steps, step
from ..storage.conversations import Conversation
from ..storage.profile import load_profile
from .about import recall_for_prompt
from .briefing import Briefing, absence, needed_summaries
from .chat import ChatMessage, Piece, dialogue, essentials, instructions_within, latest_within, total_tokens
from .standing import last_lesson, standing_lines

_MOST_RECALLED = 60


def context(conversation: Conversation, max_tokens: int, query: str | None, zone: tzinfo) -> Steps[list[ChatMessage]]:
    """System messages and the current turn come first. The learner's past and older turns share the rest evenly."""
    recent = yield from step(conversation.recent(max_tokens))
    pieces = dialogue(recent.rows)
    turn = essentials(pieces)
    kept_for_turn = min(total_tokens(turn), max_tokens // 4)
    instructions = instructions_within(recent.rows, max_tokens - kept_for_turn)
    room = max_tokens - total_tokens(instructions)

    briefing = Briefing(0, zone)
    if conversation.learner and recent.is_trusted:
        shown = latest_within(pieces, min(room, (room + total_tokens(turn)) // 2))
        briefing = Briefing(room - total_tokens(shown), zone)
        if query is None:
            query = turn[0].text if turn else ""
        yield from _fill(briefing, conversation.learner, query, conversation.id, shown)

    # Older turns take up whatever the briefing has left, and need not be recalled as well.
    latest = latest_within(pieces, room - briefing.tokens)
    briefing.drop_shown([piece.row for piece in latest])
    return [*_messages(instructions), *briefing.messages(), *_messages(latest)]


def _fill(briefing: Briefing, user_id: str, query: str, session_id: str, shown: list[Piece]) -> Steps[None]:
    if briefing.room <= 0:
        return
    profile = yield from load_profile(user_id, session_id=session_id)
    positions = [piece.row.position for piece in shown]
    recalled = yield from recall_for_prompt(
        user_id, query, limit=_MOST_RECALLED, session_id=session_id, shown=positions, zone=briefing.zone
    )
    standing = [
        absence(profile.last_visit, profile.now, briefing.zone),
        last_lesson(profile.courses, briefing.zone),
        *standing_lines(profile.courses),
    ]
    summaries = needed_summaries(profile.summaries, [piece.row for piece in shown])
    briefing.add_past(standing, summaries, profile.notes, recalled)


def _messages(pieces: list[Piece]) -> list[ChatMessage]:
    return [message for piece in pieces for message in piece.messages()]
