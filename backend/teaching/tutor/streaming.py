"""A turn's reply in pieces, from work that carries on if the listener leaves."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

from ...process import start_unattended
from ...storage.turns import Turn

_BEFORE_A_PARAGRAPH = re.compile(r"(?<=\S)(?=\n\n)")


async def in_pieces(
    take_turn: Callable[[Callable[[str], None]], Coroutine[Any, Any, Turn]],
) -> AsyncGenerator[str | Turn, None]:
    """`take_turn` is given a function, to call with the start of its reply as that is written."""
    early: asyncio.Queue[str | None] = asyncio.Queue()
    working = start_unattended(take_turn(early.put_nowait))
    working.add_done_callback(lambda _: early.put_nowait(None))
    shown = ""
    while (piece := await early.get()) is not None:
        shown += piece
        if piece:
            yield piece
    turn = working.result()
    # Another call can overtake this one and change what there is to say. Then the whole reply follows.
    rest = turn.reply.removeprefix(shown) if turn.reply.startswith(shown) else f"\n\n{turn.reply}"
    for paragraph in filter(None, _BEFORE_A_PARAGRAPH.split(rest)):
        yield paragraph
    yield turn
