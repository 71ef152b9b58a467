"""Concerns: the rules that raise them, what the learner is told, and the alerts."""
