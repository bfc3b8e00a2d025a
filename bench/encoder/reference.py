"""Writes what sentence-transformers makes of the test sentences.

Usage: reference.py OUT.jsonl.gz [TEXTS.json]
"""

import base64
import gzip
import json
import sys
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer
from sentences import sentences

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def main(out: str, texts_file: str | None = None) -> None:
    texts: list[str] = json.loads(Path(texts_file).read_text()) if texts_file else sentences()
    model = SentenceTransformer(MODEL, device="cpu")
    lines = []
    for text, vector in zip(texts, model.encode(texts), strict=True):
        # A byte for each dimension keeps the file small, and moves a cosine by under 0.0001.
        packed = np.round(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes()
        ids = model.tokenize([text])["input_ids"][0].tolist()
        lines.append(json.dumps({"text": text, "ids": ids, "vector": base64.b64encode(packed).decode()}) + "\n")
    Path(out).write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
