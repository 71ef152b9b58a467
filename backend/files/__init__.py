"""Reading the files that people hand over, as text or as tables, and writing results."""
