"""Downloads SmolLM2-135M-Instruct and writes it as an 8-bit GGUF file, without torch."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
Weights = NDArray[np.float32]


def fetch(name: str) -> bytes:
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def tensors(safetensors: bytes) -> Iterator[tuple[str, Weights]]:
    start = 8 + int.from_bytes(safetensors[:8], "little")
    for name, entry in json.loads(safetensors[8:start]).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            halves = np.frombuffer(safetensors[start + first : start + end], np.uint16)
            # A bfloat16 is the upper half of a float32.
            widened = (halves.astype(np.uint32) << 16).view(np.float32)
            yield name, widened.reshape(entry["shape"])


def interleaved(weights: Weights, heads: int) -> Weights:
    """llama.cpp rotates neighbouring rows, where the checkpoint pairs a head's halves."""
    by_half = weights.reshape(heads, 2, -1, weights.shape[1])
    return by_half.swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = json.loads(fetch("tokenizer.json"))
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(fetch("tokenizer_config.json"))["chat_template"])


def main(target: str) -> None:
    config = json.loads(fetch("config.json"))
    writer = gguf.GGUFWriter(target, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for name, weights in tensors(fetch("model.safetensors")):
        if ".q_proj." in name:
            weights = interleaved(weights, config["num_attention_heads"])
        elif ".k_proj." in name:
            weights = interleaved(weights, config["num_key_value_heads"])
        renamed = names.get_name(name, try_suffixes=(".weight",)) or name
        if weights.ndim == 2:
            writer.add_tensor(renamed, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)
        else:
            writer.add_tensor(renamed, weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
