"""Recall by meaning: the local model, and a server."""

import json

import pytest
from huggingface_hub import snapshot_download

from backend import LearnerMemory
from backend.llm.embeddings import configured_embedder
from tests.support.helpers import refused, studymate, unique
from tests.support.model_server import Fault
from tests.support.pasts import chat, fill

SAID = ("My puppy chewed the sofa", "Long division is hard", "We flew to Portugal")


def by_subject(dimensions):
    """Dogs on one axis, and every other text on one of its own choosing."""

    def vector(text):
        axis = 0 if "puppy" in text or "dog" in text else 1 + sum(text.encode()) % (dimensions - 1)
        return [float(number == axis) for number in range(dimensions)]

    return lambda request: [vector(text) for text in request.body["input"]]


@pytest.fixture
def memory(store, learner):
    for number, text in enumerate(SAID):
        chat(store, learner, number).store_message("user", text)
    return LearnerMemory(store, learner)


@pytest.fixture
def server(model, configure):
    configure(STUDYMATE_EMBEDDINGS="openai", **model.settings("openai"))
    model.script = by_subject(64)
    return model


def embedded(server):
    return [text for request in server.seen for text in request.body["input"]]


def test_the_local_model_finds_other_words_for_the_same_thing(memory, configure):
    assert memory.recall("dog damaged furniture") == []
    configure(STUDYMATE_EMBEDDINGS="local")
    assert [message.content for message in memory.recall("dog damaged furniture")] == [SAID[0]]
    assert memory.recall("quantum chromodynamics") == []
    folder = snapshot_download(
        "Xenova/all-MiniLM-L6-v2", allow_patterns=["tokenizer.json", "onnx/model.onnx"], local_files_only=True
    )
    configure(STUDYMATE_EMBEDDING_MODEL=folder)
    assert memory.recall("holiday abroad in Lisbon")[0].content == SAID[2]


@pytest.mark.parametrize(("text", "count"), [("தமிழ்" * 400, 128), ("a", 2049)], ids=["long", "many"])
def test_a_request_is_kept_to_the_size_that_openai_takes(server, text, count):
    texts = [f"{number} {text}"[:2000] for number in range(count)]
    server.script = lambda request: [[int(each.split()[0]), 1] for each in request.body["input"]]
    vectors = configured_embedder().embed(texts)
    assert [round(float(number / one)) for number, one in vectors] == list(range(count))
    for request in server.seen:
        assert len(request.body["input"]) <= 2048 and len("".join(request.body["input"]).encode()) <= 300_000


def test_a_message_is_embedded_once_for_each_model(memory, server, configure):
    for _ in range(2):
        assert memory.recall("dog")[0].content == SAID[0]
    assert embedded(server).count(SAID[0]) == 1
    configure(STUDYMATE_EMBEDDING_MODEL="another")
    assert memory.recall("dog")[0].content == SAID[0]
    server.script = by_subject(32)  # The server now gives another model under the same name.
    assert memory.recall("dog")[0].content == SAID[0]
    assert embedded(server).count(SAID[0]) == 3


def test_vectors_outlast_the_merging_of_blocks(memory, server, store, learner):
    for number in range(8):
        chat(store, learner).store_message("user", f"note {number}")
        assert memory.recall("dog")[0].content == SAID[0]
    assert embedded(server).count(SAID[0]) == embedded(server).count("note 0") == 1


@pytest.mark.parametrize("fault", [Fault(500), Fault("hang"), lambda request: [], lambda request: [[0.0]]])
def test_words_still_answer_while_the_embedder_is_down(memory, server, configure, fault, caplog):
    configure(STUDYMATE_LLM_TIMEOUT=0.3)
    server.script = fault
    for _ in range(2):
        assert memory.recall("division")[0].content == SAID[1]
    assert len(server.seen) == 1
    assert "embedder" in caplog.text
    assert "sk-test" not in caplog.text


def test_a_recall_embeds_a_little_and_the_command_catches_up(database_url, postgres_store, learner, server, configure):
    def index():
        return studymate("index", learner, "--json", env={"DATABASE_URL": database_url}, check=False)

    fill(database_url, learner, 300)
    assert LearnerMemory(postgres_store, learner).recall("7")
    assert sum(text.startswith("filler") for text in embedded(server)) == 32
    assert json.loads(index().stdout) == {"learners": 1, "messages": 0, "embedded": 268}
    assert json.loads(index().stdout)["embedded"] == 0
    server.script = Fault(500)
    assert "The embedder" in index().stderr


@pytest.mark.parametrize(("kind", "complaint"), [("openai", "OPENAI_API_KEY"), ("yes", "local or openai")])
def test_a_wrong_setting_is_named(postgres_store, configure, kind, complaint):
    configure(STUDYMATE_EMBEDDINGS=kind)
    with refused(match=complaint):
        LearnerMemory(postgres_store, unique("ana")).recall("dog")
