"""What is understood and what is said in each language. Each has one file here."""
