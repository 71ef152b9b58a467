"""The only code that names an SQL function or decodes a row."""
