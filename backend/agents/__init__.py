"""What course agents call."""
