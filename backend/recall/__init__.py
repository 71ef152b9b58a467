"""What a learner said before: the index of it, its ranking, notes, and fitting them into a context."""
