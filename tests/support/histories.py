"""Long histories with the messages that answer each question, and the measure of recall on them."""

import gzip
import json
import math
import statistics
from dataclasses import dataclass
from datetime import datetime

from backend import SessionMemory
from backend.recall.briefing import quoted

LOCOMO = "recall/locomo.jsonl.gz"
# More than 2,000 tokens can hold of any ordinary messages.
ENOUGH = 150


@dataclass
class Quality:
    """The share of each question's evidence that was found, as a percentage, averaged."""

    first_ten: float
    within_2000_tokens: float


def read_histories(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def store_history(store, learner, messages):
    """Returns each message by the id that it was stored under."""
    by_id = {}
    for message in messages:
        memory = SessionMemory(store, f"{learner}-{message['conversation']}", user_id=learner)
        at = datetime.fromisoformat(message["at"])
        by_id[memory.store_message(message["role"], message["text"], {"name": message["name"]}, at=at).id] = message
    return by_id


def quality(answered):
    """`answered` has each question with the messages that were found for it, best first."""
    first_ten, within_budget = [], []
    for question, found in answered:
        evidence = set(question["evidence"])
        first_ten.append(len(evidence & {message["id"] for message in found[:10]}) / len(evidence))
        within_budget.append(len(evidence & set(_ids_within(found, 2000))) / len(evidence))
    return Quality(100 * statistics.mean(first_ten), 100 * statistics.mean(within_budget))


def share_in_context(store, learner, history, question):
    """The share of a question's evidence that `context` quotes, once the question is stored as an app would."""
    memory = SessionMemory(store, f"{learner}-asking", user_id=learner)
    memory.store_message("user", question["question"])
    known = memory.context()[0]["content"]
    memory.clear()
    texts = {message["id"]: message["text"] for message in history["messages"]}
    return statistics.mean(quoted(texts[each]) in known for each in set(question["evidence"]))


def _ids_within(messages, budget):
    for message in messages:
        budget -= math.ceil(len(f"[2023-05-08] {message['name']}: {message['text']}") / 4)
        if budget < 0:
            return
        yield message["id"]
