"""Where a list of the Agents SDK's items may begin."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from ..storage.items import Item, speaker


def is_tool_output(item: Mapping[str, Any]) -> bool:
    return str(item.get("type")).endswith("_output") and "call_id" in item


def without_a_cut_exchange(newest: list[Item]) -> list[Item]:
    """Drop the start of the newest items, where the limit parted a tool's output from its call.

    While the exchange is still open, only leading outputs go: the SDK compares the rest with what it wrote.
    """
    exchange = list(takewhile(lambda item: speaker(item) != "user", newest))
    if exchange and len(exchange) == len(newest) and not speaker(exchange[-1]):
        return newest[len(list(takewhile(is_tool_output, newest))) :]
    start, unmatched = len(exchange), set[str]()
    for index in reversed(range(len(exchange))):
        call_id = str(exchange[index].get("call_id"))
        if is_tool_output(exchange[index]):
            unmatched.add(call_id)
        else:
            unmatched.discard(call_id)
        if not unmatched:
            start = index
    return newest[start:]
