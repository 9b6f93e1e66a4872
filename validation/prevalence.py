"""Topics by group and over time: coverage of the intervals, and two well-known corpora."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import ndtri, softmax

import vslda_ppl as vs
from validation.study import Options, Outcome, new_parser, run_parts

QUIET: dict[str, Any] = {"progressbar": False, "verbose": False}
N_TOPICS, N_INFORMATIVE, N_BACKGROUND, TAU = 4, 160, 20, 0.6
WORDS = np.array([f"w{j}" for j in range(N_INFORMATIVE + N_BACKGROUND)])


class Design(NamedTuple):
    """A kind of planted corpus. `values` is the chance of each value of its column."""

    n_texts: int
    length: int
    values: dict[Any, float]
    passage_words: int | None = None


GROUPS = {"a": 0.5, "b": 0.35, "c": 0.15}
DESIGNS = {
    "groups": Design(120, 80, GROUPS),
    "short texts": Design(400, 15, GROUPS),
    "passages": Design(50, 200, GROUPS, passage_words=40),
    "years": Design(160, 60, dict.fromkeys(range(1980, 2020), 1 / 40)),
}

# A word of each subject, and the folder or the years in which its topic should be largest.
FOLDERS = {
    "business": ["shares", "economy"],
    "entertainment": ["film", "album"],
    "politics": ["labour", "election"],
    "sport": ["match", "coach"],
    "tech": ["software", "mobile"],
}
HISTORY = {
    "terrorists": (2000, 2006),
    "iraq": (2000, 2006),
    "communist": (1945, 1969),
    "vietnam": (1965, 1974),
    "oil": (1970, 1984),
    "expenditures": (1945, 1959),
    "parents": (1990, 2000),
}


def plant(design: Design, rng: np.random.Generator) -> tuple[vs.Corpus, np.ndarray, pd.DataFrame]:
    """Return a corpus, its topics, and the mean of theta at each value of its column "x"."""
    phi = rng.dirichlet(np.full(N_INFORMATIVE, 0.1), N_TOPICS)
    psi = rng.dirichlet(np.full(N_BACKGROUND, 5.0))
    values = list(design.values)
    if isinstance(values[0], str):
        means = rng.dirichlet(np.full(N_TOPICS, 3.0), len(values))
    else:
        trends = np.outer(np.linspace(-1, 1, len(values)), rng.normal(size=N_TOPICS))
        means = softmax(trends, axis=1)
    chosen = rng.choice(len(values), design.n_texts, p=list(design.values.values()))
    concentration, texts = rng.uniform(0.5, 2), []
    for mean in means[chosen]:
        p = np.r_[TAU * rng.dirichlet(concentration * mean) @ phi, (1 - TAU) * psi]
        length = 1 + rng.poisson(rng.gamma(4, design.length / 4))
        texts.append(" ".join(rng.choice(WORDS, length, p=p)))
    metadata = {"x": np.array(values)[chosen]}
    corpus = vs.Corpus.from_texts(texts, metadata=metadata, passage_words=design.passage_words)
    return corpus, phi, pd.DataFrame(means, values)


def trial(design: Design, rng: np.random.Generator) -> dict[str, float]:
    """Fit one planted corpus, and score its intervals beside plain means of `fit.documents`."""
    corpus, phi, means = plant(design, rng)
    length = {"chains": 4, "cores": 1, "tune": 20, "draws": 20, "sweeps": 5}
    fit = vs.fit(corpus, N_TOPICS, random_seed=rng, **length, **QUIET)
    fitted = fit.topics.reindex(columns=WORDS[:N_INFORMATIVE], fill_value=0).to_numpy()
    matched = linear_sum_assignment(np.sqrt(phi) @ np.sqrt(fitted).T, maximize=True)[1] + 1
    found = fit.prevalence("x")
    share, lower, upper = (found[name].unstack("topic")[matched] for name in found)

    def level(values: Any) -> np.ndarray:
        return share.index.searchsorted(values, side="right") - 1

    truth = means.groupby(level(means.index)).mean().loc[0:].to_numpy()
    plain = fit.documents[matched].groupby(level(corpus.metadata["x"]))
    error = (plain.mean() - truth).abs()
    return {
        "coverage": ((lower <= truth) & (truth <= upper)).to_numpy().mean(),
        "width": (upper - lower).to_numpy().mean(),
        "contrast": _contrast(share.to_numpy(), truth),
        "plain_coverage": (error <= ndtri(0.95) * plain.sem()).to_numpy().mean(),
        "plain_contrast": _contrast(plain.mean().to_numpy(), truth),
    }


def _contrast(estimate: np.ndarray, truth: np.ndarray) -> float:
    """Return the slope of the estimated differences between levels on the true ones."""
    differences = truth - truth.mean(axis=0)
    return (estimate * differences).sum() / (differences**2).sum()


def coverage(options: Options) -> Outcome:
    """How often the 90% intervals hold the population's share, in 200 planted corpora."""
    trials = pd.DataFrame(
        {"design": name, **trial(design, np.random.default_rng([options.seed, number, i]))}
        for number, (name, design) in enumerate(DESIGNS.items())
        for i in range(5 if options.quick else 50)
    )
    groups = pd.concat([trials, trials.assign(design="all")]).groupby("design", sort=False)
    table = groups.mean().assign(coverage_se=groups["coverage"].sem(), corpora=groups.size())
    checks = {"the intervals cover 85% to 95%": 0.85 <= trials["coverage"].mean() <= 0.95}
    return Outcome(table.reset_index().to_dict("records"), checks)


def bbc(options: Options) -> Outcome:
    """Whether each folder leads the topics of its subject."""
    fit = _fit(options, "bbc_news", 10)
    found, rows = fit.prevalence("label"), []
    for folder, words in FOLDERS.items():
        for word in words:
            topic = _topic_of(fit, word)
            own, others = found.loc[topic, folder], found.loc[topic].drop(folder)
            about = {"folder": folder, "word": word, "topic": fit.names[topic], **own}
            rows.append(about | others[["share", "upper"]].max().add_prefix("others_").to_dict())
    leads = all(row["share"] > row["others_share"] for row in rows)
    return Outcome(rows, {"each folder leads the topics of its words": leads})


def sotu(options: Options) -> Outcome:
    """Whether the topics of the State of the Union addresses peak when history says."""
    fit = _fit(options, "sotu_passages", 20)
    found, outcome = fit.prevalence("year"), Outcome()
    for word, (first, last) in HISTORY.items():
        topic = _topic_of(fit, word)
        shares = found.loc[topic, "share"]
        peak = {"peak": shares.idxmax(), "at_peak": shares.max(), "median": shares.median()}
        outcome.rows.append({"word": word, "topic": fit.names[topic], **peak})
        claim = f"the topic of {word!r} peaks in a bin that starts from {first} to {last}"
        outcome.checks[claim] = first <= shares.idxmax() <= last
    return outcome


def _fit(options: Options, name: str, n_topics: int) -> vs.Fit:
    if options.data is None:
        raise SystemExit("This part needs --data DIR.")
    corpus = vs.read_corpus(options.data / f"{name}.jsonl.gz")
    length = {"tune": 20, "draws": 10} if options.quick else {}
    return vs.fit(corpus, n_topics, random_seed=options.seed, cores=1, **length, **QUIET)


def _topic_of(fit: vs.Fit, word: str) -> int:
    return (fit.topics[word] * fit.shares).idxmax()


PARTS = {"coverage": coverage, "bbc": bbc, "sotu": sotu}


def main(argv: list[str]) -> int:
    """Run the parts asked for."""
    options = new_parser("prevalence", __doc__, PARTS).parse_args(argv)
    return run_parts("prevalence", PARTS, options, write=not options.quick)
