"""Download the model, and convert it to a 4-bit GGUF file of 1.9 GB in the folder given."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

NAME = "HuggingFaceTB/SmolLM3-3B"


def convert(cache: Path) -> None:
    source = Path(
        snapshot_download(NAME, cache_dir=cache / "hub", allow_patterns=["*.json", "*.safetensors"])
    )
    config = json.loads((source / "config.json").read_text())
    whole, partial = cache / "bf16.gguf", cache / "partial.gguf"
    writer = gguf.GGUFWriter(whole, "smollm3")
    _add_shape(writer, config)
    _add_tokenizer(writer, json.loads((source / "tokenizer.json").read_text()), config)
    _add_tensors(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    quantize = [cache / "tools/bin/llama-quantize", whole, partial, "Q4_0", "1"]
    subprocess.run(quantize, check=True)
    whole.unlink()
    partial.rename(cache / "model.gguf")


def _add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict, config: dict) -> None:
    kind = gguf.TokenType
    tokens = {at: (text, kind.NORMAL) for text, at in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = (
            added["content"],
            kind.CONTROL if added["special"] else kind.USER_DEFINED,
        )
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list([tokens[at][0] for at in sorted(tokens)])
    writer.add_token_types([tokens[at][1] for at in sorted(tokens)])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_tensors(writer: gguf.GGUFWriter, source: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, bits in _tensors(source):
        new_name = names.get_name(name, try_suffixes=[".weight"])
        if bits.ndim == 1:  # Norms must be 32-bit floats, whose upper half a bfloat16 is.
            writer.add_tensor(new_name, (bits.astype(np.uint32) << 16).view(np.float32))
            continue
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head, and transformers its two halves.
            bits = bits.reshape(count, 2, -1, bits.shape[1]).swapaxes(1, 2).reshape(bits.shape)
        writer.add_tensor(new_name, bits, raw_dtype=gguf.GGMLQuantizationType.BF16)


def _tensors(source: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each tensor's name and bits. `safetensors` would need torch for bfloat16."""
    for path in sorted(source.glob("*.safetensors")):
        data = np.memmap(path, mode="r")
        start = 8 + int.from_bytes(data[:8], "little")
        for name, entry in json.loads(data[8:start].tobytes()).items():
            if name != "__metadata__":
                begin, end = entry["data_offsets"]
                yield (
                    name,
                    data[start + begin : start + end].view(np.uint16).reshape(entry["shape"]),
                )


convert(Path(sys.argv[1]))
