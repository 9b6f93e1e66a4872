"""Adding documents to a finished fit."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pymc as pm

from custom_steps.graph import ModelParts, read_model
from vslda_ppl.chains import State
from vslda_ppl.chains.restoring import describe
from vslda_ppl.corpus import Corpus, as_corpus
from vslda_ppl.fitted import Fit
from vslda_ppl.model import build_model
from vslda_ppl.model.provenance import without_defaults
from vslda_ppl.sampling.checkpoint import Checkpoint
from vslda_ppl.sampling.continuing import topics_of
from vslda_ppl.sampling.length import run_length
from vslda_ppl.sampling.running import Origin, sample, seed_of

LEAST_TUNING = 0.2  # as a share of a new fit's


def update(
    fit: Fit,
    more_documents: Corpus | Any,
    model: Callable[[Corpus], pm.Model] | None = None,
    **keywords: Any,
) -> Fit:
    """Return a fit of the old documents and these together, with the same topic numbers and names.

    Each chain goes on from its last labels, and samples the posterior of the joined corpus. A
    prior that was a default is read afresh from that corpus, and one that you chose is kept.

    There is no reset and no search. Tuning is cut to the new documents' share of the tokens, but to
    no less than a fifth, and a model that needs NUTS is tuned in full. The kept draws are as many
    as in a new fit, with half as many sweeps in each, so their means are somewhat less precise.

    Parameters
    ----------
    more_documents
        A Corpus, or texts, token lists or a data frame. They may hold new words.
    model
        A function that builds the model from the joined corpus. Needed for a model of your own,
        and for a prior that you gave word by word or document by document.
    **keywords
        Those of `sample`, except `chains`.

    Examples
    --------
    >>> corpus = vs.paper_corpus(random_seed=0, n_documents=50).corpus
    >>> short = dict(chains=1, tune=5, draws=5, progressbar=False, verbose=False)
    >>> earlier, later = corpus.split(0.2, random_seed=0)
    >>> fit = vs.fit(earlier, n_topics=10, **short)
    >>> len(vs.update(fit, later, **short).documents)
    50
    """
    if keywords.get("chains", fit.n_chains) != fit.n_chains:
        raise ValueError(
            f"An update goes on with the fit's {fit.n_chains} chains: leave out chains."
        )
    old, saved = fit.corpus, fit.settings
    corpus = old.join(as_corpus(more_documents, like=old, passage_words=old.passage_words))
    if corpus.n_tokens == old.n_tokens:
        raise ValueError("The new documents add no words to the fit's corpus.")
    joined = model(corpus) if model else _standard_model(saved["model"], corpus)
    parts = read_model(joined)
    if parts.n_topics != fit.n_topics or not np.array_equal(parts.words, corpus.words):
        raise ValueError(f"The model must observe the joined corpus, with {fit.n_topics} topics.")

    length = run_length(corpus.n_tokens, None, None, None)
    length["sweeps"] = math.ceil(length["sweeps"] / 2)
    if len(parts.value_vars) == len(joined.value_vars):  # NUTS would need all of its tuning.
        share = max(1 - old.n_tokens / corpus.n_tokens, LEAST_TUNING)
        length["tune"] = math.ceil(share * length["tune"])
    run = saved["sampler"] | length | {"start": "point", "reset": False, "search": 0} | keywords
    folder = None if run.get("overwrite") else run.get("checkpoint")
    run["random_seed"] = seed_of(keywords.get("random_seed"), folder and Checkpoint(Path(folder)))
    states = list(_starts(fit, joined, parts, np.random.default_rng(run["random_seed"])))
    origin = Origin(describe(joined) | {"updated": True}, states, topics_of(fit))
    return sample(joined, origin=origin, **run)


def _standard_model(saved: dict[str, Any] | None, corpus: Corpus) -> pm.Model:
    advice = "Pass as model= a function that builds the model from the joined corpus."
    if saved is None:
        raise ValueError(
            f"This fit is of a model of your own, which is not saved with it. {advice}"
        )
    chosen = without_defaults(saved)
    for name in "word_cost", "lam", "beta", "gamma", "tau", "alpha":
        shape = np.shape(chosen.get(name, 0))
        if math.prod(shape[:-1] if name == "alpha" else shape[-1:]) > 1:
            raise ValueError(f"This fit's {name} was given by word or by document. {advice}")
    return build_model(corpus, **chosen)


def _starts(
    fit: Fit, model: pm.Model, parts: ModelParts, rng: np.random.Generator
) -> Iterator[State]:
    """Each chain's last point, grown to the joined corpus.

    A new token takes the label of a random old token of its word. A new word starts informative,
    under random labels.
    """
    old, initial = fit.corpus, model.initial_point(random_seed=0)
    counts = np.pad(old.word_counts, (0, parts.n_words - old.n_words))
    words = parts.words[old.n_tokens :]
    known, by_word = counts[words] > 0, np.argsort(old.words, kind="stable")
    first = (counts.cumsum() - counts)[words[known]]
    for chain in range(fit.n_chains):
        last = State.of_fit(fit.idata, chain).point
        z = last[parts.z_name]
        labels = rng.integers(1, parts.n_topics + 1, len(words), z.dtype) * (
            parts.forced[words] != 0
        )
        labels[known] = z[by_word[first + rng.integers(counts[words[known]])]]
        point = {name: x for name, x in last.items() if x.shape == np.shape(initial.get(name))}
        point[parts.z_name] = z = np.concatenate([z, labels])
        if parts.s_name:
            s = np.bincount(parts.words[z > 0], minlength=parts.n_words) > 0
            point[parts.s_name] = (s | (parts.forced > 0)).astype(np.int8)
        yield State(chain, initial | point)
