"""Each feature's CPU seconds and memory, on generated inputs of several shapes.

The fits are a few draws long, so what is timed is mostly the work around the sweeps.
"""

import os
import tempfile
import threading
import zipfile
from collections.abc import Callable
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
import psutil

import vslda_ppl as vs
from validation.bench.inputs import LENGTH, generated_corpus
from validation.bench.startup import run_python
from validation.study import Options, Outcome, timed

SMALL, LARGE = 500, 5000  # documents
N_TOPICS, MANY_TOPICS, MANY_WORDS, LONG_BYTES = 20, 1000, 10**6, 10**8
NEW_DOCUMENTS = 0.05  # as a share of those fitted
SHORT: dict[str, Any] = {"chains": 2, "tune": 2, "draws": 4, "sweeps": 1, "search": 0, "cores": 1}
QUIET: dict[str, Any] = {"progressbar": False, "verbose": False, "random_seed": 0}
FORMULA = "desk + bs(year, df=4)"
SLACK = 2  # a feature may grow this many times as fast as its input
NOTICED = 0.1  # seconds, under which a time is mostly noise


class Clock:
    """The rows of one input."""

    def __init__(self, name: str) -> None:
        self.name, self.rows = name, list[dict[str, Any]]()

    def call(self, feature: str, function: Callable[..., Any], *given: Any, **named: Any) -> Any:
        """Record a call's time, and how far the process's memory rose during it."""
        process, done = psutil.Process(), threading.Event()
        sizes = [process.memory_info().rss]

        def watch() -> None:
            while not done.wait(0.02):
                sizes.append(process.memory_info().rss)

        threading.Thread(target=watch).start()
        try:
            result, seconds = timed(lambda: function(*given, **named))
        finally:
            done.set()
        rise = max(*sizes, process.memory_info().rss) - sizes[0]
        self._add(feature, seconds, rise / 1e6)
        return result

    def command(self, name: str, *arguments: Any) -> None:
        """Record the time of `vslda` in a new process, imports included."""
        words = name.split()[0], *map(str, arguments)
        self._add(f"vslda {name}", run_python("-m", "vslda_ppl", *words)[0], np.nan)

    def _add(self, feature: str, seconds: float, megabytes: float) -> None:
        row = {"input": self.name, "feature": feature, "seconds": seconds, "megabytes": megabytes}
        self.rows.append(row)


def spelled(n_words: int) -> np.ndarray:
    """So many distinct words of five letters."""
    letters = zip(product(ascii_lowercase, repeat=5), range(n_words), strict=False)
    return np.array(["".join(word) for word, _ in letters], object)


def texts_of(words: np.ndarray) -> list[str]:
    """Documents of these tokens, in sentences of 20 words."""
    sentences = spelled(words.max() + 1)[words].reshape(-1, LENGTH // 20, 20)
    return [" ".join(f"{' '.join(each)}." for each in document) for document in sentences]


def generated_table(n_documents: int) -> pd.DataFrame:
    """Texts of 200 words, with a group, a year and a response."""
    rng = np.random.default_rng(0)
    words = rng.permuted(generated_corpus(n_documents).words.reshape(-1, LENGTH), axis=1)
    columns = {
        "text": texts_of(words),
        "desk": rng.choice(list("abcdef"), n_documents),
        "year": rng.integers(1980, 2020, n_documents),
        "liked": rng.integers(2, size=n_documents),
    }
    return pd.DataFrame(columns)


def time_reading(clock: Clock, table: pd.DataFrame, folder: Path) -> None:
    """The readers, and the options of splitting."""
    csv, parts, archive = folder / "texts.csv", folder / "parts.json", folder / "texts.zip"
    table.to_csv(csv, index=False)
    table.assign(text=table["text"].str.split(". ", regex=False)).to_json(parts, orient="records")
    with zipfile.ZipFile(archive, "w") as file:
        for number, text in enumerate(table["text"]):
            file.writestr(f"{number}.txt", text)
    clock.call("reading CSV", vs.read_corpus, csv)
    clock.call("reading JSON paragraphs", vs.read_corpus, parts)
    clock.call("reading a zip", vs.read_corpus, archive)
    like = clock.call("phrases", vs.read_corpus, csv, phrases=True)
    options: dict[str, Any] = {
        "like": like,
        "token_pattern": r"\w+",
        "passage_words": 50,
        "count_once": True,
        "skip_rows": [2, 3],
        "text_column": ["desk", "text"],
    }
    for name, value in options.items():
        clock.call(name, vs.read_corpus, csv, **{name: value})


def time_fit(clock: Clock, corpus: vs.Corpus, n_topics: int, folder: Path) -> vs.Fit:
    """A fit, and what is asked of every fit. A table that calls share is charged to the first."""
    fit = clock.call("fit", vs.fit, corpus, n_topics, **SHORT, **QUIET)
    new = corpus.take(slice(round(NEW_DOCUMENTS * len(corpus))))
    clock.call("summary", fit.summary)
    clock.call("verdict", lambda: str(fit.diagnose()))
    clock.call("transform", fit.transform, new, details=True)
    clock.call("heldout", fit.heldout, new)
    clock.call("report", vs.write_report, fit, folder / "report.html", overwrite=True)
    clock.call("tables", vs.write_tables, fit, folder, overwrite=True)
    clock.call("save", fit.save, folder / "fit.nc", overwrite=True)
    clock.call("load", vs.load, folder / "fit.nc")
    return fit


def _extensions(corpus: vs.Corpus) -> dict[str, Any]:
    return {"keywords": {"first": corpus.tokens(0)[:1]}, "prevalence": FORMULA, "response": "liked"}


def time_extras(clock: Clock, fit: vs.Fit) -> None:
    """Metadata, further draws and more documents."""
    corpus = fit.corpus
    new = corpus.take(slice(round(NEW_DOCUMENTS * len(corpus))))
    clock.call("fit.prevalence", lambda: (fit.prevalence("desk"), fit.prevalence("year")))
    clock.call("plot_prevalence", lambda: vs.plot_prevalence(fit, "year").savefig(os.devnull))
    clock.call("rename", lambda: fit.rename({1: "first"}).names)
    clock.call("draw_documents", fit.draw_documents, 4)
    clock.call("draw_topics", fit.draw_topics, 4)
    clock.call("update", vs.update, fit, new, tune=2, draws=4, sweeps=1, cores=1, **QUIET)
    fits = {
        name: clock.call(f"{name}=", vs.fit, corpus, fit.n_topics, **{name: x}, **SHORT, **QUIET)
        for name, x in _extensions(corpus).items()
    }
    clock.call("transform with prevalence=", fits["prevalence"].transform, new, details=True)
    clock.call("predict", fits["response"].predict, new)


def time_commands(clock: Clock, table: pd.DataFrame, folder: Path) -> None:
    """The commands, on a model with every extension."""
    texts, new, out = folder / "texts.csv", folder / "new.csv", folder / "out"
    table.to_csv(texts, index=False)
    table.head(round(NEW_DOCUMENTS * len(table))).to_csv(new, index=False)
    short = [f"--{name}={value}" for name, value in SHORT.items()]
    model = "--prevalence", FORMULA, "--response=liked", f"--keywords=first={table['text'][0][:5]}"
    clock.command("fit", texts, "--topics", N_TOPICS, *model, *short, "--out", out)
    clock.command("diagnose", out)
    clock.command("report", out, "--name", "2=second")
    clock.command("predict", out, new)
    clock.command("update", out, new, "--tune=2", "--draws=4", "--cores=1", "--out", folder / "up")


def usual(clock: Clock, n_documents: int, folder: Path) -> None:
    """Every feature."""
    table = generated_table(n_documents)
    time_reading(clock, table, folder)
    time_extras(clock, time_fit(clock, vs.Corpus.from_frame(table), N_TOPICS, folder))
    time_commands(clock, table, folder)


def warm_up(clock: Clock, folder: Path) -> None:
    """Import and compile what the others use."""
    corpus = vs.Corpus.from_frame(generated_table(50))
    time_extras(clock, time_fit(clock, corpus, N_TOPICS, folder))
    vs.fit(corpus, N_TOPICS, **_extensions(corpus), **SHORT, **QUIET)
    vs.fit(corpus, MANY_TOPICS, **SHORT, **QUIET)


def many_topics(clock: Clock, folder: Path) -> None:
    """The small input, with many topics."""
    time_fit(clock, vs.Corpus.from_frame(generated_table(SMALL)), MANY_TOPICS, folder)


def many_words(clock: Clock, folder: Path) -> None:
    """Each word occurs twice."""
    texts = texts_of(np.random.default_rng(0).permutation(2 * MANY_WORDS) // 2)
    time_fit(clock, clock.call("reading", vs.Corpus.from_texts, texts), N_TOPICS, folder)


def one_document(clock: Clock, folder: Path) -> None:
    """One line of text, read whole and in passages."""
    path, text = folder / "long.txt", " ".join(generated_table(SMALL)["text"]) + " "
    path.write_text(text * max(LONG_BYTES // len(text), 1), encoding="utf-8")
    corpus = clock.call("reading", vs.read_corpus, path)
    clock.call("passage_words", vs.read_corpus, path, passage_words=200)
    clock.call("phrases", vs.read_corpus, path, phrases=True)
    fit = clock.call("fit", vs.fit, corpus, N_TOPICS, **SHORT | {"chains": 1, "tune": 0}, **QUIET)
    clock.call("report", vs.write_report, fit, folder / "report.html")


INPUTS: dict[str, Callable[[Clock, Path], None]] = {
    "warm-up": warm_up,
    "small": lambda clock, folder: usual(clock, SMALL, folder),
    "large": lambda clock, folder: usual(clock, LARGE, folder),
    "many topics": many_topics,
    "many words": many_words,
    "one document": one_document,
}


def check_features(options: Options) -> Outcome:
    """One run of each feature, after a run that imports and compiles."""
    rows = []
    for name in list(INPUTS)[: 2 if options.quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            INPUTS[name](clock := Clock(name), Path(folder))
        rows += clock.rows if name != "warm-up" else []
    if options.quick:
        return Outcome(rows)
    seconds = pd.DataFrame(rows).pivot(index="feature", columns="input", values="seconds")
    growth = (seconds["large"] / seconds["small"].clip(NOTICED)).max()
    claim = f"no feature's time grows over {SLACK} times as fast as the documents"
    return Outcome(rows, {claim: growth <= SLACK * LARGE / SMALL})
