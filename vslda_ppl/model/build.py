"""The standard model, assembled from the public distributions."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm

from vslda_ppl.corpus import Corpus, as_corpus
from vslda_ppl.model import defaults, extensions
from vslda_ppl.model.arguments import as_numbers, check_n_topics, forced_words
from vslda_ppl.model.costs import word_costs
from vslda_ppl.model.distributions import Labels, Selector, Words
from vslda_ppl.model.provenance import StandardModel


def build_model(
    corpus: Corpus | Any,
    n_topics: int,
    *,
    alpha: Any = None,
    beta: Any = None,
    gamma: Any = defaults.GAMMA,
    lam: Any = "auto",
    tau: Any = None,
    word_cost: Any = "auto",
    selection: str = "exact",
    informative: Iterable[str] = (),
    background: Iterable[str] = (),
    symmetric_alpha: bool = False,
    prevalence: str | None = None,
    response: str | None = None,
    response_weight: float | str = "auto",
    keywords: Mapping[str, Iterable[str]] | None = None,
    priors: Mapping[str, Any] | None = None,
    defaulted: Iterable[str] = (),
) -> pm.Model:
    """Build vsLDA as an ordinary PyMC model, with variables s, z and w.

    Parameters
    ----------
    corpus
        A Corpus, or texts, token lists or a data frame.
    n_topics
        K, at most 10,000.
    alpha, beta, gamma, lam, tau
        A number or an array fixes the parameter, and None learns it. `alpha` is per topic, not the
        sum. By default `lam` is learned if `word_cost` is 0, and is 0.5 otherwise.
    word_cost
        Nats an occurrence that a word must earn to be informative, as one number or one a word:
        logit P(s_j = 1) = logit(lam) - word_cost_j * count_j. This prior reads the corpus, so it
        is empirical Bayes. The default is `word_costs(corpus)`. 0 gives the paper's prior, the
        default with `selection="paper"`.
    selection
        "exact"; "paper" for equation 7 as printed, which is biased; or "none" for plain LDA, which
        has no use for `lam`, `word_cost`, `tau` or `gamma`. With "none", `background` is a fixed
        stop list whose words `tau` and `gamma` model.
    informative, background
        Words forced in or out.
    symmetric_alpha
        Learn one alpha for all topics.
    prevalence
        A formula over ``corpus.metadata``, such as ``"desk + bs(year, df=4)"``, on which each
        document's log alpha is regressed.
    response
        A column of ``corpus.metadata`` with two classes or numbers, which the topics should
        predict. Documents may lack it. Words that clearly tell it are spared their default cost.
    response_weight
        How many times a response counts in shaping the topics: by default, once for every ten
        tokens of an average document. 1 gives the usual supervised LDA.
    keywords
        Words that seed topics 1, 2, ..., by the topics' names: ``{"water": ["river", "dam"]}``.
    priors
        By name, the priors of learned parameters, where they should differ from the defaults:
        (shape, rate) of a Gamma for alpha, beta and gamma, and (a, b) of a Beta for lam and tau.
        For the others, see `vslda_ppl.model.extensions`.
    defaulted
        Does not change the model. In a fit's settings, it lists the numbers that were defaults,
        which `update` reads afresh from the larger corpus.

    Examples
    --------
    >>> corpus = vs.paper_corpus(random_seed=0, n_documents=50).corpus
    >>> model = vs.build_model(corpus, n_topics=10)
    >>> sorted(variable.name for variable in model.free_RVs)
    ['alpha', 'beta', 's', 'tau', 'z']
    """
    corpus, n_topics = as_corpus(corpus), check_n_topics(n_topics)
    if corpus.n_tokens == 0:
        raise ValueError("The corpus is empty: no document has any words.")
    if selection not in ("exact", "paper", "none"):
        raise ValueError(f'selection must be "exact", "paper" or "none", not {selection!r}.')
    costs = _costs(word_cost, selection, corpus)
    if response is not None and _is_auto(word_cost) and costs.any():
        costs = np.minimum(costs, costs * extensions.response_discount(corpus, response))
    read = [name for name, x in (("word_cost", word_cost), ("lam", lam)) if _is_auto(x)]
    if _is_auto(lam):
        charged = costs.any() or (_is_auto(word_cost) and selection == "exact")
        lam = defaults.LAM if charged else None
    forced = forced_words(informative, background, corpus.vocabulary)
    prior = _Priors(priors or {})
    given = {"alpha": alpha, "beta": beta, "gamma": gamma, "lam": lam, "tau": tau}
    settings: dict[str, Any] = {
        "n_topics": n_topics,
        **{role: x if x is None else as_numbers(role, x).tolist() for role, x in given.items()},
        "word_cost": costs.tolist(),
        "selection": selection,
        "informative": corpus.vocabulary[forced == 1].tolist(),
        "background": corpus.vocabulary[forced == 0].tolist(),
        "symmetric_alpha": bool(symmetric_alpha),
    }
    if prevalence is not None:
        if alpha is not None or symmetric_alpha:
            raise ValueError("prevalence decides alpha: leave out alpha and symmetric_alpha.")
        settings["prevalence"] = prevalence
    if response is not None:
        if _is_auto(response_weight):
            read.append("response_weight")
            response_weight = max(corpus.lengths.mean() / extensions.TOKENS_A_RESPONSE, 1)
        if not (isinstance(response_weight, Real) and 1 <= response_weight < np.inf):
            raise ValueError(f"response_weight must be 1 or more, not {response_weight!r}.")
        settings |= {"response": response, "response_weight": float(response_weight)}
    if keywords:
        settings["keywords"] = keywords = extensions.checked_keywords(keywords, corpus, n_topics)
    seeds = [word for words in (keywords or {}).values() for word in words]
    if lost := set(seeds) & set(settings["background"]):
        raise ValueError(f"{min(lost)!r} is both a keyword and in background. Choose one.")
    if (forced[corpus.word_counts > 0] == 0).all():
        raise ValueError("Every word of the corpus is in background, which leaves none for topics.")
    if selection == "none" and not settings["background"]:
        tau, gamma = 1.0, defaults.GAMMA

    with StandardModel(coords=corpus.coords(n_topics), model=None) as model:
        if prevalence is not None:
            alpha = extensions.regressed_alpha(corpus, prevalence, prior)
        elif alpha is None:
            dims = None if symmetric_alpha else "topic"
            alpha = pm.Gamma("alpha", *prior["alpha"], dims=dims)
        beta = pm.Gamma("beta", *prior["beta"]) if beta is None else beta
        if keywords:
            beta = extensions.seeded_beta(corpus, n_topics, settings["keywords"], beta)
        gamma = pm.Gamma("gamma", *prior["gamma"]) if gamma is None else gamma
        tau = pm.Beta("tau", *prior["tau"]) if tau is None else tau
        if selection == "none":
            s = pm.Data("s", (forced != 0).astype(np.int8), dims="word")
        else:
            s = Selector(
                "s",
                pm.Beta("lam", *prior["lam"]) if lam is None else lam,
                logit_offset=-costs * corpus.word_counts if costs.any() else 0.0,
                informative=settings["informative"] + seeds,
                background=settings["background"],
                selection=selection,
            )
        z = Labels("z", alpha, tau, corpus.lengths)
        Words("w", z, s, beta, gamma, observed=corpus)
        if response is not None:
            extensions.observe_response(corpus, response, z, settings["response_weight"], prior)
    read += [f"priors.{name}" for name in prior if name not in (priors or {})]
    model.seal(settings | {"priors": dict(prior), "defaulted": sorted({*defaulted, *read})})
    return model


class _Priors(dict[str, list[float]]):
    """The priors that were given, and the defaults from the time that they are first used."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.defaults = {
            "alpha": defaults.ALPHA_PRIOR,
            "beta": defaults.BETA_PRIOR,
            "gamma": defaults.GAMMA_PRIOR,
            "lam": defaults.LAM_PRIOR,
            "tau": defaults.TAU_PRIOR,
            "response_noise": extensions.NOISE_PRIOR,
            **extensions.NORMAL_PRIORS,
        }
        for name, value in given.items():
            if name not in self.defaults:
                raise ValueError(f"priors may name {', '.join(self.defaults)}, but not {name!r}.")
            pair = np.asarray(value)
            numeric = pair.dtype.kind in "iuf" and pair.shape == (2,)
            least = (-np.inf if name in extensions.NORMAL_PRIORS else 0, 0)
            if not numeric or not np.all((pair > least) & (pair < np.inf)):
                raise ValueError(f"The prior of {name} takes two numbers in range, not {value!r}.")
            self[name] = pair.astype(float).tolist()

    def __missing__(self, name: str) -> list[float]:
        return self.setdefault(name, [float(x) for x in self.defaults[name]])


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _costs(word_cost: Any, selection: str, corpus: Corpus) -> np.ndarray:
    if _is_auto(word_cost):
        return word_costs(corpus).to_numpy() if selection == "exact" else np.zeros(())
    if isinstance(word_cost, pd.Series):
        word_cost = word_cost.reindex(corpus.vocabulary)
    costs = np.asarray(word_cost)
    numeric = costs.dtype.kind in "iuf" and costs.shape in ((), (corpus.n_words,))
    if not numeric or not np.isfinite(costs).all():
        raise ValueError(
            "word_cost must be a finite number, or one for each of the "
            f"{corpus.n_words:,} words, not {word_cost!r:.60}."
        )
    return costs.astype(np.float64)
