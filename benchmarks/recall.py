"""Recall beside mem0 and LangGraph's store: how much of the evidence each finds, and how fast."""

from statistics import mean

from backend import connect
from tests.support.histories import ENOUGH, LOCOMO, quality, read_histories
from tests.support.programs import ROOT

from .measure import Result, markdown_table, print_misses
from .recall_times import SIZES, against_targets, other_costs, time_recalls
from .rememberers import LangGraph, Mem0, Ours, add_spacy_model, each_text_once

_HISTORIES = ROOT.parent / "shared" / "data" / LOCOMO
_TARGETS = {"": (79, 88, 87), "local": (82, 91, 89)}
_HEADER = ("Recall", "First ten", "Within 2,000 tokens", "In `context()`")
_HEADER += tuple(f"From {size:,} messages" for size in SIZES)


def _quality(memory, histories):
    answered = []
    for number, history in enumerate(histories):
        memory.add(f"locomo-{number}", history["messages"])
        for question in history["questions"]:
            answered.append((question, memory.find(f"locomo-{number}", question["question"], ENOUGH)))
    return quality(answered)


def _in_context(memory, histories):
    shares = []
    for number, history in enumerate(histories):
        shares += [memory.share_in_context(f"locomo-{number}", history, each) for each in history["questions"]]
    return 100 * mean(shares)


def _quality_results(memory, found, in_context):
    first_ten, within_budget, quoted = _TARGETS[memory.kind]
    which = memory.name.partition(", ")[2]
    return [
        Result(f"Evidence in the first ten, {which}", found.first_ten, "%", at_least=first_ten),
        Result(f"Evidence within 2,000 tokens, {which}", found.within_2000_tokens, "%", at_least=within_budget),
        Result(f"Evidence in `context()`, {which}", in_context, "%", at_least=quoted),
    ]


async def run(postgres):
    """A table, and the results that it does not hold."""
    url = postgres.url(postgres.create_database())
    qualities, in_context = {}, {}
    await add_spacy_model()
    with connect(url) as store:
        ours = [Ours(store), Ours(store, "local")]
        if _HISTORIES.exists():
            histories = read_histories(_HISTORIES)
            with each_text_once():
                for memory in (*ours, Mem0(), LangGraph()):
                    qualities[memory.name] = _quality(memory, histories)
                in_context = {memory.name: _in_context(memory, histories) for memory in ours}
            for memory in ours:
                print_misses(_quality_results(memory, qualities[memory.name], in_context[memory.name]))
        else:
            print(f"The quality of recall is not measured: it needs the data file {LOCOMO}")
        everyone = [*ours, Mem0(), LangGraph()]
        milliseconds = await time_recalls(everyone)
    rows = []
    for memory in everyone:
        shares = ["not measured"] * 2
        if found := qualities.get(memory.name):
            shares = [f"{found.first_ten:.1f}%", f"{found.within_2000_tokens:.1f}%"]
        shares.append(f"{in_context[memory.name]:.1f}%" if memory.name in in_context else "not measured")
        rows.append((memory.name, *shares, *(f"{milliseconds[memory.name, size]:,.1f} ms" for size in SIZES)))
    print_misses(against_targets(ours, milliseconds))
    return markdown_table(_HEADER, rows), await other_costs(postgres, url)
