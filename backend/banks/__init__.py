"""Turning the question banks that teachers already have into courses."""
