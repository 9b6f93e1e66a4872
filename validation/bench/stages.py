"""Everything but the sweeps: CPU seconds of each stage, on a small corpus and on a large one."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import pandas as pd
import pymc as pm

import vslda_ppl as vs
from custom_steps.step import VsLDAStep
from validation import corpora, reading
from validation.bench.startup import clocked
from validation.study import Options, Outcome, timed
from vslda_ppl.chains import Runner
from vslda_ppl.sampling import running

N_TOPICS, DRAWS = 50, 4
NEW_TOKENS = 50_000  # about this many are transformed and scored
SHORT: dict[str, Any] = {"tune": 0, "draws": DRAWS, "cores": 1}


def _texts(path: Path, corpus: vs.Corpus) -> list[str]:
    """The file's texts; for a bag of words, its tokens between spaces."""
    if ".jsonl" in path.suffixes:
        return pd.read_json(path, lines=True, dtype=False)["text"].tolist()
    return [" ".join(corpus.tokens(d)) for d in range(corpus.n_documents)]


def _plain_sampling(model: pm.Model, seed: int) -> dict[str, float]:
    """What `pm.sample` spends outside our step: once, and for each draw."""
    stamps: list[float] = []
    keywords = SHORT | {"chains": 1, "quiet": True, "compute_convergence_checks": False}
    keywords |= {"vslda": {"sweeps": 1}, "callback": lambda **_: stamps.append(process_time())}
    with clocked(VsLDAStep, "step") as steps:
        _, whole = timed(partial(pm.sample, model=model, random_seed=seed, **keywords))
    a_draw = (stamps[-1] - stamps[0] - sum(steps[1:])) / (DRAWS - 1)
    return {"pm.sample, set-up": whole - sum(steps) - DRAWS * a_draw, "pm.sample, a draw": a_draw}


def _our_sampling(model: pm.Model, seed: int) -> tuple[vs.Fit, dict[str, float]]:
    """A fit of two chains, and what `vs.sample` spends outside our step."""
    keywords: dict[str, Any] = {"chains": 2, "sweeps": 1, "progressbar": False, "verbose": False}
    with (
        clocked(VsLDAStep, "step") as steps,
        clocked(Runner, "draw") as draws,
        clocked(running, "renumber") as matching,
    ):
        fit, whole = timed(partial(vs.sample, model, random_seed=seed, **SHORT, **keywords))
    return fit, {
        "vs.sample, set-up": whole - sum(draws) - sum(matching),
        "vs.sample, a draw": (sum(draws) - sum(steps)) / len(draws),
        "matching": sum(matching),
    }


def time_stages(path: Path, folder: Path, seed: int) -> dict[str, float]:
    """Take a file through every stage, writing into `folder`. Sizes come first, then seconds."""
    corpus, seconds = timed(partial(vs.read_corpus, path))
    new = corpus.take(corpus.offsets[:-1] < NEW_TOKENS)
    row = {"tokens": corpus.n_tokens, "words": corpus.n_words, "new tokens": new.n_tokens}
    tokenising = reading.speed(_texts(path, corpus), repeats=1)
    times = {"reading": seconds, "tokenising": tokenising.pop("from_texts"), **tokenising}
    model, times["build_model"] = timed(partial(vs.build_model, corpus, N_TOPICS))
    times |= _plain_sampling(model, seed)
    fit, sampling = _our_sampling(model, seed)
    later: dict[str, Callable[[], Any]] = {
        "diagnostics": lambda: str(fit.diagnose()),
        "transform": lambda: fit.transform(new),
        "held-out scoring": lambda: fit.heldout(new),
        "saving": lambda: fit.save(folder / "fit.nc", overwrite=True),
        "loading": lambda: vs.load(folder / "fit.nc"),
        "the report": lambda: vs.write_report(fit, folder / "report.html", overwrite=True),
    }
    return row | times | sampling | {stage: timed(run)[1] for stage, run in later.items()}


def check_stages(options: Options) -> Outcome:
    """One run of each stage, after one on a generated corpus that imports and compiles."""
    names = [] if options.data is None else ["kos"] if options.quick else ["kos", "nips-full"]
    with tempfile.TemporaryDirectory() as temporary:
        folder, corpus = Path(temporary), vs.paper_corpus(options.seed).corpus
        generated = folder / "generated.txt"
        generated.write_text("\n".join(_texts(generated, corpus)), encoding="utf-8")
        time_stages(generated, folder, options.seed)
        paths = {name: options.data / corpora.FILES[name] for name in names}
        columns = {
            name: time_stages(path, folder, options.seed)
            for name, path in (paths or {"generated": generated}).items()
        }
    checks = {
        f"{name}: tokenising is no slower than CountVectorizer": (
            columns[name]["tokenising"] <= columns[name]["CountVectorizer"]
        )
        for name in names
    }
    rows = pd.DataFrame(columns).rename_axis("stage").reset_index().to_dict("records")
    return Outcome(rows, checks)
