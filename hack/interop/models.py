"""Fetch a model from Hugging Face, and write it in the format that its server reads.

The repositories hold only safetensors, and conda-forge's servers come without their converters.
This file runs as a script in an environment of its own, so it imports nothing from `hack`.

Usage: python models.py llama|whisper REPOSITORY FILE
"""

import json
import struct
import sys
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import ml_dtypes  # noqa: F401 - it teaches NumPy bfloat16
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

GGML_MAGIC = 0x67676D6C

WHISPER_HEADER = (
    "vocab_size",
    *("max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers"),
    "num_mel_bins",
)

WHISPER_NAMES = {
    "model.": "",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
    "layers": "blocks",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "final_layer_norm": "mlp_ln",
    "_layer_norm": "_ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
}
"""Applied in order, these replacements turn a tensor's name in transformers into whisper.cpp's."""


def write_llama(repository: str, target: Path) -> None:
    """Write a model with Llama's architecture and SmolLM's tokenizer as GGUF, for llama.cpp."""
    config = _json(repository, "config")
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    _add_tokenizer(writer, repository)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(repository).items():
        # GGUF interleaves the two rotary halves of each attention head.
        if count := heads if "q_proj" in name else kv_heads if "k_proj" in name else 0:
            halves = tensor.reshape(count, 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        # Eight bits write three times as fast as sixteen on a CPU.
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim > 1 else "F32"]
        stored = gguf.quantize(tensor.astype(np.float32), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored, raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, repository: str) -> None:
    tokenizer = _json(repository, "tokenizer")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    types = [gguf.TokenType.NORMAL] * len(vocabulary)
    for token in tokenizer["added_tokens"]:
        types[token["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(types)
    writer.add_token_merges(merges)
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(repository, "tokenizer_config")["chat_template"])


def write_whisper(repository: str, target: Path) -> None:
    """Write a Whisper model for whisper.cpp: its sizes, mel filters, tokens and tensors."""
    config = _json(repository, "config")
    filters = np.array(_json(repository, "preprocessor_config")["mel_filters"], np.float32)
    tokens = _tokens_as_bytes(_json(repository, "vocab"))
    with target.open("wb") as file:
        _write_integers(file, GGML_MAGIC, *(config[key] for key in WHISPER_HEADER), True)
        _write_integers(file, *filters.shape)
        file.write(filters.tobytes())
        _write_integers(file, len(tokens))
        for token in tokens:
            _write_integers(file, len(token))
            file.write(token)
        for name, tensor in _tensors(repository).items():
            _write_whisper_tensor(file, name, tensor)


def _write_whisper_tensor(file: BinaryIO, name: str, tensor: np.ndarray) -> None:
    for theirs, ours in WHISPER_NAMES.items():
        name = name.replace(theirs, ours)
    is_half = tensor.ndim > 1 and "positional" not in name
    if "conv" in name and tensor.ndim == 1:
        tensor = tensor.reshape(-1, 1)
    _write_integers(file, tensor.ndim, len(name), is_half, *reversed(tensor.shape))
    file.write(name.encode())
    file.write(tensor.astype(np.float16 if is_half else np.float32).tobytes())


def _tokens_as_bytes(vocabulary: dict[str, int]) -> list[bytes]:
    """Undo GPT-2's spelling of tokens, which moves the unprintable bytes to U+0100 and on."""
    unprintable = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    moved = dict(enumerate(unprintable, start=0x100))
    in_order = sorted(vocabulary, key=vocabulary.__getitem__)
    return [token.translate(moved).encode("latin-1") for token in in_order]


def _write_integers(file: BinaryIO, *values: int) -> None:
    file.write(struct.pack(f"<{len(values)}i", *values))


def _json(repository: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(repository, f"{name}.json")).read_bytes())


def _tensors(repository: str) -> Any:
    return load_file(hf_hub_download(repository, "model.safetensors"))


if __name__ == "__main__":
    kind, repository, file = sys.argv[1:]
    {"llama": write_llama, "whisper": write_whisper}[kind](repository, Path(file))
