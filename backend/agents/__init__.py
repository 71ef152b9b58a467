"""Entry points for course agents."""
