"""What a question wants of an answer, apart from its value."""

from dataclasses import dataclass

from .units import Unit


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How a language writes numbers and lists."""

    decimal_comma: bool = False
    # Whether 1.500 is fifteen hundred.
    dot_groups_thousands: bool = False
    # A pattern for the words between the members of a list.
    joiners: str = "and|or"


@dataclass(frozen=True, kw_only=True)
class Requirements:
    # The prompt, with plain signs.
    text: str = ""
    notation: Notation = Notation()
    # What its wording asks for, by the names under [asks] in a language's file.
    asks: frozenset[str] = frozenset()
    # The unit that it names for the answer, and the currency that it speaks of.
    unit: Unit | None = None
    currency: Unit | None = None
    # Every unit that it names or implies, by pint's names. "money" and "length" stand for any unit of those.
    named_units: frozenset[str] = frozenset()
    # As the course gives it: "0.05" or "2%".
    tolerance: str = ""
    # The course says that a list must be in the key's order.
    is_ordered: bool = False
    # It only asks for a number in another form or unit.
    is_rewriting: bool = False
