"""Whether an answer is right, as far as rules can tell."""
