"""Long-term memories under one face: `add` a learner's messages, then `find` them. All share one embedder."""

import atexit
import logging
import os
import sys
import tempfile
import warnings
from contextlib import contextmanager, nullcontext
from functools import cache
from unittest.mock import patch

import numpy as np

from backend import LearnerMemory
from backend.db.steps import run_steps
from backend.llm.embeddings import configured_embedder
from backend.recall.search import catch_up
from tests.support.histories import share_in_context, store_history
from tests.support.programs import CONDA

_DIMENSIONS = 384
_SPACY_MODEL = "spacy-model-en_core_web_sm 3.8.*"


def embeddings(kind):
    return patch.dict(os.environ, STUDYMATE_EMBEDDINGS=kind, STUDYMATE_EMBEDDING_MODEL="")


@cache
def embedder():
    with embeddings("local"):
        return configured_embedder()


@contextmanager
def random_vectors():
    """For filling a store that is only timed. The model would take minutes, and a vector's values cost nothing."""
    dice = np.random.default_rng(0)
    assert embedder().unrelated_cosine  # Worked out now, by the real model.
    with patch.object(embedder(), "_embed", lambda texts: dice.standard_normal((len(texts), _DIMENSIONS), np.float32)):
        yield


@contextmanager
def each_text_once():
    """For measuring quality, where three stores would embed the same texts."""
    embed = embedder()._embed
    one = cache(lambda text: embed([text])[0])
    with patch.object(embedder(), "_embed", lambda texts: np.stack([one(text) for text in texts])):
        yield


def without_lemmas():
    """For filling mem0 with made-up words, which have no other forms. spaCy would take minutes to find that out."""
    return patch("mem0.memory.main.lemmatize_for_bm25", str.lower) if "mem0" in sys.modules else nullcontext()


class Ours:
    def __init__(self, store, kind=""):
        self.name = "This project, `local` embeddings" if kind else "This project, no model"
        self.kind = kind
        self._store, self._messages = store, {}

    def add(self, learner, messages):
        self._messages |= store_history(self._store, learner + self.kind, messages)
        with embeddings(self.kind):
            run_steps(self._store, catch_up(learner + self.kind))

    def find(self, learner, query, limit):
        with embeddings(self.kind):
            found = LearnerMemory(self._store, learner + self.kind).recall(query, limit)
        return [self._messages[message.id] for message in found]

    def share_in_context(self, learner, history, question):
        with embeddings(self.kind):
            return share_in_context(self._store, learner + self.kind, history, question)


def _with_speaker(message):
    """The peers rank by the text alone, so it is given the name, which ours has as metadata."""
    return f"{message['name']}: {message['text']}"


async def add_spacy_model():
    """mem0 finds lemmas and names with it. PyPI does not have it, so it comes from conda-forge."""
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    folder = CONDA / "spacy-model"
    if not folder.exists():
        [[package, *_]] = await Gateway().query(["conda-forge"], ["noarch"], [_SPACY_MODEL], recursive=False)
        await download_and_extract(Client(), package.url, folder.with_suffix(".part"))
        folder.with_suffix(".part").rename(folder)
    sys.path.append(str(folder / "site-packages"))


class Mem0:
    """With its keyword search on. It would carry on in silence without that, so this checks."""

    name = "mem0"

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=self._folder.name)  # It reads both as it is imported.
        from fastembed import SparseTextEmbedding
        from mem0 import Memory
        from mem0.embeddings.base import EmbeddingBase
        from mem0.utils.spacy_models import get_nlp_lemma

        assert get_nlp_lemma(), "mem0 could not load spaCy's model"

        warnings.filterwarnings("ignore", "Local mode is not recommended")  # It is mem0's default.
        warnings.filterwarnings("ignore", "Payload indexes have no effect")
        logging.getLogger("mem0").setLevel(logging.ERROR)

        class SharedEmbedder(EmbeddingBase):
            def embed(self, text, memory_action=None):
                return embedder().embed([text])[0].tolist()

        # It makes these two clients at once, and calls neither.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        vectors = {"path": f"{self._folder.name}/qdrant", "embedding_model_dims": _DIMENSIONS}
        stores = {
            "vector_store": {"provider": "qdrant", "config": vectors},
            "history_db_path": f"{self._folder.name}/history.db",
        }
        self._memory = Memory.from_config({**stores, "llm": unused, "embedder": unused})
        atexit.register(self._memory.vector_store.client.close)
        self._memory.embedding_model = SharedEmbedder()
        # All that this would download is a list of stop words, and mem0 has taken spaCy's out of the text already.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=self._folder.name, stopwords=get_nlp_lemma().Defaults.stop_words
        )
        self._messages = {}

    def add(self, learner, messages):
        said = [{"role": message["role"], "content": _with_speaker(message)} for message in messages]
        added = self._memory.add(said, user_id=learner, infer=False)["results"]
        self._messages |= {memory["id"]: message for memory, message in zip(added, messages, strict=True)}
        by_keyword = self._memory.vector_store.keyword_search(said[0]["content"], 1, {"user_id": learner})
        assert by_keyword, "mem0's keyword search is off"

    def find(self, learner, query, limit):
        found = self._memory.search(query, top_k=limit, filters={"user_id": learner})["results"]
        return [self._messages[memory["id"]] for memory in found]


class LangGraph:
    name = "LangGraph's store"

    def __init__(self):
        os.environ["LANGSMITH_TRACING"] = "false"
        from langgraph.store.memory import InMemoryStore

        def embed(texts):
            return embedder().embed(texts).tolist()

        self._store = InMemoryStore(index={"dims": _DIMENSIONS, "embed": embed, "fields": ["said"]})

    def add(self, learner, messages):
        for message in messages:
            self._store.put((learner,), message["id"], {"said": _with_speaker(message), "message": message})

    def find(self, learner, query, limit):
        return [item.value["message"] for item in self._store.search((learner,), query=query, limit=limit)]
