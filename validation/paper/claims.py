"""The paper's claims, each with the rule that decides it."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import stats

from validation.paper import published
from validation.paper.evidence import LEVEL, Case, interval, jackknife, within
from validation.paper.protocol import (
    CORPORA,
    LABELLED,
    LOW_TAU,
    LOW_TAU_SIMULATION,
    SIMULATION,
    WITH_STOP_WORDS,
)
from validation.paper.results import Results

Judge = Callable[[Results, str], list[Case]]
LIKELIHOOD = "left_to_right"
NAMED_WORDS = ("the", "is", "learning", "feature")


class Claim(NamedTuple):
    """`cases(results, model)` judges the claim with that model in the place of vsLDA."""

    text: str
    rule: str
    cases: Judge


def _sample(results: Results, figure: str, corpus: str, model: str, k: int | None) -> np.ndarray:
    if figure in ("kl", "kl_shared", "repeated", "jaccard"):
        return jackknife(results.pairs(figure, corpus, model, k))
    return results.runs(figure, corpus, model, k)


def _level(figure: str, corpora: Iterable[str] = CORPORA, **bounds: float) -> Judge:
    """At each corpus and K, the figure lies within the bounds."""
    return lambda results, model: [
        within(interval(_sample(results, figure, corpus, model, k)), **bounds)
        for corpus, k in product(corpora, results.protocol.topics)
    ]


def _lead(
    figure: str, rival: str, corpora: Iterable[str] = CORPORA, scale: float = 1, **bounds: float
) -> Judge:
    """At each corpus and K, the model's figure less `scale` times the rival's lies within them."""

    def cases(results: Results, model: str) -> list[Case]:
        found = []
        for corpus, k in product(corpora, results.protocol.topics):
            ours, theirs = (_sample(results, figure, corpus, m, k) for m in (model, rival))
            found.append(within(interval(ours, scale * theirs), **bounds))
        return found

    return cases


def _class_gap(statistic: str, **bounds: float) -> Judge:
    def cases(results: Results, model: str) -> list[Case]:
        found = []
        for corpus, k in product(CORPORA, results.protocol.topics):
            a, b = (results.runs(f"{statistic}_{c}", corpus, model, k) for c in ("in", "out"))
            found.append(within(interval(a - b), **bounds))
        return found

    return cases


def _change_with_k(corpora: Iterable[str], **bounds: float) -> Judge:
    def cases(results: Results, model: str) -> list[Case]:
        ends = max(results.protocol.topics), min(results.protocol.topics)
        return [
            within(
                interval(*(results.runs("background_share", c, model, k) for k in ends)), **bounds
            )
            for c in corpora
        ]

    return cases


def _each_run(
    figure: str, test: Callable[[float], bool], corpus: str = SIMULATION, k: int = 10
) -> Judge:
    def cases(results: Results, model: str) -> list[Case]:
        found: list[Case] = [bool(test(x)) for x in results.runs(figure, corpus, model, k)]
        return found + [None] * (results.protocol.runs - len(found))

    return cases


def _clearer(results: Results, model: str) -> list[Case]:
    ours = results.runs("total_variation", SIMULATION, model, 10)
    theirs = (results.runs("total_variation", SIMULATION, "asymLDA", k) for k in (10, 11))
    return [within(interval(ours, lda), high=0) for lda in theirs]


def _shares(results: Results, model: str) -> list[Case]:
    return [
        within(interval(results.runs("background_share", corpus, model)), share - 0.1, share + 0.1)
        for corpus, share in published.BACKGROUND_SHARE.items()
    ]


def _stop_words(results: Results, model: str) -> list[Case]:
    found = interval(results.runs("stop_words_out", WITH_STOP_WORDS, model))
    return [within(found, low=published.STOP_WORDS_OUT - 0.05)]


def _named_words(results: Results, model: str) -> list[Case]:
    votes, runs = results.votes(WITH_STOP_WORDS, model)
    listed = results.row("corpora", corpus=WITH_STOP_WORDS)["listed"]
    shares = (votes[listed[w]] / runs if runs and w in listed else 0.5 for w in NAMED_WORDS)
    return [None if share == 0.5 else bool(share < 0.5) for share in shares]


def _jaccard(results: Results, model: str) -> list[Case]:
    return [within(interval(_sample(results, "jaccard", c, model, None)), 0.8) for c in CORPORA]


def _lda_leads(results: Results, rival: str) -> list[Case]:
    rows = (results.row("newswire", model=rival, k=k) for k in results.protocol.ap_topics)
    return [
        within(stats.norm.interval(LEVEL, row["lda_lead"], row["lead_se"]), low=0)
        if row.get("lead_se")
        else None
        for row in rows
    ]


_RUN, _EACH = "each run", "each corpus and K"
OF_VSLDA = [
    Claim(
        "Simulation: vsLDA finds the ten background words",
        f"Exactly those; {_RUN}",
        _each_run("exact_background", bool),
    ),
    Claim(
        "Simulation: it finds each topic's five words",
        f"As the top five, in all ten topics; {_RUN}",
        _each_run("top_words_right", lambda right: right == 10),
    ),
    Claim(
        "Simulation: its topics are clearer than LDA's",
        "Less total variation from the truth than LDA10, and than LDA11",
        _clearer,
    ),
    Claim(
        "The background does not change with K in NIPS and SigGraph",
        "By under 5% of the vocabulary, from the least K to the greatest",
        _change_with_k(("NIPS", "SigGraph"), low=-0.05, high=0.05),
    ),
    Claim(
        "The background shrinks with K in 20NG",
        "From the least K to the greatest",
        _change_with_k(("20NG",), high=0),
    ),
    Claim(
        "The background takes the stated share of each vocabulary",
        "Within 10 points, averaged over K; each corpus",
        _shares,
    ),
    Claim(
        "Neither freq, df nor ctf-idf alone tells the classes apart",
        f"The best area under the ROC curve is below 0.95; {_EACH}",
        _level("best_auc", high=0.95),
    ),
    Claim("Informative words have higher ctf-idf", f"Means; {_EACH}", _class_gap("ctf_idf", low=0)),
    Claim("Informative words have lower rdf", f"Means; {_EACH}", _class_gap("rdf", high=0)),
    Claim(
        f"{published.STOP_WORDS_OUT:.0%} of NIPS's stop words are background",
        "At most 5 points fewer, averaged over K",
        _stop_words,
    ),
    Claim(
        f"In NIPS, {', '.join(f'`{word}`' for word in NAMED_WORDS)} are background",
        f"In most runs at K = {published.K}; each word",
        _named_words,
    ),
    Claim(
        "vsLDA predicts better than symLDA",
        f"Left-to-right; {_EACH}",
        _lead(LIKELIHOOD, "symLDA", low=0),
    ),
    Claim(
        "It predicts about as well as asymLDA",
        f"Under 0.075 nats a token behind, as in the paper's Table 3; {_EACH}",
        _lead(LIKELIHOOD, "asymLDA", low=-0.075),
    ),
    Claim(
        "It predicts better than stopword-vsLDA",
        "NIPS; each K",
        _lead(LIKELIHOOD, "stopword", [WITH_STOP_WORDS], low=0),
    ),
    Claim(
        "It classifies better than symLDA",
        "20NG; each K",
        _lead("accuracy", "symLDA", [LABELLED], low=0),
    ),
    Claim(
        "It classifies better than asymLDA",
        "20NG; each K",
        _lead("accuracy", "asymLDA", [LABELLED], low=0),
    ),
    Claim(
        "Its topics are more consistent than asymLDA's",
        f"Lower matched KL; {_EACH}",
        _lead("kl", "asymLDA", high=0),
    ),
    Claim(
        "The same, on the words that are informative in both runs",
        f"Lower matched KL; {_EACH}",
        _lead("kl_shared", "asymLDA", high=0),
    ),
    Claim(
        "The same, by top words",
        f"More topics repeated; {_EACH}",
        _lead("repeated", "asymLDA", low=0),
    ),
    Claim(
        "They are about as consistent as symLDA's",
        f"Matched KL under 25% higher, as in the paper's Table 4; {_EACH}",
        _lead("kl", "symLDA", scale=1.25, high=0),
    ),
    Claim(
        "Its background is consistent between runs",
        "Jaccard above 0.8, averaged over K; each corpus",
        _jaccard,
    ),
]

_HELD = "background_in_one_topic"
OF_OTHERS = [
    (
        "asymLDA",
        Claim(
            "Simulation: LDA11 gives the background no topic of its own",
            f"No topic holds half of the background tokens; {_RUN}",
            _each_run(_HELD, lambda share: share < 0.5, k=11),
        ),
    ),
    (
        "asymLDA",
        Claim(
            "Simulation: it does when tau is under 0.3",
            f"At tau = {LOW_TAU}, one topic holds half of them; {_RUN}",
            _each_run(_HELD, lambda share: share >= 0.5, LOW_TAU_SIMULATION, 11),
        ),
    ),
    (
        "stopword",
        Claim(
            "stopword-vsLDA predicts worse than asymLDA",
            "NIPS; each K",
            _lead(LIKELIHOOD, "asymLDA", [WITH_STOP_WORDS], high=0),
        ),
    ),
    (
        "asymLDA",
        Claim(
            "Five of asymLDA's topics hold most of the tokens",
            f"Over half; {_EACH}",
            _level("top_five_share", low=0.5),
        ),
    ),
    *(
        (
            rival,
            Claim(
                f"On AP, variational LDA beats {name}", "Paired over documents; each K", _lda_leads
            ),
        )
        for rival, name in (
            ("unigram", "the unigram"),
            ("mixture", "the mixture of unigrams"),
            ("plsi", "pLSI"),
        )
    ),
]
