"""Times Pinza's encoder beside ONNX Runtime, in turns, from text to vector.

Usage: compare.py ONNX_DIR THREADS, from the repository's root, after export.py
and `pinza models pull`.
"""

import base64
import gzip
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

QUERY = "¿Va a llover mañana en Querétaro?"
ROUNDS, QUERIES, BATCH = 5, 40, 256


class Onnx:
    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.tokenizer = Tokenizer.from_file(str(path.parent / "tokenizer.json"))
        self.tokenizer.enable_truncation(128)
        self.tokenizer.enable_padding(pad_id=1)

    def embed(self, texts: list[str]) -> np.ndarray:
        encoded = self.tokenizer.encode_batch(texts)
        ids, mask = np.array([e.ids for e in encoded]), np.array([e.attention_mask for e in encoded])
        states = self.session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]
        return unit(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))

    def seconds(self, texts: list[str]) -> float:
        start = time.perf_counter()
        for first in range(0, len(texts), 16):
            self.embed(texts[first : first + 16])
        return time.perf_counter() - start


class Pinza:
    def __init__(self, threads: int) -> None:
        environment = os.environ | {"GOMAXPROCS": str(threads)}
        self.process = subprocess.Popen(["go", "run", "./bench/encoder"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
        self.answers = iter(self.process.stdout or ())
        self.kernels: list[str] = json.loads(next(self.answers))

    def seconds(self, kernels: str, texts: list[str]) -> float:
        print(json.dumps({"kernels": kernels, "texts": texts}), file=self.process.stdin, flush=True)
        return float(next(self.answers))


def unit(x: np.ndarray) -> np.ndarray:
    return np.asarray(x / np.linalg.norm(x, axis=1, keepdims=True))


def main(folder: Path, threads: int) -> None:
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    with gzip.open("internal/embed/testdata/reference.jsonl.gz") as lines:
        rows = [row for row in map(json.loads, lines) if len(row["ids"]) < 128]
    # One window each, so both do the same work; by length, so ONNX Runtime pads little.
    rows = sorted(rows[:: len(rows) // BATCH][:BATCH], key=lambda row: len(row["ids"]))
    batch = [row["text"] for row in rows]
    want = unit(np.array([np.frombuffer(base64.b64decode(row["vector"]), np.int8) for row in rows], np.float32))
    print(f"ONNX Runtime {onnxruntime.__version__}, {threads} threads, {len(rows)} texts, {sum(len(row['ids']) for row in rows)} tokens")

    pinza = Pinza(threads)
    runners: dict[str, Callable[[list[str]], float]] = {f"Pinza {k}": partial(pinza.seconds, k) for k in pinza.kernels if k != "portable"}
    for precision in ("fp32", "int8"):
        onnx = Onnx(folder / f"{precision}.onnx", threads)
        cosines = (np.concatenate([onnx.embed([text]) for text in batch]) * want).sum(axis=1)
        print(f"ONNX Runtime {precision}: least cosine {cosines.min():.4f}, mean {cosines.mean():.4f}")
        runners[f"ONNX Runtime {precision}"] = onnx.seconds

    queries: dict[str, list[float]] = {name: [] for name in runners}
    batches: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(ROUNDS):
        for name, seconds in runners.items():
            time.sleep(0.3)  # ONNX Runtime's threads spin for a while after a call
            queries[name] += [seconds([QUERY]) for _ in range(QUERIES)]
            batches[name].append(seconds(batch))
    for name in runners:
        print(f"{name:20} query {median(queries[name]) * 1000:6.2f} ms   batch {len(batch) / median(batches[name]):6.0f} texts/s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
