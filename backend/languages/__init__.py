"""What is understood and what is said in each language. Each has one file here.

To add a language:

1. Write `CODE.toml` here. `en.toml` explains the parts, and `es.toml` is a model for the translations.
2. Write `safety/rules/CODE.toml`, in the notation of the README there, with examples in `tests/data/concerns/CODE.txt`.
3. Run `make check`. It fails for a missing phrase, or a word that the tutor offers and does not understand.
"""
