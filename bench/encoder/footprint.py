"""Measures what the encoder costs a command's start and a gateway's memory, on Linux.

Usage: footprint.py PINZA [SECONDS_TO_IDLE], after `pinza models pull`.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from sentences import sentences


def embed_seconds(pinza: str) -> float:
    start = time.perf_counter()
    subprocess.run([pinza, "models", "embed", "¿Va a llover mañana?"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def start_gateway(pinza: str) -> tuple[subprocess.Popen[str], float]:
    start = time.perf_counter()
    gateway = subprocess.Popen([pinza, "gateway", "--port", "0"], stderr=subprocess.PIPE, text=True)
    next(line for line in gateway.stderr or () if "gateway ready" in line)
    return gateway, time.perf_counter() - start


def mebibytes(process: subprocess.Popen[str], field: str = "VmRSS") -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1024


def main(pinza: str, idle: str = "0") -> None:
    times = [embed_seconds(pinza) * 1000 for _ in range(30)]
    print(f"models embed: first {times[0]:.0f} ms, median {median(times):.0f} ms, slowest {max(times):.0f} ms")
    gateway, seconds = start_gateway(pinza)
    try:
        time.sleep(1)
        print(f"gateway: ready in {seconds * 1000:.0f} ms, {mebibytes(gateway):.1f} MiB")
        embed_seconds(pinza)
        print(f"after one query: {mebibytes(gateway):.1f} MiB")
        # Random characters reach all over the vocabulary.
        rng = random.Random(1)
        noise = ["".join(chr(rng.randrange(0x100, 0xD000)) for _ in range(40)) for _ in range(1000)]
        lines = "\n".join(" ".join(text.split()) for text in sentences() + noise)
        subprocess.run([pinza, "models", "embed", "--batch"], input=lines.encode(), check=True, stdout=subprocess.DEVNULL)
        print(f"peak over 2,000 texts: {mebibytes(gateway, 'VmHWM'):.1f} MiB")
        time.sleep(int(idle))
        print(f"{idle} s later: {mebibytes(gateway):.1f} MiB, of which {mebibytes(gateway, 'RssAnon'):.1f} anonymous")
    finally:
        gateway.terminate()
        gateway.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ["PINZA_STATE_DIR"] = state
        main(*sys.argv[1:])
