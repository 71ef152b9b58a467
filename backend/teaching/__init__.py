"""One grader, one content writer, the selector and the tutor."""
