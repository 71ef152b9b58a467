"""Reading a function's reply. A number that Python cannot hold comes as its digits, in text.

New messages cannot have one, but an adopted table, an update in SQL or release 0.1.0 may have stored it.
"""

import json
import math
from typing import Any


def parse_reply(reply: str | bytes | bytearray) -> Any:
    text = reply if isinstance(reply, str) else reply.decode()
    try:
        return _decoder.decode(text)
    except ValueError:
        return _decoder_of_any_integer.decode(text)


def _integer(digits: str) -> int | str:
    try:
        return int(digits)
    except ValueError:
        return digits


def _fraction(digits: str) -> float | str:
    number = float(digits)
    return number if math.isfinite(number) else digits


_decoder = json.JSONDecoder(parse_float=_fraction)
# Slower, since it calls back for each one.
_decoder_of_any_integer = json.JSONDecoder(parse_int=_integer, parse_float=_fraction)
