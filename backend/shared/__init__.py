"""Stored records: conversations, answers and decisions."""
