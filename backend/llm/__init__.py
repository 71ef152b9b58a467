"""Language models: the providers, and reading their replies."""
