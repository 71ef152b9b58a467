"""What a message says, by rules alone."""
