"""The tutor: its state, the pure transitions between states, its wording, and the loop that runs them."""
