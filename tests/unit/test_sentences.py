"""Cutting a model's streamed reply into pieces that can each be checked and shown."""

import random
from types import SimpleNamespace

import pytest

from backend.teaching.tutor.voice import _MOST_CHARS, _sentences, _sentences_that_fit

CODE = 'def greet():\n    """Say hello. Twice!"""\n\n\tprint("Hi. There")  \n'
BLOCKS = [
    f"```python\n{CODE}```",
    f"~~~\n{CODE}~~~",
    f"````\n```\n{CODE}```\n````",
    "- ```\n  a. b\n\n      c\n  ```",
    "1. ```\n   a. b\n   ```",
    "```\r\na. b\r\n```",
]


async def streamed(text, seed):
    async def stream(instructions, data):
        sizes, rest = random.Random(seed), text
        while rest:
            size = sizes.randint(1, 9)
            yield rest[:size]
            rest = rest[size:]

    return [sentence async for sentence in _sentences(SimpleNamespace(stream=stream), "", {})]


@pytest.mark.parametrize("block", BLOCKS)
async def test_a_code_block_is_one_piece_however_it_arrives(block):
    for seed in range(30):
        pieces = await streamed(f"Look. Like this:\n\n{block}\nSee? ```a``` is code. Good.", seed)
        assert pieces[:2] + pieces[-3:] == ["Look.", " Like this:", "\nSee?", " ```a``` is code.", " Good."]
        assert "".join(pieces[2:-3]) == f"\n\n{block}"
        assert pieces[-4].endswith(block.removeprefix("1."))


@pytest.mark.parametrize("block", BLOCKS)
def test_a_reply_that_is_too_long_is_not_cut_inside_a_code_block(block):
    start = "a" * (_MOST_CHARS - len(block)) + "."
    assert _sentences_that_fit(f"{start}\n{block}\nMore.") == start
