"""What messages cost a model to read, without its tokenizer."""


def estimate_tokens(text: str) -> int:
    """Four ASCII characters or one other to a token, plus four for the message's frame."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain + 4


def within_tokens(history: list[dict[str, str]], budget: int) -> list[dict[str, str]]:
    """The newest whole messages that fit."""
    for index in reversed(range(len(history))):
        budget -= estimate_tokens(history[index]["content"])
        if budget < 0:
            return history[index + 1 :]
    return history
