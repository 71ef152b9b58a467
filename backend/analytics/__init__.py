"""Answer logs: reading, importing, evaluating and fitting."""
