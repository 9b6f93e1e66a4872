"""Tokenising speed against scikit-learn, and the memory of reading 50 million tokens."""

import argparse
import gzip
import json
import platform
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer

from validation.corpora import FILES
from vslda_ppl.corpus import Corpus

RESULTS = Path(__file__).parent / "results" / "reading.json"
CYRILLIC = "".join(map(chr, range(0x430, 0x430 + 26)))
TO_CYRILLIC = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())
MAX_MEGABYTES = 1000
READ_AND_REPORT = """
import json, sys, time
from pathlib import Path
from vslda_ppl import read_corpus
corpus = read_corpus(sys.argv[1])
peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(json.dumps({"tokens": corpus.n_tokens, "documents": corpus.n_documents,
    "seconds": round(time.process_time(), 1), "peak_megabytes": round(int(peak) * 1024 / 1e6)}))
"""


def _texts(name: str, data: Path) -> list[str]:
    with gzip.open(data / FILES[name], "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def _seconds(index: Callable[[list[str]], Any], texts: list[str]) -> float:
    start = time.process_time()
    index(texts)
    return round(time.process_time() - start, 3)


def speed(texts: list[str], repeats: int) -> dict[str, float]:
    """Return the least CPU seconds of alternating runs of the two tokenisers."""
    runs = [
        (_seconds(Corpus.from_texts, texts), _seconds(CountVectorizer().fit_transform, texts))
        for _ in range(repeats)
    ]
    ours, theirs = map(min, zip(*runs, strict=True))
    return {"from_texts": ours, "CountVectorizer": theirs}


def memory(texts: list[str], n_documents: int) -> dict[str, float]:
    """Return the cost, in a new process on Linux, of reading a file that repeats the texts."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.jsonl"
        with path.open("w") as file:
            for number, text in zip(range(n_documents), cycle(texts)):
                print(json.dumps({"id": number, "text": text}), file=file)
        return json.loads(subprocess.check_output([sys.executable, "-c", READ_AND_REPORT, path]))


def main(argv: list[str]) -> int:
    """Fail if tokenising is slower than scikit-learn's, or if reading takes over 1 GB."""
    parser = argparse.ArgumentParser(prog="python -m validation reading", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--quick", action="store_true", help="small corpora; saves nothing")
    arguments = parser.parse_args(argv)
    speeds = {}
    for name in ["nips-abstracts"] if arguments.quick else ["nips-abstracts", "nips-full", "20ng"]:
        texts = _texts(name, arguments.data)
        speeds[name] = speed(texts, repeats=2)
        speeds[f"{name} in Cyrillic"] = speed([t.translate(TO_CYRILLIC) for t in texts], repeats=2)
    large = memory(texts, 9 * len(texts))
    report = json.dumps(
        {"machine": platform.machine(), "seconds": speeds, "large": large}, indent=1
    )
    print(report)
    if not arguments.quick:
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(report + "\n")
    slower = any(each["from_texts"] > each["CountVectorizer"] for each in speeds.values())
    return int(slower or large["peak_megabytes"] > MAX_MEGABYTES)
