"""The speed and memory of reading, and how soon input past a limit is refused."""

import argparse
import gzip
import json
import os
import platform
import string
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from validation.corpora import FILES
from vslda_ppl.corpus import Corpus

ROOT = Path(__file__).parents[1]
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
MAX_REFUSAL_SECONDS = 10
REFUSE = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
from vslda_ppl.cli import main
sys.exit(main(["fit", sys.argv[1], "--topics", "2", "--out", "out"]))
"""
TIME_READING = """
import json, sys, time
from vslda_ppl import read_corpus
seconds = {}
for name in sys.argv[1:] * 3:
    start = time.process_time()
    read_corpus(name)
    seconds[name] = round(min(time.process_time() - start, seconds.get(name, 1e9)), 2)
print(json.dumps(seconds))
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


def formats(data: Path, checkouts: list[Path]) -> dict[str, dict[str, float]]:
    """Return the least CPU seconds in which each checkout reads two corpora in each format."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("bbc_news", "airline_tweets"):
            frame = pd.read_json(data / f"{name}.jsonl.gz", lines=True)
            frame["text"] = frame["text"].str.replace("\t", " ")
            stem = Path(folder) / name
            frame.to_csv(f"{stem}.csv", index=False)
            frame.to_csv(f"{stem}.tsv", index=False, sep="\t")
            frame.to_json(f"{stem}.jsonl", orient="records", lines=True)
            frame.to_parquet(f"{stem}.parquet")
            Path(f"{stem}.txt").write_text("\n".join(frame["text"].str.replace("\n", " ")))
        command = [sys.executable, "-c", TIME_READING, *sorted(os.listdir(folder))]
        return {
            name: json.loads(subprocess.check_output(command, cwd=folder, env=_importing(checkout)))
            for name, checkout in zip(("this", "other"), checkouts, strict=False)
        }


def _importing(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(checkout.resolve())}


def refusals() -> dict[str, dict[str, Any]]:
    """Return the seconds and the message of ``vslda fit`` on oversized files, capped at 4 GB."""
    files = {
        "3.3 billion tokens.txt.gz": gzip.compress(b"a " * 10**7) * 330,
        "8 billion blank lines.txt.gz": gzip.compress(b"\n" * 2 * 10**7) * 400,
        "1.5 billion tokens.txt.gz": gzip.compress((b"a " * 200 + b"\n") * 50_000) * 150,
        "100 million documents.uci": b"100000000\n1\n1\n1 1 1\n",
        "40 million documents.uci": b"40000000\n1\n1\n1 1 1\n",
        "100,000 levels.json": b"[" * 100_000 + b"]" * 100_000,
    }
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (files | {"vocab.txt": b"a\n"}).items():
            (Path(folder) / name).write_bytes(content)
        zipped = "100 million blank lines.zip"
        with zipfile.ZipFile(Path(folder) / zipped, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.txt", b"\n" * 10**8)
        for name in [*files, zipped]:
            command, start = [sys.executable, "-c", REFUSE, name], time.perf_counter()
            run = subprocess.run(
                command,
                cwd=folder,
                env=_importing(ROOT),
                capture_output=True,
                text=True,
                timeout=60,
            )
            found[name] = {"seconds": round(time.perf_counter() - start, 1), "said": run.stderr}
    return found


def main(argv: list[str]) -> int:
    """Fail if tokenising is slower than scikit-learn's, reading takes 1 GB, or a refusal 10 s."""
    parser = argparse.ArgumentParser(prog="python -m validation reading", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--against", type=Path, help="another checkout, to time beside this one")
    parser.add_argument("--quick", action="store_true", help="small corpora; saves nothing")
    arguments = parser.parse_args(argv)
    speeds = {}
    for name in ["nips-abstracts"] if arguments.quick else ["nips-abstracts", "nips-full", "20ng"]:
        texts = _texts(name, arguments.data)
        speeds[name] = speed(texts, repeats=2)
        speeds[f"{name} in Cyrillic"] = speed([t.translate(TO_CYRILLIC) for t in texts], repeats=2)
    large, refused = memory(texts, 9 * len(texts)), refusals()
    results = {"machine": platform.machine(), "seconds": speeds, "large": large}
    results["formats"] = formats(arguments.data, [ROOT, *filter(None, [arguments.against])])
    report = json.dumps(results | {"refusals": refused}, indent=1)
    print(report)
    if not arguments.quick:
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(report + "\n")
    slower = any(each["from_texts"] > each["CountVectorizer"] for each in speeds.values())
    late = any(
        each["seconds"] > MAX_REFUSAL_SECONDS or "limit" not in each["said"]
        for each in refused.values()
    )
    return int(slower or late or large["peak_megabytes"] > MAX_MEGABYTES)
