"""Deciding from a conversation that the app holds itself: what `decide_next_lesson` does."""
