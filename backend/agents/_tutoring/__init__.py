"""The parts of a tutoring turn."""
