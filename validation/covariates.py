"""Check `response=` and `prevalence=` against planted truth, tomotopy and topica.

    python -m validation covariates [PART ...] --data DIR [--quick]

The peers get scikit-learn's stop list, and our fits get none.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.linear_model import LogisticRegressionCV

import vslda_ppl as vs
from validation import peers
from validation.study import Options, Outcome, new_parser, run_parts
from vslda_ppl.corpus import Corpus

PAIRS = [
    ("alt.atheism", "talk.religion.misc"),
    ("comp.sys.ibm.pc.hardware", "comp.sys.mac.hardware"),
]
K = 20


def _fit(corpus: Corpus, n_topics: int, options: Options, **keywords: Any) -> vs.Fit:
    run = {"chains": options.chains, "cores": options.cores, "random_seed": options.seed}
    run |= {"tune": 10, "draws": 10, "sweeps": 2} if options.quick else {}
    return vs.fit(corpus, n_topics, progressbar=False, verbose=False, **run | keywords)


def _sweeps(fit: vs.Fit) -> int:
    sampler = fit.settings["sampler"]
    return (sampler["tune"] + sampler["draws"]) * sampler["sweeps"]


def _filtered(corpus: Corpus) -> Corpus:
    """The documents that keep a word once stop words are removed, without those."""
    corpus = corpus.prune(exclude=ENGLISH_STOP_WORDS)
    return corpus.take(~corpus.empty)


def _labelled(corpus: Corpus, column: str, classes: Any) -> Corpus:
    """The documents of two classes, with `y` true for the second."""
    corpus = corpus.take(corpus.metadata[column].isin(classes).to_numpy()).prune(1)
    return replace(corpus, metadata=corpus.metadata.assign(y=corpus.metadata[column] == classes[1]))


def tasks(options: Options) -> Iterator[tuple[str, Corpus, Corpus]]:
    """Each task's name, training documents and test documents."""
    tweets = vs.read_corpus(options.data / "airline_tweets.jsonl.gz")
    yield "tweets", *_labelled(tweets, "sentiment", ("negative", "positive")).split(0.2, 0)
    messages = vs.read_corpus(options.data / "20ng.jsonl.gz")
    for pair in PAIRS:
        corpus = _labelled(messages, "label", pair)
        later = (corpus.metadata["split"] == "test").to_numpy()
        yield " / ".join(pair), corpus.take(~later), corpus.take(later)
    if options.reviews:
        reviews = vs.read_corpus(options.reviews)
        yield "reviews", *_labelled(reviews, "label", (0, 1)).split(0.2, 0)


def slda(train: Corpus, sweeps: int, seed: int) -> Any:
    """tomotopy's supervised LDA of the column y."""
    from tomotopy import SLDAModel

    model, train = SLDAModel(k=K, vars="b", seed=seed), _filtered(train)
    for tokens, y in zip(peers.token_lists(train), train.metadata["y"], strict=True):
        model.add_doc(tokens, [float(y)])
    model.train(sweeps, workers=1)
    return model


def slda_predictions(model: Any, train: Corpus, test: Corpus) -> np.ndarray:
    """A document with no known word gets the training mean."""
    known, _ = test.align(list(model.used_vocabs))
    documents = [model.make_doc(tokens) for tokens in peers.token_lists(known)]
    model.infer(documents, workers=1)
    predictions = np.full(len(test), train.metadata["y"].mean())
    predictions[~known.empty] = [model.estimate(document)[0] for document in documents]
    return predictions


def _two_steps(fit: vs.Fit, test: Corpus) -> np.ndarray:
    """A logistic regression on the topic proportions, with its penalty cross-validated."""
    regression = LogisticRegressionCV(l1_ratios=(0,), scoring="neg_log_loss", max_iter=1000)
    regression.fit(fit.documents.to_numpy(), fit.corpus.metadata["y"])
    theta = fit.transform(test, details=True)[fit.documents.columns]
    return regression.predict_proba(theta.to_numpy())[:, 1]


def telling_words(corpus: Corpus, n: int = 30) -> pd.Index:
    """The words whose presence in a document is most correlated with y, but for stop words."""
    corpus = corpus.prune(exclude=ENGLISH_STOP_WORDS)
    held, y = corpus.to_counts() > 0, corpus.metadata["y"].to_numpy(float)
    share = corpus.document_counts / len(corpus)
    correlation = np.abs((y - y.mean()) @ held) / np.sqrt(share * (1 - share)).clip(1e-9)
    return corpus.vocabulary[np.argsort(-correlation)[:n]]


def check_response(options: Options) -> Outcome:
    """`response=` predicts as well as tomotopy's SLDAModel, and better than two steps."""
    outcome = Outcome()
    for name, train, test in tasks(options):
        plain, ours = _fit(train, K, options), _fit(train, K, options, response="y")
        y, predicted = test.metadata["y"].to_numpy(), ours.predict(test).to_numpy()
        right = (predicted > 0.5) == y
        rival = slda_predictions(slda(train, _sweeps(ours), options.seed), train, test)
        row = {"task": name, "test_documents": len(test), "ours": right.mean()}
        for method, theirs in (("slda", rival), ("two_steps", _two_steps(plain, test))):
            lead = right.astype(float) - ((theirs > 0.5) == y)
            row |= {method: right.mean() - lead.mean(), f"{method}_se": pd.Series(lead).sem()}
        words = telling_words(train)
        row |= {
            "mean_confidence": np.maximum(predicted, 1 - predicted).mean(),
            "telling_informative": ours.informative[words].mean(),
            "without_response": plain.informative[words].mean(),
            "stop_words": ours.top_words(10)["word"].isin(ENGLISH_STOP_WORDS).mean(),
        }
        outcome.rows.append(row)
        outcome.checks |= {
            f"{name}: as accurate as SLDAModel": row["ours"] >= row["slda"],
            f"{name}: more accurate than two steps": row["ours"] > row["two_steps"],
            f"{name}: 80% of telling words are informative": row["telling_informative"] >= 0.8,
        }
    return outcome


def planted(seed: int) -> tuple[Corpus, np.ndarray, np.ndarray]:
    """500 documents whose five topics depend on a group and an age; the topics; the effects."""
    rng = np.random.default_rng(seed)
    columns = {"group": rng.choice(["a", "b"], 500), "age": rng.uniform(20, 80, 500)}
    frame = pd.DataFrame(columns | {"unrelated": rng.normal(size=500)})
    effect = rng.normal(size=(2, 5)) * [[0.8], [0.02]]
    x = np.c_[frame["group"] == "b", frame["age"]]
    theta = np.array([rng.dirichlet(a) for a in np.exp(-1.3 + (x - x.mean(axis=0)) @ effect)])
    topics = np.c_[rng.dirichlet(np.full(200, 0.05), 5), np.zeros((5, 20))]
    counts = rng.multinomial(60, 0.6 * theta @ topics + 0.4 * np.repeat([0, 0.05], [200, 20]))
    corpus = Corpus.from_counts(counts, [f"w{j}" for j in range(220)])
    return replace(corpus, metadata=frame), topics, effect


def _pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of the first topics, the position of its match among the second."""
    return linear_sum_assignment(np.sqrt(first) @ np.sqrt(second).T, maximize=True)[1]


def check_planted(options: Options) -> Outcome:
    """The true covariates win on held-out documents, and 90% intervals of their effects cover."""
    outcome = Outcome()
    for replicate in range(2 if options.quick else 20):
        corpus, topics, effect = planted(replicate)
        train, test = corpus.split(0.2, 0)
        run = {"chains": 1, "tune": 100, "draws": 200, "sweeps": 3, "random_seed": replicate}
        true, plain, wrong = (
            _fit(train, 5, options, prevalence=formula, **run)
            for formula in ("group + age", None, "unrelated")
        )
        draws = true.idata["posterior"]["effect"].to_numpy()[
            ..., _pairs(topics, true.topics.values)
        ]
        lower, upper = np.quantile(draws, [0.05, 0.95], axis=(0, 1))
        score = true.heldout(test)
        outcome.rows.append(
            {
                "covered": np.mean((lower <= effect) & (effect <= upper)),
                "lead_over_plain": score.difference(plain.heldout(test))[0],
                "lead_over_unrelated": score.difference(wrong.heldout(test))[0],
            }
        )
    table = pd.DataFrame(outcome.rows)
    covered, se = table["covered"].mean(), table["covered"].sem()
    outcome.checks = {
        "the true covariates win every time": (table.filter(like="lead") > 0).all(axis=None),
        f"{covered:.1%} cover, within 3 standard errors of 90%": abs(covered - 0.9) <= 3 * se,
    }
    return outcome


def check_survey(options: Options) -> Outcome:
    """How the treatment shifts each of three topics' shares, beside topica's STM."""
    import topica

    corpus = vs.read_corpus(options.data / "survey_answers.jsonl.gz")
    ours = _fit(corpus, 3, options, prevalence="treatment")
    posterior, treated = ours.idata["posterior"], corpus.metadata["treatment"].mean()
    baseline, effect = posterior["baseline"].to_numpy(), posterior["effect"].to_numpy()[:, :, 0]
    alpha = np.exp([baseline - treated * effect, baseline + (1 - treated) * effect])
    change = np.diff(alpha / alpha.sum(axis=-1, keepdims=True), axis=0)[0]

    kept = _filtered(corpus)
    texts, x = list(peers.token_lists(kept)), kept.metadata[["treatment"]].to_numpy(float)
    stm = topica.STM(3, seed=options.seed)
    stm.fit(texts, prevalence=x)
    effects = topica.estimate_effect(stm, x, nsims=100, ci=0.9, seed=options.seed)
    theirs = pd.DataFrame(stm.topic_word, columns=stm.vocabulary)
    aligned = theirs.reindex(columns=corpus.vocabulary, fill_value=0).to_numpy()
    outcome = Outcome()
    for k, match in enumerate(_pairs(ours.topics.to_numpy(), aligned)):
        found = change[ours.found.iloc[:, k].to_numpy(), :, k]
        estimate = effects[match]
        for model, topic, numbers in (
            ("vsLDA", ours.topics.iloc[k], (found.mean(), *np.quantile(found, [0.05, 0.95]))),
            (
                "STM",
                theirs.iloc[match],
                (estimate.coef[1], estimate.ci_low[1], estimate.ci_high[1]),
            ),
        ):
            row = {"pair": k + 1, "model": model, "words": " ".join(topic.nlargest(7).index)}
            outcome.rows.append(row | dict(zip(("change", "lower", "upper"), numbers, strict=True)))
    table = pd.DataFrame(outcome.rows)
    raised = table.loc[table.groupby("model")["change"].idxmax()]
    agree = raised["pair"].nunique() == 1 and (raised["lower"] > 0).all()
    outcome.checks["both find that the treatment raises the same topic most"] = agree
    return outcome


def _dmr(corpus: Corpus, sweeps: int, seed: int) -> None:
    from tomotopy import DMRModel

    model, corpus = DMRModel(k=K, seed=seed), _filtered(corpus)
    for tokens, label in zip(peers.token_lists(corpus), corpus.metadata["label"], strict=True):
        model.add_doc(tokens, metadata=label)
    model.train(sweeps, workers=1)


def _seconds(function: Any, *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    started = perf_counter()
    return function(*arguments, **keywords), perf_counter() - started


def check_speed(options: Options) -> Outcome:
    """One chain on BBC takes at most three default fits, and less than tomotopy's, on one core."""
    corpus = vs.read_corpus(options.data / "bbc_news.jsonl.gz")
    corpus = replace(corpus, metadata=corpus.metadata.assign(y=corpus.metadata["label"] == "sport"))
    models = {"prevalence": ("label", _dmr), "response": ("y", slda)}
    for keywords in ({}, *({keyword: column} for keyword, (column, _) in models.items())):
        small = corpus.take(slice(None, None, 50))  # compiles, or loads what is compiled
        _fit(small, K, options, chains=1, tune=2, draws=2, **keywords)
    outcome, (_, default) = Outcome(), _seconds(_fit, corpus, K, options, chains=1)
    for keyword, (column, peer) in models.items():
        fit, ours = _seconds(_fit, corpus, K, options, chains=1, **{keyword: column})
        _, theirs = _seconds(peer, corpus, _sweeps(fit), options.seed)
        row = {"keyword": keyword, "sweeps": _sweeps(fit), "seconds": ours}
        outcome.rows.append(row | {"default_seconds": default, "tomotopy_seconds": theirs})
        outcome.checks[f"{keyword}: at most three default fits"] = ours <= 3 * default
        outcome.checks[f"{keyword}: faster than tomotopy"] = ours < theirs
    return outcome


PARTS = {
    "response": check_response,
    "planted": check_planted,
    "survey": check_survey,
    "speed": check_speed,
}


def main(argv: list[str]) -> int:
    """Run the parts, print their tables, and return 1 if any claim failed."""
    parser = new_parser("covariates", __doc__, PARTS)
    parser.add_argument("--chains", type=int, default=4, help="for response and survey")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument(
        "--reviews", type=Path, metavar="FILE", help="one more task: texts with a label of 0 or 1"
    )
    options = parser.parse_args(argv)
    if options.data is None and options.parts != ["planted"]:
        parser.error("every part but planted needs --data")
    return run_parts("covariates", PARTS, options, write=not options.quick)
