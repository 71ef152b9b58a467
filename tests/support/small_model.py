"""A real language model behind the OpenAI protocol: SmolLM2-1.7B-Instruct, served by llama.cpp.

The 360M model will not do: it takes ordinary answers for concerns, so a lesson never gets going.
"""

import json
from contextlib import contextmanager
from pathlib import Path

from .programs import ROOT, find, from_conda_forge, require
from .servers import free_port, serving, wait_until

_REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_CONVERTED = ROOT / ".cache" / "smollm2-1.7b.gguf"


def _interleave_halves(weights, heads):
    """Transformers keeps each head's rotary pairs as two halves; llama.cpp wants them side by side."""
    size = len(weights) // heads
    order = [head * size + row // 2 + (row % 2) * size // 2 for head in range(heads) for row in range(size)]
    return weights[order]


def _convert():
    import gguf
    import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
    from huggingface_hub import snapshot_download
    from safetensors.numpy import load_file

    folder = Path(
        snapshot_download(_REPOSITORY, allow_patterns=["model.safetensors", "config.json", "tokenizer*.json"])
    )
    config, tokenizer = (json.loads((folder / name).read_text()) for name in ("config.json", "tokenizer.json"))
    draft = _CONVERTED.with_suffix(".part")
    writer = gguf.GGUFWriter(draft, "llama")
    for field, name in {
        "block_count": "num_hidden_layers",
        "context_length": "max_position_embeddings",
        "embedding_length": "hidden_size",
        "feed_forward_length": "intermediate_size",
        "head_count": "num_attention_heads",
        "head_count_kv": "num_key_value_heads",
        "layer_norm_rms_eps": "rms_norm_eps",
        "rope_freq_base": "rope_theta",
    }.items():
        getattr(writer, f"add_{field}")(config[name])

    vocabulary = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = {token["id"]: gguf.TokenType.CONTROL for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([vocabulary[number] for number in range(len(vocabulary))])
    writer.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in range(len(vocabulary))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in load_file(folder / "model.safetensors").items():
        if heads := rotated.get(name.split(".")[-2]):
            weights = _interleave_halves(weights, heads)
        # Eight bits are four times as fast as sixteen on a processor.
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        stored = gguf.quantize(weights.astype("float32"), kind)
        writer.add_tensor(names.get_name(name, [".weight"]), stored, raw_dtype=kind)
    for part in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        part()
    draft.rename(_CONVERTED)


@contextmanager
def small_model():
    """Yields the settings that reach it."""
    import httpx

    if not find("llama-server"):
        from_conda_forge("llama", "llama.cpp * cpu*")
    if not _CONVERTED.exists():
        _CONVERTED.parent.mkdir(exist_ok=True)
        _convert()
    port = free_port()
    options = ["--alias", "smollm2", "--host", "127.0.0.1", "--port", str(port), "-c", "4096", "--offline"]
    with serving([require("llama-server"), "-m", _CONVERTED, *options, "--temp", "0", "--n-predict", "600"], port):
        wait_until(lambda: httpx.get(f"http://127.0.0.1:{port}/health").is_success, 120)
        yield {"OPENAI_API_KEY": "unused", "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1", "OPENAI_MODEL": "smollm2"}
