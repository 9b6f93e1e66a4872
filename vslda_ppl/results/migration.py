"""Bringing saved fits and checkpoints up to the present format. No other module knows format 1.

Format 1 named its default prior "auto" and did not record its tokeniser. What those meant is
written out here, so that an old run goes on as it began whatever the defaults have become.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from vslda_ppl.corpus import Corpus

FORMAT = 2

_PRIORS = {"alpha": [2, 20], "tau": [1, 1], "beta": [2, 20], "gamma": [2, 2], "lam": [1, 1]}
_TOKENIZER = {"pattern": r"\p{L}[\p{L}\p{M}]*(?:['\u200c\u200d]+[\p{L}\p{M}]+)*", "markup": False}


def check_format(found: int, path: Any) -> None:
    """Refuse what a later version wrote."""
    if found > FORMAT:
        raise ValueError(
            f"{path} has format {found}, which is newer than the format {FORMAT} that this version "
            "reads. Upgrade vslda-ppl."
        )


def upgrade_fit(idata: xr.DataTree) -> xr.DataTree:
    """Bring the tree of a fit's file to the present format, in place."""
    if idata.attrs["vslda_format"] == FORMAT:
        return idata
    idata["corpus"].dataset = corpus = upgrade_corpus(idata["corpus"].to_dataset())
    settings = upgrade_settings(
        json.loads(idata.attrs["settings"]), lambda: Corpus.from_dataset(corpus)
    )
    posterior = idata["posterior"].to_dataset()
    settings["per_document"] = _per_document(settings["model"], posterior)
    idata.attrs |= {"settings": json.dumps(settings), "vslda_format": FORMAT}
    if "z" in posterior:
        idata["posterior"].dataset = posterior.reset_coords()
    return idata


def upgrade_corpus(corpus: xr.Dataset) -> xr.Dataset:
    """A saved corpus, in the present format."""
    return corpus.assign_attrs({"tokenizer": json.dumps(_TOKENIZER)} | corpus.attrs)


def upgrade_settings(settings: dict[str, Any], corpus: Callable[[], Corpus]) -> dict[str, Any]:
    """The settings of a run, in the present format. The old digest has no use after this."""
    if "format" in settings:
        return settings
    model = settings["model"] and _with_numbers(settings["model"], corpus(), settings["digest"])
    sampler = settings["sampler"] | {"search": 0}
    return settings | {"format": FORMAT, "model": model, "sampler": sampler, "digest": None}


def upgrade_record(record: dict[str, Any], row: Callable[..., dict[str, Any]]) -> dict[str, Any]:
    """A chain's checkpoint, in the present format. `row` is that of the run's `Runner`.

    Format 1 kept PyMC's transformed values of each draw, and the statistics of each step apart.
    """
    rows = []
    for draw, label in enumerate(record.get("history.label", ())):
        point, stats = {}, defaultdict[int, dict[str, Any]](dict)
        for key, x in record.items():
            if key.startswith("history.point."):
                point[key.removeprefix("history.point.")] = x[draw]
            elif key.startswith("history.stats."):
                _, _, method, name = key.split(".", 3)
                stats[int(method)][name] = x[draw]
        steps = [stats[method] for method in range(max(stats) + 1)]
        rows.append(row(point, steps, label, record["history.topic_share"][draw]))
    names = rows[0] if rows else ()
    return record | {f"draws.{name}": np.stack([x[name] for x in rows]) for name in names}


def _per_document(model: dict[str, Any] | None, posterior: xr.Dataset) -> list[str]:
    """Those of alpha and tau that may differ between documents."""
    if model:
        return [x for x, ndim in (("alpha", 2), ("tau", 1)) if np.ndim(model[x]) == ndim]
    shared = [name for name, x in posterior.variables.items() if x.dims[2:] in ((), ("topic",))]
    return [x for x in ("alpha", "tau") if x not in shared]


def _with_numbers(model: dict[str, Any], corpus: Corpus, digest: str) -> dict[str, Any]:
    """The keywords of `build_model`. If no cost gives the saved digest, `word_cost` is None."""
    priors = {name: x for name, x in _PRIORS.items() if model[name] is None}
    costs, defaulted = model["word_cost"], [f"priors.{name}" for name in priors]
    if costs == "auto":
        costs, defaulted = 0.0, [*defaulted, "word_cost"]
        if model["selection"] == "exact":
            candidates, lam = _default_prior(corpus)
            fitting = (x.tolist() for x in candidates if _digest(model, corpus, x) == digest)
            costs, defaulted = next(fitting, None), defaulted + ["lam"] * (model["lam"] == lam)
    return model | {"word_cost": costs, "priors": priors, "defaulted": sorted(defaulted)}


def _default_prior(corpus: Corpus) -> tuple[list[np.ndarray], float]:
    """The word costs that "auto" gave in the two versions that wrote format 1, and its lambda."""
    counts, n = corpus.word_counts, corpus.n_tokens
    lengths, documents = np.unique(corpus.lengths, return_counts=True)
    distinct, which = np.unique(counts, return_inverse=True)
    expected = np.array([(1 - (1 - lengths / n) ** x) @ documents for x in distinct])[which]
    even = np.divide(corpus.document_counts, expected, np.ones(len(counts)), where=counts > 0)
    even = even.clip(0, 1)

    commonest = np.argsort(-counts, kind="stable")[:30]
    function_words = np.isin(np.arange(len(counts)), commonest) & (even >= 0.9)
    prose = float(np.interp(counts[function_words].sum() / n, (0.05, 0.15), (0, 1)))
    lengths = corpus.lengths[corpus.lengths > 0]
    held = np.add.reduceat(function_words[corpus.words], lengths.cumsum() - lengths, dtype=float)
    fellows = (held * (held - 1) / np.maximum(lengths - 1, 1)).sum()
    patchiness = max(np.log(fellows * n / held.sum() ** 2), 0) if fellows else 0.0
    surcharge = min(4 * patchiness, 1) * even**2

    unevenness = 1 - np.median(even[commonest[:15]])
    style = np.interp(unevenness, (0.02, 0.05), (0, 1))
    common = 1 - 1 / (1 + (counts / (n * max(1e-3, 2 / np.count_nonzero(counts)))) ** 2)
    released = (1 - style) * common * even**4 + style * np.maximum(common, even**4)
    common = 1 - 1 / (1 + (counts / n / 1e-3) ** 2)
    earlier = np.maximum(common, min(unevenness / 0.05, 1) ** 2) * even**4
    costs = [prose * (0.1 * even**4 + 0.45 * x + surcharge) for x in (released, earlier)]
    return costs, round(1 / (1 + 19 ** (prose - 1) * 9**prose), 6)


def _digest(model: dict[str, Any], corpus: Corpus, costs: np.ndarray) -> str:
    """The hash of data and priors that format 1 saved, had the run used these costs."""
    names = [x for x in ("alpha", "beta", "gamma", "tau", "lam") if model[x] is None]
    learned = [x for x in _PRIORS if x in names and (x != "lam" or not costs.any())]
    priors = [np.array(_PRIORS[x], float) for x in learned]
    if "alpha" in learned and not model["symmetric_alpha"]:
        priors[0] = priors[0].repeat(model["n_topics"])
    fixed = {x: model[x] for x in _PRIORS if x not in names}
    fixed["logit_offset"] = -costs * corpus.word_counts if costs.any() else 0.0
    forced = np.full(corpus.n_words, -1, np.int8)
    forced[corpus.vocabulary.isin(model["informative"])] = 1
    forced[corpus.vocabulary.isin(model["background"])] = 0
    arrays = [corpus.words, corpus.lengths, forced, *priors]
    arrays += [np.asarray(x, np.float32) for _, x in sorted(fixed.items())]
    hashed = hashlib.sha256(" ".join([*names, "s", "z", "w", str(model["n_topics"])]).encode())
    for array in arrays:
        hashed.update(array.tobytes())
    return hashed.hexdigest()
