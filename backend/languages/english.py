"""Grammar for what adults are told, which is in English whatever a course's language."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
