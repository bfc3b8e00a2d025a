"""Downloads the small tool-calling model of the tests, and writes it as GGUF.

llama.cpp's own converter needs PyTorch, which is larger than the model.
Usage: granite_to_gguf.py OUTPUT
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

MODEL = "ibm-granite/granite-4.0-350m"

LAYER_NAMES = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "shared_mlp.output_linear": "ffn_down",
}

Tensor = NDArray[np.float32]


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Reads a safetensors file of bfloat16, which are the high halves of float32."""
    data = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            halves = data[start + first : start + last].view("<u2").astype(np.uint32)
            yield name, (halves << 16).view(np.float32).reshape(entry["shape"])


def renamed(name: str, tensor: Tensor, config: dict[str, Any]) -> Iterator[tuple[str, Tensor]]:
    if not name.startswith("model.layers."):
        yield {"model.embed_tokens.weight": "token_embd", "model.norm.weight": "output_norm"}[name], tensor
        return
    layer, part = name.removeprefix("model.layers.").removesuffix(".weight").split(".", 1)
    if part == "shared_mlp.input_linear":
        gate, up = np.split(tensor, 2)
        yield f"blk.{layer}.ffn_gate", gate
        yield f"blk.{layer}.ffn_up", up
        return
    heads = {"self_attn.q_proj": config["num_attention_heads"], "self_attn.k_proj": config["num_key_value_heads"]}
    if part in heads:  # GGUF rotates neighbouring rows, where Transformers rotates halves
        tensor = tensor.reshape(heads[part], 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    yield f"blk.{layer}.{LAYER_NAMES[part]}", tensor


def describe(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["shared_intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_attention_scale(config["attention_multiplier"])
    out.add_embedding_scale(config["embedding_multiplier"])
    out.add_residual_scale(config["residual_multiplier"])
    out.add_logit_scale(config["logits_scaling"])


def add_vocabulary(out: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("dbrx")
    out.add_token_list([tokens[index][0] for index in range(len(tokens))])
    out.add_token_types([tokens[index][1] for index in range(len(tokens))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def main(output: Path) -> None:
    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.jinja", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    out = gguf.GGUFWriter(output.with_suffix(".partial"), "granite")
    describe(out, config)
    add_vocabulary(out, folder)
    q8 = gguf.GGMLQuantizationType.Q8_0
    for stored in read_tensors(folder / "model.safetensors"):
        for name, tensor in renamed(*stored, config):
            if tensor.ndim == 2:
                out.add_tensor(name + ".weight", gguf.quantize(tensor, q8), raw_dtype=q8)
            else:
                out.add_tensor(name + ".weight", tensor)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    output.with_suffix(".partial").rename(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
