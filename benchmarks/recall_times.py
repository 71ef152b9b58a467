"""How long recall takes, on generated histories. By itself, this part times only this project."""

import random
import string
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import accumulate, cycle

from backend import LearnerMemory, SessionMemory, connect
from backend.db.migrate import migration_files
from tests.support.histories import store_history
from tests.support.relay import Relay
from tests.support.servers import sql

from .commands import measured_python
from .measure import TEXT, Result, interleaved
from .rememberers import Ours, embeddings, random_vectors, without_lemmas

SIZES = (2000, 20_000)
_TARGET_MS = {("", 2000): 15, ("", 20_000): 60, ("local", 2000): 40, ("local", 20_000): 150}
_MESSAGES_IN_A_CONVERSATION = 170
_FIRST_RELEASE = "20261225"


@cache
def _vocabulary():
    """Made-up words with the frequencies of real ones: the nth is used 1/n as often. Half of a text is stop words."""
    dice = random.Random(0)
    words = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(4, 9))) for _ in range(10_000)]
    return words, list(accumulate(1 / (rank + 10) for rank in range(len(words))))


def _sentence(dice, length):
    words, weights = _vocabulary()
    chosen = dice.choices(words, cum_weights=weights, k=length)
    return " ".join(f"{dice.choice(('the', 'and', 'I', 'to', 'was', 'with'))} {word}" for word in chosen)


def generated_history(size):
    dice, start = random.Random(size), datetime(2024, 1, 1, tzinfo=UTC)
    return [
        {
            "id": str(number),
            "conversation": number // _MESSAGES_IN_A_CONVERSATION,
            "role": ("user", "assistant")[number % 2],
            "name": ("Ana", "Tutor")[number % 2],
            "text": _sentence(dice, dice.randint(4, 24)) + dice.choice(".?"),
            "at": (start + timedelta(minutes=30 * number)).isoformat(),
        }
        for number in range(size)
    ]


def _queries():
    dice = random.Random(1)
    return cycle([f"What did Ana say about {_sentence(dice, 4)}?" for _ in range(50)])


def _finding(memory, learner):
    queries = _queries()
    return lambda: memory.find(learner, next(queries), 10)


async def time_recalls(memories):
    """Each memory's median milliseconds for the first ten, by its name and the history's size."""
    milliseconds = {}
    for size in SIZES:
        learner, works = f"timed-{size}", {}
        for memory in memories:
            with random_vectors(), without_lemmas():
                memory.add(learner, generated_history(size))
            works[memory.name] = _finding(memory, learner)
        for name, seconds in (await interleaved(works, rounds=8, calls=10)).items():
            milliseconds[name, size] = 1e3 * seconds
    return milliseconds


def against_targets(ours, milliseconds):
    return [
        Result(
            f"Recall from {size:,} messages, {memory.name.partition(', ')[2]}",
            milliseconds[memory.name, size],
            "ms",
            at_most=_TARGET_MS[memory.kind, size],
        )
        for memory in ours
        for size in SIZES
    ]


async def other_costs(postgres, url):
    """`url` holds the histories that `time_recalls` stored."""
    with embeddings(""):
        return [*_first_recall(url), _round_trips(url), await _appends(postgres)]


def _first_recall(url):
    sql(url, "delete from studymate_blocks where user_id = 'timed-20000'")
    program = (
        f"import backend as b; assert b.LearnerMemory(b.connect({url!r}), 'timed-20000').recall({next(_queries())!r})"
    )
    seconds, megabytes = measured_python("-c", program)
    return [
        Result("The first recall from 20,000 unindexed messages, in a new process", seconds, "s", at_most=5),
        Result("That process's peak memory", megabytes, "MB", at_most=300),
    ]


def _round_trips(url):
    """With new messages to index and save, which takes the most."""
    with Relay(url) as relay, connect(relay.url) as store:
        store_history(store, "timed-2000", generated_history(100))
        before = relay.round_trips
        assert LearnerMemory(store, "timed-2000").recall(next(_queries()))
        return Result("Round trips in a recall, no model", relay.round_trips - before, "trips", at_most=3)


async def _appends(postgres):
    current = postgres.url(postgres.create_database())
    released = postgres.url(postgres.create_database(migrated=False))
    for file in migration_files():
        if file.name.startswith(_FIRST_RELEASE):
            sql(released, file.read_bytes())
    with connect(current) as now, connect(released) as then:
        memories = {
            "now": SessionMemory(now, "chat", user_id="ana"),
            "then": SessionMemory(then, "chat", user_id="ana"),
        }
        memories["now"].store_turn(TEXT, TEXT)
        assert LearnerMemory(now, "ana").recall(TEXT)
        works = {name: partial(memory.store_turn, TEXT, TEXT) for name, memory in memories.items()}
        times = await interleaved(works, rounds=100, calls=10)
    return Result("An append, against one on the schema of 0.1.0", times["now"] / times["then"], "×", at_most=1.05)


async def run(postgres):
    url = postgres.url(postgres.create_database())
    with connect(url) as store:
        ours = [Ours(store), Ours(store, "local")]
        results = against_targets(ours, await time_recalls(ours))
    return results + await other_costs(postgres, url)
