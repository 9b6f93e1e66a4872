"""The page's tables, in Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from validation.paper import claims, published
from validation.paper import protocol as plan
from validation.paper.evidence import verdict
from validation.paper.protocol import CORPORA, LABELS, MODELS, SELECTING
from validation.paper.results import Results

ABSENT = "n/a"
Published = Mapping[tuple[str, str], Mapping[int, float]]


def spread(values: np.ndarray | pd.Series, digits: int, full: int, unit: str = "run") -> str:
    """Mean ± standard deviation, with the number of values if it is less than `full`."""
    if not len(values):
        return "not run"
    text = f"{values.mean():.{digits}f}"
    if len(values) > 1:
        text += f" ± {values.std(ddof=1):.{digits}f}"
    return text + (f" ({len(values)} {unit}{'s' * (len(values) > 1)})" * (len(values) < full))


def verdicts(results: Results) -> str:
    """The claims about vsLDA, for each of its three forms."""
    rows = (
        [claim.text, claim.rule, *(verdict(claim.cases(results, model)) for model in SELECTING)]
        for claim in claims.OF_VSLDA
    )
    return _table(["Claim", "Rule, and cases", *_labels(SELECTING)], rows)


def other_verdicts(results: Results) -> str:
    """The claims about other models."""
    rows = ([c.text, c.rule, verdict(c.cases(results, model))] for model, c in claims.OF_OTHERS)
    return _table(["Claim", "Rule, and cases", "Verdict"], rows)


def corpora(results: Results) -> str:
    """Table 1."""
    rows = []
    for ours in (results.row("corpora", corpus=name) for name in (*CORPORA, plan.AP)):
        theirs = [f" [{n:,}]" for n in published.SIZES.get(ours["corpus"], ())] or [""] * 3
        sizes = (
            f"{ours[n]:,}{t}" for n, t in zip(("documents", "words", "tokens"), theirs, strict=True)
        )
        scored = (f"{ours[name]:,}" for name in ("test_documents", "test_tokens"))
        rows.append([ours["corpus"], *sizes, *scored])
    return _table(["Corpus", "Documents", "Words", "Tokens", "Test documents", "Test tokens"], rows)


def simulation(results: Results) -> str:
    """Recovery of the simulated topics."""
    figures = {
        "top_words_right": "Topics with the right top five",
        "total_variation": "Total variation from the truth",
        "mass_on_background": "Topics' mass on background words",
    }
    models = [(LABELS[m], plan.SIMULATION, m, 10) for m in SELECTING]
    models += [(f"LDA{k}", plan.SIMULATION, "asymLDA", k) for k in (10, 11)]
    models += [(f"LDA11, tau = {plan.LOW_TAU}", plan.LOW_TAU_SIMULATION, "asymLDA", 11)]
    rows = []
    for label, corpus, model, k in models:
        cells = [_runs(results, f, corpus, model, k, 1 if "top" in f else 3) for f in figures]
        held = _runs(results, "background_in_one_topic", corpus, model, k, 2)
        rows.append([label, *cells, ABSENT if model in SELECTING else held])
    return _table(
        ["Model", *figures.values(), "Largest share of the background in one topic"], rows
    )


def background(results: Results) -> str:
    """The percentage of words that are background, averaged over K."""
    shares = [
        (f"{c}, all words", c, "background_share", published.BACKGROUND_SHARE[c]) for c in CORPORA
    ]
    shares += [
        ("NIPS, stop words", plan.WITH_STOP_WORDS, "stop_words_out", published.STOP_WORDS_OUT)
    ]
    rows = (
        [label, f"{100 * theirs:.0f}", *(_runs(results, f, c, m, None, 1, 100) for m in SELECTING)]
        for label, c, f, theirs in shares
    )
    return _table(["Background, %", "Paper", *_labels(SELECTING)], rows)


def words(results: Results) -> str:
    """Table 2."""
    rows = []
    for corpus, listed in published.WORDS.items():
        ours = results.row("corpora", corpus=corpus)
        for word, (freq, df, informative) in listed.items():
            j = ours["listed"].get(word)
            found = [ABSENT] * 3 if j is None else _statistics(ours["freq"][j], ours["df"][j])
            cells = (f"{a} [{b}]" for a, b in zip(found, _statistics(freq, df), strict=True))
            classes = (_class(results, corpus, model, j) for model in SELECTING)
            rows.append([corpus, f"`{word}`", *cells, "I" if informative else "NI", *classes])
    return _table(["Corpus", "Word", "freq", "df", "ctf-idf", "Paper", *_labels(SELECTING)], rows)


def _class_mean(results: Results, figure: str, corpus: str, model: str) -> str:
    if results.votes(corpus, model)[1] and not len(
        results.runs(figure, corpus, model, published.K)
    ):
        return "one class only"  # every run put all words on one side
    return _runs(results, figure, corpus, model, published.K, 2)


def classes(results: Results) -> str:
    """The mean ctf-idf of each class of word."""
    rows = []
    for corpus, (i, (side, name)) in product(CORPORA, enumerate([("in", "I"), ("out", "NI")])):
        theirs = published.CTF_IDF[corpus][i] if corpus in published.CTF_IDF else ABSENT
        ours = (_class_mean(results, f"ctf_idf_{side}", corpus, model) for model in SELECTING)
        rows.append([corpus, name, theirs, *ours])
    return _table(["Corpus", "Class", "Paper", *_labels(SELECTING)], rows)


def likelihood(results: Results, figure: str) -> str:
    """Table 3, by any of the estimators."""
    theirs = {} if figure == "weighted" else published.LIKELIHOOD
    cells = {key: _runs(results, figure, *key, 3) for key in _grid(results)}
    return _by_model(cells, theirs)


def divergence(results: Results) -> str:
    """Table 4."""
    cells = {key: _pairs(results, "kl", *key) for key in _grid(results)}
    return _by_model(cells, published.DIVERGENCE)


def consistency(results: Results) -> str:
    """The other measures of two runs' agreement on topics, averaged over K."""
    measures = {"kl_shared": "KL on shared words", "repeated": "Share of topics repeated"}
    models = [model for model in MODELS if model != "stopword"]
    rows = (
        [measure, corpus, *(_pairs(results, figure, corpus, model, None) for model in models)]
        for (figure, measure), corpus in product(measures.items(), CORPORA)
    )
    return _table(["Measure", "Corpus", *_labels(models)], rows)


def overlap(results: Results) -> str:
    """The Jaccard coefficient of two runs' backgrounds, averaged over K."""
    rules = {"jaccard": "Equation 8", "jaccard_majority": "Most draws"}
    rows = (
        [
            *(corpus, rule, published.JACCARD[corpus] if figure == "jaccard" else ABSENT),
            *(_pairs(results, figure, corpus, model, None) for model in SELECTING),
        ]
        for corpus, (figure, rule) in product(CORPORA, rules.items())
    )
    return _table(["Corpus", "Background by", "Paper", *_labels(SELECTING)], rows)


def accuracy(results: Results) -> str:
    """The numbers of Figure 4, as percentages."""
    models = [m for m in (*MODELS, "lsi") if m != "stopword"]
    tfidf = spread(100 * results.runs("accuracy", plan.LABELLED, "tfidf", 0), 1, 1)
    rows = (
        [k, *(_runs(results, "accuracy", plan.LABELLED, m, k, 1, 100) for m in models), tfidf]
        for k in results.protocol.topics
    )
    return _table(["K", *_labels([*models, "tfidf"])], rows)


def perplexity(results: Results) -> str:
    """Held-out perplexity on AP, with the smoothing that was chosen."""

    def cell(row: dict[str, Any]) -> str:
        if "per_token" not in row:
            return "not run"
        chosen = ", ".join(f"{row[name]:g}" for name in ("pseudo_count", "alpha") if name in row)
        return f"{np.exp(-row['per_token']):,.0f}" + f" ({chosen})" * bool(chosen)

    topics = results.protocol.ap_topics
    rows = (
        [LABELS[model], *(cell(results.row("newswire", model=model, k=k)) for k in topics)]
        for model in plan.AP_SCORES
    )
    return _table(["Model", *(f"K = {k}" for k in topics)], rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _labels(models: Iterable[str]) -> list[str]:
    return [LABELS[model] for model in models]


def _runs(
    results: Results, figure: str, corpus: str, model: str, k: int | None, digits: int, by: int = 1
) -> str:
    return spread(by * results.runs(figure, corpus, model, k), digits, results.protocol.runs)


def _pairs(results: Results, figure: str, corpus: str, model: str, k: int | None) -> str:
    runs, values = results.protocol.runs, results.pairs(figure, corpus, model, k)
    return spread(values, 2, runs * (runs - 1) // 2, "pair") if len(values) else "under 2 runs"


def _grid(results: Results) -> list[tuple[str, str, int]]:
    planned = {job[:3] for job in results.protocol.jobs()}
    return [key for key in product(CORPORA, MODELS, results.protocol.topics) if key in planned]


def _by_model(cells: Mapping[tuple[str, str, int], str], theirs: Published) -> str:
    """A row for each corpus and K, and a column for each model that has a cell."""
    models = [model for model in MODELS if any(key[1] == model for key in cells)]
    rows = []
    for corpus, k in dict.fromkeys((corpus, k) for corpus, _, k in cells):
        row = [corpus, str(k)]
        for model in models:
            printed = theirs.get((corpus, model), {}).get(k)
            row.append(
                cells.get((corpus, model, k), ABSENT) + (f" [{printed:.2f}]" if printed else "")
            )
        rows.append(row)
    return _table(["Corpus", "K", *_labels(models)], rows)


def _statistics(freq: int, df: int) -> list[str]:
    return [f"{freq:,}", f"{df:,}", f"{freq / max(df, 1):.2f}"]


def _class(results: Results, corpus: str, model: str, word: int | None) -> str:
    votes, runs = results.votes(corpus, model)
    if word is None or not runs:
        return "not run" if word is not None else ABSENT
    inside, outside = votes[word], runs - votes[word]
    name = "I" if inside > outside else "NI" if inside < outside else "tie"
    return f"{name} {max(inside, outside)}/{runs}"
