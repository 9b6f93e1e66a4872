"""Bringing saved fits and checkpoints up to the present format. No other module knows format 1.

Format 1 named its default prior "auto" and did not record its tokeniser. What those meant is
written out here, so that an old run goes on as it began whatever the defaults have become.
"""

import hashlib
import json
from typing import Any

import numpy as np
import xarray as xr

from vslda_ppl.corpus import Corpus

FORMAT = 2

_PRIORS = {"alpha": [2, 20], "tau": [1, 1], "beta": [2, 20], "gamma": [2, 2], "lam": [1, 1]}
_TOKENIZER = {"pattern": r"\p{L}[\p{L}\p{M}]*(?:['\u200c\u200d]+[\p{L}\p{M}]+)*", "markup": False}


def upgrade_fit(idata: xr.DataTree) -> xr.DataTree:
    """Bring the tree of a fit's file to the present format, in place."""
    if idata.attrs["vslda_format"] == 1:
        settings, corpus = upgrade_run(json.loads(idata.attrs["settings"]), idata["corpus"].dataset)
        idata["corpus"].dataset = corpus
        idata.attrs |= {"settings": json.dumps(settings), "vslda_format": FORMAT}
    return idata


def upgrade_run(settings: dict[str, Any], corpus: xr.Dataset) -> tuple[dict[str, Any], xr.Dataset]:
    """The settings and the corpus of a run, in the present format."""
    if "format" in settings:
        return settings, corpus
    corpus = corpus.assign_attrs(tokenizer=json.dumps(_TOKENIZER))
    model = settings["model"]
    model = model and _with_numbers(model, Corpus.from_dataset(corpus), settings["digest"])
    model = model and model | {"defaulted": sorted(model["defaulted"])}
    return settings | {"format": FORMAT, "model": model}, corpus


def _with_numbers(model: dict[str, Any], corpus: Corpus, digest: str) -> dict[str, Any]:
    """The keywords of `build_model`. If no cost gives the saved digest, `word_cost` is None."""
    defaulted = [f"priors.{name}" for name in _PRIORS]
    model = model | {"priors": _PRIORS, "defaulted": defaulted}
    if model["word_cost"] != "auto":
        return model
    if model["selection"] != "exact":
        return model | {"word_cost": 0.0, "defaulted": [*defaulted, "word_cost"]}
    candidates, lam = _default_prior(corpus)
    costs = next((x.tolist() for x in candidates if _digest(model, corpus, x) == digest), None)
    defaulted = ["lam"] * (model["lam"] == lam) + defaulted + ["word_cost"]
    return model | {"word_cost": costs, "defaulted": defaulted}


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
