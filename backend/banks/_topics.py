"""Gathering problems into topics, under ids that stay the same when a bank is edited and imported again."""

import hashlib
import unicodedata
from collections import Counter
from dataclasses import replace

from ..courses.topics import Problem, Topic
from ..unicode import normalize
from ._html import without_controls
from ._questions import Origin

_MAX_SLUG_CHARS = 60
_MAX_OWN_ID_CHARS = 200
_MAX_TITLE_CHARS = 200


def slug(name: str) -> str:
    """Letters of any script, with their marks, and figures."""
    letters = normalize("NFC", name[: 10 * _MAX_SLUG_CHARS]).lower()
    words = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in letters).split()
    return "-".join(words)[:_MAX_SLUG_CHARS].rstrip("-")


def as_topics(problems: list[tuple[Origin, Problem]], default_title: str) -> tuple[Topic, ...]:
    wanted_ids = [_wanted_id(origin, problem) for origin, problem in problems]
    ids = _distinct(wanted_ids, [f"{problem.prompt}{sorted(problem.choices)}" for _, problem in problems])
    members: dict[tuple[str, ...], list[Problem]] = {}
    for (origin, problem), problem_id in zip(problems, ids, strict=True):
        members.setdefault(origin.category or (default_title,), []).append(replace(problem, id=problem_id))
    paths = [" / ".join(category) for category in members]
    name_uses = Counter(category[-1] for category in members)
    titles = [each[-1] if name_uses[each[-1]] == 1 else path for each, path in zip(members, paths, strict=True)]
    topic_ids = _distinct([slug(title) or "topic" for title in titles], paths)
    return tuple(
        Topic(id=topic_id, title=without_controls(title[:_MAX_TITLE_CHARS]).strip() or topic_id, problems=tuple(own))
        for topic_id, title, own in zip(topic_ids, titles, members.values(), strict=True)
    )


def _wanted_id(origin: Origin, problem: Problem) -> str:
    own_id = without_controls(origin.id[:_MAX_OWN_ID_CHARS]).strip()
    name = own_id or slug(origin.name) or problem.id
    return f"{name}-{origin.part}" if origin.part else name


def _distinct(wanted: list[str], contents: list[str]) -> list[str]:
    """Those that share an id are told apart by their content, since their order may change."""
    uses = Counter(wanted)
    repeats: Counter[str] = Counter()
    ids = []
    for name, content in zip(wanted, contents, strict=True):
        if uses[name] > 1:
            stem = f"{name}-{hashlib.sha256(content.encode()).hexdigest()[:6]}"
            name = stem
            while uses[name]:
                repeats[stem] += 1
                name = f"{stem}-{repeats[stem] + 1}"
            uses[name] = 1
        ids.append(name)
    return ids
