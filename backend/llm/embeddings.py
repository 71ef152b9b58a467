"""Turning texts into vectors, in this process or at an OpenAI-compatible server."""

import logging
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..config import Settings
from ..errors import StudyMateError
from ..extras import needs_extra
from ..process import PerProcess

Vectors = NDArray[np.float32]
log = logging.getLogger(__name__)

_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_OPENAI_MODEL = "text-embedding-3-small"
_OPENAI_URL = "https://api.openai.com/v1"
_MOST_CHARS = 2000
_MOST_LOCAL_TOKENS = 256
# OpenAI takes 300,000 tokens and 2,048 texts in one request. No token is shorter than a byte.
_MOST_BYTES_SENT = 300_000
_MOST_TEXTS_SENT = 2048
_SECONDS_TO_REST = 30
_UNRELATED = (
    "The train to the coast leaves at noon.",
    "How do I factorise a quadratic?",
    "She planted tulips along the fence.",
    "Our goalkeeper saved two penalties.",
    "Interest rates rose again this quarter.",
    "Add a pinch of salt to the soup.",
)
_embedders: PerProcess[dict[tuple[object, ...], "Embedder"]] = PerProcess(dict)


class EmbedderDown(Exception):
    """No vectors for now. The text never quotes the provider, whose errors can echo the key or the input."""


class Embedder(ABC):
    """One embedding model. Vectors can be compared only if their embedders have the same `name`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._resting_until = 0.0

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length one for each text. Raises `EmbedderDown`, and then goes on doing so for a while."""
        if time.monotonic() < self._resting_until:
            raise EmbedderDown(f"The embedder {self.name} failed a moment ago")
        try:
            vectors = self._embed([text.strip()[:_MOST_CHARS] or "." for text in texts])
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(vectors) != len(texts) or not np.isfinite(lengths).all() or not lengths.all():
                raise ValueError("not a vector for each text")
        except StudyMateError:
            raise
        except Exception as error:  # Four libraries share no narrower root.
            # Without a rest, every recall would wait out the timeout of a server that hangs.
            self._resting_until = time.monotonic() + _SECONDS_TO_REST
            failure = EmbedderDown(f"The embedder {self.name} failed ({type(error).__name__})")
            log.warning("%s", failure)
            raise failure from None
        unit: Vectors = vectors / lengths
        return unit

    @cached_property
    def unrelated_cosine(self) -> float:
        """What this model gives texts that have nothing in common: near 0 for some models, and 0.7 for others."""
        vectors = self.embed(_UNRELATED)
        each_pair = np.triu_indices(len(vectors), k=1)
        return min(float((vectors @ vectors.T)[each_pair].mean()), 0.9)

    @abstractmethod
    def _embed(self, texts: list[str]) -> Vectors: ...


class _LocalEmbedder(Embedder):
    """A sentence-transformers model in ONNX form, named on the model hub or kept in a folder."""

    def __init__(self, model: str) -> None:
        super().__init__(f"local:{model}")
        self._model = model
        self._loaded = PerProcess(self._load)

    def _load(self) -> tuple[Any, Any]:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reports to its maker unless told so first.
        with needs_extra("embeddings"):
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            tokenizer = Tokenizer.from_file(self._file("tokenizer.json"))
            network = self._file("onnx/model.onnx")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MOST_LOCAL_TOKENS)
        options = onnxruntime.SessionOptions()
        # Its threads would otherwise spin after each text, on the cores that ranking and the database need.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return tokenizer.compile(), onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])

    def _file(self, name: str) -> str:
        folder = Path(self._model).expanduser()
        if folder.is_dir():
            return str(folder / name)
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        # A copy that is already here is never refreshed: stored vectors must keep their meaning.
        kept = try_to_load_from_cache(self._model, name)
        if isinstance(kept, str):
            return kept
        return hf_hub_download(self._model, name)

    def _embed(self, texts: list[str]) -> Vectors:
        # One at a time is the fastest on a CPU, where padding to the longest text costs more than a batch saves.
        return np.stack([self._embed_one(text) for text in texts])

    def _embed_one(self, text: str) -> Vectors:
        tokenizer, network = self._loaded.get()
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        token_vectors = network.run(None, {wanted.name: known[wanted.name] for wanted in network.get_inputs()})[0]
        mean: Vectors = token_vectors[0].mean(axis=0)
        return mean


class _ServerEmbedder(Embedder):
    def __init__(self, model: str, key: str, url: str, timeout: float) -> None:
        super().__init__(f"openai:{model}")
        self._model = model
        self._options: dict[str, Any] = {"api_key": key, "base_url": url, "timeout": timeout, "max_retries": 0}

    @cached_property
    def _client(self) -> Any:
        from openai import OpenAI

        return OpenAI(**self._options)

    def _embed(self, texts: list[str]) -> Vectors:
        vectors = []
        for batch in _batches(texts):
            reply = self._client.embeddings.create(model=self._model, input=batch, encoding_format="float")
            vectors += [each.embedding for each in reply.data]
        return np.array(vectors, np.float32)


def _batches(texts: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    room = _MOST_BYTES_SENT
    for text in texts:
        size = len(text.encode())
        if size > room or len(batch) == _MOST_TEXTS_SENT:
            yield batch
            batch, room = [], _MOST_BYTES_SENT
        batch.append(text)
        room -= size
    yield batch


def configured_embedder() -> Embedder | None:
    """The one that `STUDYMATE_EMBEDDINGS` names, shared within the process."""
    settings = Settings.load()
    if settings.embeddings is None:
        return None
    server = settings.openai
    embedder: Embedder
    if settings.embeddings == "local":
        embedder = _LocalEmbedder(settings.embedding_model or _LOCAL_MODEL)
    elif settings.embeddings != "openai":
        raise StudyMateError("STUDYMATE_EMBEDDINGS must be local or openai, or not be set")
    elif not server.key:
        raise StudyMateError("STUDYMATE_EMBEDDINGS=openai needs OPENAI_API_KEY. A local server takes any value.")
    else:
        model = settings.embedding_model or _OPENAI_MODEL
        embedder = _ServerEmbedder(model, server.key, server.base_url or _OPENAI_URL, settings.model_timeout)
    identity = (embedder.name, server.key, server.base_url, settings.model_timeout)
    return _embedders.get().setdefault(identity, embedder)
