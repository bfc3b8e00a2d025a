"""Downloads the encoder's model into a folder and writes it as a GGUF, without PyTorch.

Usage: minilm_to_gguf.py FOLDER OUT.gguf
"""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAYERS = 12


def add_tokenizer(out: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> int:
    pieces = tokenizer["model"]["vocab"]
    kinds = {token["id"]: gguf.TokenType.CONTROL for token in tokenizer["added_tokens"]} | {3: gguf.TokenType.UNKNOWN}
    out.add_tokenizer_model("t5")  # llama.cpp's name for a unigram model
    out.add_token_list([text for text, _ in pieces])
    out.add_token_scores([score for _, score in pieces])
    out.add_token_types([kinds.get(i, gguf.TokenType.NORMAL) for i in range(len(pieces))])
    out.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
    out.add_add_space_prefix(True)
    out.add_remove_extra_whitespaces(True)
    out.add_token_type_count(2)
    out.add_bos_token_id(0)
    out.add_pad_token_id(1)
    out.add_eos_token_id(2)
    out.add_unk_token_id(3)
    out.add_add_bos_token(True)
    out.add_add_eos_token(True)
    return len(pieces)


def add_tensors(out: gguf.GGUFWriter, path: str, words: int) -> None:
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, LAYERS)
    for name, info in json.loads(data[8:start].tobytes()).items():
        if name.startswith(("__", "pooler")) or name.endswith("position_ids"):
            continue
        begin, end = info["data_offsets"]
        tensor = data[start + begin : start + end].view("<f4").reshape(info["shape"])[:words]
        if "position_embeddings" in name:
            tensor = tensor[:128]
        elif tensor.ndim == 2 and "token_type" not in name:
            tensor = tensor.astype(np.float16)
        out.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")) or name, tensor)


def main(folder: str, target: Path) -> None:
    weights, tokenizer = (hf_hub_download(MODEL, name, local_dir=folder) for name in ("model.safetensors", "tokenizer.json"))
    partial = target.with_suffix(".partial")
    out = gguf.GGUFWriter(partial, "bert")
    out.add_block_count(LAYERS)
    out.add_context_length(128)
    out.add_embedding_length(384)
    out.add_feed_forward_length(1536)
    out.add_head_count(12)
    out.add_layer_norm_eps(1e-12)
    out.add_causal_attention(False)
    out.add_pooling_type(gguf.PoolingType.MEAN)
    out.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    add_tensors(out, weights, add_tokenizer(out, json.loads(Path(tokenizer).read_bytes())))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.rename(target)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
