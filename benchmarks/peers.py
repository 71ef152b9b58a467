"""Reading and appending, beside the raw statement and three other chat memories."""

import asyncio
import inspect
import statistics
from functools import partial
from itertools import cycle

from matplotlib.figure import Figure

from backend import AsyncSessionMemory
from backend.db.store import Store
from tests.support.relay import Relay
from tests.support.servers import sql

from .contenders import Ours, everyone
from .measure import Result, interleaved, markdown_table, timed

COLUMNS = ("Read 20 of 100", "Read 20 of 10,000", "Append to 100", "Append to 10,000")
_SHORT = [f"short-{n}" for n in range(100)]
_CROWD = [f"crowd-{n}" for n in range(32)]


async def _latencies(contenders):
    def append_to_a_short_one(contender):
        names = cycle(_SHORT)  # So that none grows by much.
        return lambda: contender.append(next(names))

    works = (
        lambda each: partial(each.read, "read-100"),
        lambda each: partial(each.read, "long"),
        append_to_a_short_one,
        lambda each: partial(each.append, "long"),
    )
    return [await interleaved({each.name: work(each) for each in contenders}, rounds=30, calls=10) for work in works]


async def _turns_a_second(contenders):
    async def converse(contender, name):
        for _ in range(4):
            await contender.read(name)
            await contender.append(name)

    rates = {each.name: [] for each in contenders}
    for _ in range(7):
        for each in contenders:
            seconds = await timed(lambda each=each: asyncio.gather(*(converse(each, name) for name in _CROWD)))
            rates[each.name].append(4 * len(_CROWD) / seconds)
    return {name: statistics.median(each) for name, each in rates.items()}


async def _round_trips(contender, url):
    with Relay(url, delay=0.002) as relay:
        await contender.open(relay.url)
        counts = []
        for work in (contender.read, contender.append):
            trips = []
            for _ in range(15):  # Connecting and preparing are over by the end.
                before = relay.round_trips
                await timed(partial(work, "trips"))
                trips.append(relay.round_trips - before)
            counts.append(statistics.mode(trips[5:]))
        await contender.close()
    return " / ".join(map(str, counts))


async def _cost_of_a_thread_hop(url):
    direct, hopping = Ours(AsyncSessionMemory), Ours(AsyncSessionMemory)
    for each in (direct, hopping):
        await each.open(url)
    hopping._store._asend = partial(Store._asend, hopping._store)
    times = await interleaved({each: partial(each.read, "read-100") for each in (direct, hopping)})
    return 1e6 * (times[hopping] - times[direct])


def _plot(latencies, path):
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    for axes, title, times in zip(figure.subplots(2, 2, sharey=True).flat, COLUMNS, latencies, strict=True):
        names = [name.strip("`") for name in reversed(times)]
        multiples = [seconds / times["raw statement"] for seconds in reversed(times.values())]
        bars = axes.barh(names, multiples, color=["#0b5fa5" if "Memory" in name else "#aab3bd" for name in names])
        axes.bar_label(bars, [f"{value:,.0f}×" if value >= 100 else f"{value:.1f}×" for value in multiples], padding=3)
        axes.set(title=title, xscale="log", xlim=(0.7, 3 * max(multiples)), xticks=[])
        axes.minorticks_off()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel("Time as a multiple of one raw prepared statement (log scale; shorter is better)", size=10)
    figure.savefig(path, dpi=100)


async def run(postgres, plot_path):
    url, contenders = postgres.url(postgres.create_database()), everyone()
    sizes = {f"other-{n}": 500 for n in range(200)} | dict.fromkeys([*_SHORT, *_CROWD, "read-100"], 50) | {"long": 5000}
    for each in contenders:
        await each.open(url)
        for name, turns in sizes.items():
            await each.fill(name, turns)
        recent = each.read("long")
        assert len(await recent if inspect.isawaitable(recent) else recent) == 20
    sql(url, "vacuum analyze")
    sql(url, "checkpoint")
    latencies, rates = await _latencies(contenders), await _turns_a_second(contenders[2:])
    trips = {each.name: await _round_trips(each, url) for each in everyone()}
    _plot(latencies, plot_path)

    raw, _, awaited, agents, *_ = names = [each.name for each in contenders]
    rows = [
        (
            name,
            *(f"{1e3 * times[name]:.2f} ms ({times[name] / times[raw]:,.1f}×)" for times in latencies),
            f"{rates[name]:,.0f}" if name in rates else "",
            trips[name],
        )
        for name in names
    ]
    header = ("", *COLUMNS, "Turns a second, 32 at once", "Round trips, read / append")
    reads, appends, peers = latencies[:2], latencies[2:], names[3:]

    def lead(measured, over):
        return min(times[name] / times[awaited] for times in measured for name in over)

    results = [
        Result("Async read, against the fastest peer", lead(reads, peers), "× as fast", at_least=1.5),
        Result("Async append, against the fastest peer", lead(appends, peers), "× as fast", at_least=1),
        Result("Async append, against openai-agents", lead(appends, [agents]), "× as fast", at_least=2.5),
        Result(
            "Turns a second, against the fastest peer", rates[awaited] / max(map(rates.get, peers)), "×", at_least=3
        ),
        Result("What a hop to a worker thread would add to a read", await _cost_of_a_thread_hop(url), "µs"),
    ]
    for each in contenders:
        await each.close()
    return markdown_table(header, rows), results
