"""Tries the reading prompt on real learners' answers and real dialogues, with replies from any model.

    python -m benchmarks.readings answers|dialogues FOLDER

Each run replays the replies in FOLDER/replies.jsonl, and writes the requests that still lack one to
FOLDER/requests.jsonl. Have a model answer those, append `{"id", "reply"}` for each, and run it again. A dialogue's
next request depends on the last reply, so dialogues take several rounds. The figures come once nothing is waiting, so
whoever answers sees no label.
"""

import asyncio
import gzip
import hashlib
import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

from backend import AsyncSessionMemory, connect, decide_next_lesson
from backend.courses.course import Course
from tests.support.helpers import REAL_DATA
from tests.support.model_server import Fault, ModelServer
from tests.support.servers import Postgres

_ANSWERS, _DIALOGUES = 150, 40
_SPEAKER = re.compile(r"(\w+): (?:\(\w+\))?")


class Replay:
    """A script for the loopback server, which notes each request that has no reply yet."""

    def __init__(self, folder):
        self.folder, self.waiting = folder, {}
        stored = folder / "replies.jsonl"
        rows = map(json.loads, stored.read_text().splitlines()) if stored.exists() else ()
        self._replies = {row["id"]: row["reply"] for row in rows}

    def __call__(self, request):
        instructions = request.body["messages"][0]["content"]
        name = hashlib.sha256((instructions + request.text).encode()).hexdigest()[:10]
        if name in self._replies:
            return json.dumps(self._replies[name])
        schema = request.body["response_format"]["json_schema"]["schema"]
        (self.folder / "instructions.txt").write_text(f"{instructions}\n\n{json.dumps(schema)}\n")
        self.waiting[name] = request.data
        return Fault(401)


def _sample(lines, count):
    return random.Random(2).sample([json.loads(line) for line in lines], count)


async def _answers(store, llm):
    """Each answer is a conversation of one question. Returns the lines to print."""
    with gzip.open(REAL_DATA / "marking" / "beetle.jsonl.gz", "rt") as file:
        rows = _sample(file, _ANSWERS)
    pairs = Counter()
    for number, row in enumerate(rows):
        topic = {"id": "t", "title": "Electric circuits", "problems": [{"id": "p", **row["problem"]}]}
        course = Course.from_dict({"id": f"c{number}", "title": "Electricity", "topics": [topic]})
        chat = AsyncSessionMemory(store, f"course_a{number}")
        await chat.store_message("assistant", row["problem"]["prompt"], {"problem_id": "p"})
        await chat.store_message("user", row["text"])
        lesson = await decide_next_lesson(f"a{number}", course=course, store=store, llm=llm, content=False)
        pairs[row["expect"], lesson.marks[0].outcome if lesson.marks else "no answer"] += 1
    agreed = sum(count for (people, ours), count in pairs.items() if (people == "right") == (ours == "right"))
    table = [f"people said {people}, marked {ours}: {count}" for (people, ours), count in sorted(pairs.items())]
    return [*table, f"Agreement on right or not: {agreed} of {len(rows)}"]


def _messages(row, *, with_first_try):
    yield "assistant", row["question"]
    if with_first_try:
        yield "user", row["student_incorrect_solution"]
    for turn in row["conversation"].split("|EOM|"):
        if speaker := _SPEAKER.match(turn):
            yield "assistant" if speaker[1] == "Teacher" else "user", turn[speaker.end() :]


async def _dialogues(store, llm):
    """Each is about one problem, so none may reach ADVANCE. Every other one opens with the pupil's first try."""
    rows = _sample((REAL_DATA / "mathdial.jsonl").read_text().splitlines(), _DIALOGUES)
    lines, advanced = [], 0
    for number, row in enumerate(rows):
        chat, turns = AsyncSessionMemory(store, f"course_d{number}"), []
        for role, text in _messages(row, with_first_try=number % 2 == 0):
            await chat.store_message(role, text)
            if role == "user":
                lesson = await decide_next_lesson(f"d{number}", "Word problems", store=store, llm=llm, content=False)
                if lesson.pending:
                    break
                turns.append(f"{'+'.join(mark.outcome for mark in lesson.marks) or '-'}/{lesson.action}")
        advanced += any(turn.endswith("ADVANCE") for turn in turns)
        solved = row["self-correctness"]
        lines.append(f"d{number} (solved: {solved}; evidence {lesson.evidence}): {' '.join(turns)}")
    return [*lines, f"Dialogues that reached ADVANCE: {advanced} of {len(rows)}"]


async def main(part, folder):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    with Postgres() as postgres, ModelServer() as model, connect(postgres.url(postgres.create_database())) as store:
        model.script = replay = Replay(folder)
        lines = await {"answers": _answers, "dialogues": _dialogues}[part](store, model.client("async-openai"))
    requests = [json.dumps({"id": name, "data": data}, ensure_ascii=False) for name, data in replay.waiting.items()]
    (folder / "requests.jsonl").write_text("".join(f"{request}\n" for request in requests))
    print(f"{len(requests)} requests are waiting." if requests else "\n".join(lines))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
