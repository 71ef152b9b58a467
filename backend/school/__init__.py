"""What adults change: people, classes, overrides, regrades, concerns, export and erasure."""
