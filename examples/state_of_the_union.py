"""Topic prevalence by year, on passages with a `text` and a `year`.

python -m examples.state_of_the_union PASSAGES PICTURE
"""

import argparse

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import softmax

import vslda_ppl as vs
from examples import prevalence

N_TOPICS = 15


def decades(years: np.ndarray) -> np.ndarray:
    """Decades since 1975, the middle of the corpus."""
    return (years - 1975) / 10


def fit_by_year(corpus: vs.Corpus) -> vs.Fit:
    """The prevalence example, with the word cost that real text needs."""
    covariates = pd.DataFrame({"decade": decades(corpus.metadata["year"].to_numpy(float))})
    model = prevalence.model(corpus, N_TOPICS, covariates, word_cost=vs.word_costs(corpus))
    return vs.sample(model, chains=2, tune=150, draws=150, random_seed=1)


def draw(fit: vs.Fit) -> Figure:
    """Each topic's expected share by year, from the reference chain, over the yearly means."""
    chain = fit.idata["posterior"].to_dataset().sel(chain=fit.reference_chain)
    baseline, effect = chain["baseline"].values, chain["effect"].values[:, 0]
    by_year = fit.documents.groupby(fit.corpus.metadata["year"].to_numpy(float)).mean()
    years = by_year.index.to_numpy()
    shares = softmax(baseline + decades(years)[:, None, None] * effect, axis=-1)
    words, everywhere = fit.summary(4)["words"], fit.found.all()
    figure = Figure(figsize=(10, 10), layout="constrained")
    panels = figure.subplots(5, 3, sharex=True).flat
    for axes, k in zip(panels, np.argsort(effect.mean(axis=0)), strict=True):
        low, middle, high = np.quantile(effect[:, k], [0.05, 0.5, 0.95])
        axes.plot(years, by_year.iloc[:, k], ".", color="0.6")
        axes.fill_between(years, *np.quantile(shares[:, :, k], [0.05, 0.95], axis=1), alpha=0.7)
        title = f"{words[k + 1]}\n{middle:+.2f} a decade ({low:+.2f} to {high:+.2f})"
        axes.set_title(title, fontsize=9, color="black" if everywhere[k + 1] else "0.45")
        axes.set_ylim(bottom=0)
    figure.supxlabel("A grey title is a topic that only one chain found", fontsize=9)
    figure.supylabel("Share of a passage's informative tokens")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages")
    parser.add_argument("picture")
    options = parser.parse_args()
    result = fit_by_year(vs.read_corpus(options.passages))
    print(result.summary().to_string())
    draw(result).savefig(options.picture, dpi=90)
