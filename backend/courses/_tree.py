"""YAML or JSON as a tree of text, lists and mappings that remembers its line numbers."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from ..checks import storable
from .validation import Location, spelt

MAX_DEPTH = 16
MAX_EXPANDED_SIZE = 20_000_000
_NODE_SIZE = 20
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# What to tell an author, by words of the parser's complaint.
_ADVICE = {
    "mapping values are not allowed": "Put a text that holds a colon in single quotes, as in prompt: 'Solve: 2x = 6'. "
    "If there is none, check the indentation.",
    "escape": "In double quotes, a backslash starts an escape. Put LaTeX in single quotes.",
    "expected ',' or": "Inside [ ] or { }, put a text that holds punctuation in single quotes.",
    "cannot start any token": "Indent with spaces, and put a text that starts with a symbol in single quotes.",
    "nest": "Its lists are nested too deeply.",
    "end of stream": "A quotation mark is opened on this line or above it, and never closed.",
    "": "Check the indentation, brackets and quotation marks on this line and the one above.",
}


class Node(NamedTuple):
    value: "str | list[Node] | dict[str, Node]"
    line: int | None = None


class Malformed(Exception):
    """`path` is like `topics[2].id`, and `part` is like `topics[2] (topic 'adding')`."""

    def __init__(self, problem: str, line: int | None, *, path: str = "", part: str = "") -> None:
        super().__init__(f"{part}: {problem}" if part else problem)
        self.problem, self.line, self.path = problem, line, path


def parse(text: str, *, is_json: bool) -> Node:
    try:
        if is_json:
            tree = json.loads(text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=tuple)
            return _from_json(tree, 0)
        return _YamlReader(text).document()
    except json.JSONDecodeError as error:
        raise Malformed("not valid JSON. Check the commas, brackets and quotation marks there.", error.lineno) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        advice = next(advice for complaint, advice in _ADVICE.items() if complaint in str(error.problem))
        raise Malformed(f"not valid YAML. {advice}", line) from None
    except yaml.YAMLError:
        raise Malformed("not valid YAML: it holds a control character", None) from None
    except RecursionError:
        raise _too_deep(None) from None


def from_python(data: object) -> Node:
    """Numbers and flags become the text that JSON would have for them."""
    size = 0

    def convert(value: object, location: Location) -> Node:
        nonlocal size
        # Lists that share members can be tiny in memory and endless as a tree.
        size += _NODE_SIZE + (len(value) if isinstance(value, str) else 0)
        if size > MAX_EXPANDED_SIZE:
            raise Malformed("the course is larger than the limit of 20 MB", None)
        if len(location) > MAX_DEPTH:
            raise _too_deep(None)
        if isinstance(value, Mapping):
            pairs = [(convert(key, (*location, "key")), convert(value[key], (*location, str(key)))) for key in value]
            return Node(_mapping(pairs))
        if isinstance(value, list | tuple):
            return Node([convert(member, (*location, number)) for number, member in enumerate(value)])
        if value is None or isinstance(value, str):
            return Node(storable(value or ""))
        if isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 4096):
            return Node(json.dumps(value))
        problem = f"it must hold only text, numbers, lists and dicts, not this {type(value).__name__}"
        raise Malformed(problem, None, path=spelt(location), part=spelt(location))

    return convert(data, ())


def _too_deep(line: int | None) -> Malformed:
    return Malformed(f"nested deeper than the limit of {MAX_DEPTH}", line)


def _mapping(pairs: list[tuple[Node, Node]]) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, value in pairs:
        if not isinstance(key.value, str):
            raise Malformed("a key must be text", key.line)
        if key.value in own:
            raise Malformed(f"the key {key.value!r} is given twice", key.line)
        if key.value == "<<" and isinstance(value.value, dict):
            merged.update(value.value)
        else:
            own[key.value] = Node(value.value, key.line)
    return merged | own


def _from_json(value: Any, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise _too_deep(None)
    if isinstance(value, tuple):
        return Node(_mapping([(Node(storable(key)), _from_json(member, depth + 1)) for key, member in value]))
    if isinstance(value, list):
        return Node([_from_json(member, depth + 1) for member in value])
    return Node(storable(value) if isinstance(value, str) else "" if value is None else json.dumps(value))


class _YamlReader:
    """Built from events, so that depth and the growth of aliases are limited before they cost anything."""

    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, LOADER)
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._size = 0

    def document(self) -> Node:
        documents = [self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        documents = [document for document in documents if document.value != ""]
        if len(documents) > 1:
            raise Malformed("a second document begins; a file holds only one", documents[1].line)
        return documents[0] if documents else Node("")

    def _node(self, event: Any, depth: int) -> Node:
        line, size_before = event.start_mark.line + 1, self._size
        if depth > MAX_DEPTH:
            raise _too_deep(line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Malformed(f"the alias *{event.anchor} names nothing complete before it", line)
            node, size = self._anchors[event.anchor]
            self._grow(size, line)
            return node
        self._grow(_NODE_SIZE + len(getattr(event, "value", "")), line)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(storable(event.value), line)
        else:
            members = []
            while not isinstance(member := next(self._events), yaml.CollectionEndEvent):
                members.append(self._node(member, depth + 1))
            if isinstance(event, yaml.SequenceStartEvent):
                node = Node(members, line)
            else:
                node = Node(_mapping(list(zip(members[::2], members[1::2], strict=True))), line)
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - size_before
        return node

    def _grow(self, size: int, line: int) -> None:
        self._size += size
        if self._size > MAX_EXPANDED_SIZE:
            raise Malformed("with its aliases expanded, the file is larger than the limit of 20 MB", line)
