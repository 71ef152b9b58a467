"""What a learner's message asks for, as far as rules can tell."""
