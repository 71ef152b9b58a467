"""Who may do what, for every network face."""
