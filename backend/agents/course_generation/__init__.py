"""Choosing the next lesson."""
