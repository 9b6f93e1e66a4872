"""From a work folder, whole or partial, to the results."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations, groupby

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import roc_auc_score

import vslda_ppl as vs
from validation.paper import protocol as plan
from validation.paper import published, sources
from validation.paper.folder import Folder, Record
from validation.paper.protocol import Job
from validation.paper.results import Results, Row
from validation.quality.stability import matches

Runs = dict[Job, Record]
STATISTICS = ("freq", "df", "ctf_idf")


def summarise(folder: Folder) -> Results:
    """Reduce every finished job to a few numbers."""
    protocol = folder.protocol()
    done = sorted(job for job in protocol.jobs() if folder.done(job.name))
    corpora = {name: folder.record(name) for name in sources.NAMES}
    rows: dict[str, list[Row]] = {"fits": [], "pairs": [], "words": [], "examples": []}
    newswire: Runs = {}
    processors = set()
    for (corpus, model, k), jobs in groupby(done, lambda job: job[:3]):
        runs = {job: folder.record(job.name) for job in jobs}
        processors |= {record["processor"] for record in runs.values()}
        rows["fits"] += [_fit(job, record, corpora.get(corpus, {})) for job, record in runs.items()]
        if corpus == plan.AP:
            newswire |= runs
        elif corpus == plan.SIMULATION:
            rows["examples"].append(_example(runs))
        elif corpus in plan.CORPORA and model in plan.MODELS:
            rows["pairs"] += _pairs(runs, corpora[corpus]["words"])
            if model in plan.SELECTING and k == published.K:
                rows["words"].append(_votes(runs))
    rows["newswire"] = list(_newswire(newswire, corpora[plan.AP]["test_lengths"]))
    rows["corpora"] = [_corpus(name, record) for name, record in corpora.items()]
    return Results({"protocol": asdict(protocol), "processors": sorted(processors), **rows})


def _corpus(name: str, corpus: Record) -> Row:
    train, test, words = corpus["train_lengths"], corpus["test_lengths"], corpus["words"].tolist()
    row = {
        "corpus": name,
        "documents": len(train) + len(test),
        "words": len(words),
        "tokens": train.sum() + test.sum(),
        "stop_words": len(ENGLISH_STOP_WORDS.intersection(words)),
        "test_documents": len(test),
        "test_tokens": test.sum(),
    }
    if name in plan.CORPORA:
        listed = {w: words.index(w) for w in published.WORDS.get(name, {}) if w in words}
        row |= {"listed": listed, "freq": corpus["freq"], "df": corpus["df"]}
    return row


def _fit(job: Job, record: Record, corpus: Record) -> Row:
    """The record's single numbers, and those that its arrays give."""
    row = job._asdict() | {
        name: value
        for name, value in record.items()
        if isinstance(value, int | float) and job.corpus != plan.AP
    }
    row["cpu_seconds"] = round(record["cpu_seconds"], 1)
    if "weighted" in record:
        lengths = corpus["test_lengths"]
        row |= {name: record[name].sum() / lengths.sum() for name in ("left_to_right", "weighted")}
        if job.model in plan.SELECTING:
            row |= _selection(record["selection"], corpus)
    return row


def _selection(chosen: np.ndarray, corpus: Record) -> Row:
    """How the two classes of word differ. Words absent from training have no statistics."""
    row: Row = {"background": np.sum(~chosen), "background_share": np.mean(~chosen)}
    if (stop := np.isin(corpus["words"], list(ENGLISH_STOP_WORDS))).any():
        row["stop_words_out"] = np.mean(~chosen[stop])
    seen = corpus["freq"] > 0
    inside, outside = chosen & seen, ~chosen & seen
    if inside.any() and outside.any():
        for name in ("ctf_idf", "rdf"):
            row[f"{name}_in"], row[f"{name}_out"] = (
                corpus[name][c].mean() for c in (inside, outside)
            )
        areas = [roc_auc_score(chosen[seen], corpus[name][seen]) for name in STATISTICS]
        row["best_auc"] = max(max(area, 1 - area) for area in areas)
    return row


def _pairs(runs: Runs, words: np.ndarray) -> Iterator[Row]:
    for (job, first), (other, second) in combinations(runs.items(), 2):
        a, b = (pd.DataFrame(run["topics"], columns=words) for run in (first, second))
        row = job._asdict() | {"other": other.run, "kl": vs.matched_kl(a, b)}
        if (shared := first["informative"] & second["informative"]).any():
            parts = [x.loc[:, shared] for x in (a, b)]
            row["kl_shared"] = vs.matched_kl(*(x.div(x.sum(axis=1), axis=0) for x in parts))
        tops = (np.argsort(-run["topics"])[:, :10] for run in (first, second))
        row["repeated"] = matches(*tops)[1].mean()
        if job.model in plan.SELECTING:
            for name, key in (("jaccard", "selection"), ("jaccard_majority", "informative")):
                row[name] = vs.jaccard(words[~first[key]], words[~second[key]])
        yield row


def _votes(runs: Runs) -> Row:
    """One digit a word: the runs in which it is informative."""
    job, votes = next(iter(runs)), np.sum([run["selection"] for run in runs.values()], axis=0)
    digits = "".join(map(str, votes))
    return {"corpus": job.corpus, "model": job.model, "runs": len(runs), "votes": digits}


def _example(runs: Runs) -> Row:
    job, record = next(iter(runs.items()))
    return job._asdict() | {"topics": record["topics"].astype(float).round(3)}


def _newswire(runs: Runs, lengths: np.ndarray) -> Iterator[Row]:
    """Each score, and how far variational LDA leads it on the same documents."""
    scores, rows = {}, {}
    for job, record in runs.items():
        for model in sorted({key.split("/")[0] for key in record if "/" in key}):
            own = {k.split("/")[1]: v for k, v in record.items() if k.startswith(f"{model}/")}
            documents = {"log_likelihood": own.pop("log_likelihood"), "n_scored": lengths}
            score = vs.HeldOut(pd.DataFrame(documents), pd.Series([np.nan]))
            scores[model, job.k] = score
            rows[model, job.k] = {"per_token": score.per_token, "se": score.se, **own}
    for (model, k), row in rows.items():
        for at in [k] if k else sorted({k for _, k in rows} - {0}):  # the unigram serves at any K
            lda = scores.get(("variational", at))
            lead = lda.difference(scores[model, k]) if lda else (np.nan, np.nan)
            yield {"model": model, "k": at, **row, "lda_lead": lead[0], "lead_se": lead[1]}
