"""What is taught, always valid, and its file formats."""
