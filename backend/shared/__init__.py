"""The memory classes."""
