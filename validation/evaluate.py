"""Check the evaluation tools against other packages, and the default model against its rivals.

    python -m validation evaluate [PART ...] --data DIR [--quick]

Every part splits the development documents; none reads the reserved tenth.
"""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

import vslda_ppl as vs
from validation import corpora, peers
from validation.study import Options, Outcome, new_parser, run_parts, timed
from vslda_ppl.corpus import Corpus
from vslda_ppl.evaluation import log_likelihoods, proportions

K = 50
LENGTHS = ("chains", "tune", "draws", "sweeps")
ALLOWED_GAP = {"paper-20ng": 0.035, "paper-nips": 0.015, "paper-siggraph": 0.035}
MODELS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"selection": "paper"},
    "symmetric": {"selection": "none", "symmetric_alpha": True},
    "asymmetric": {"selection": "none"},
}


def _split(name: str, options: Options, tokens: int = 10**9) -> tuple[Corpus, Corpus]:
    """Training and validation documents, from a random sample of about that many tokens."""
    corpus = corpora.development(name, options.data)
    order = np.random.default_rng(0).permutation(corpus.n_documents)
    kept = order[corpus.lengths[order].cumsum() <= (40_000 if options.quick else tokens)]
    return corpus.take(np.sort(kept)).prune(1).split(0.1, random_seed=0)


def _fit(corpus: Corpus, options: Options, **keywords: Any) -> vs.Fit:
    quiet = {"progressbar": False, "verbose": False, "cores": options.cores}
    return vs.fit(corpus, K, random_seed=options.seed, **quiet, **keywords)


def _lengths(options: Options, **quick: int) -> dict[str, Any]:
    """The run lengths asked for. The others are vs.fit's defaults, or else the quick ones."""
    asked = {name: value for name in LENGTHS if (value := getattr(options, name))}
    return (quick if options.quick else {}) | asked


def _score(trained: peers.Trained, test: Corpus, **keywords: Any) -> vs.HeldOut:
    return vs.score_topics(
        trained.topics, trained.alpha, test, vocabulary=test.vocabulary, **keywords
    )


def check_mallet(options: Options) -> Outcome:
    """Left-to-right agrees with MALLET's on MALLET's topics, within Monte Carlo error."""
    train, test = _split("paper-20ng", options)
    trained = peers.mallet(train, peers.Settings(K, 200, optimise=True, seed=options.seed))
    outcome, repeats = Outcome(), 30
    for resample, part in ((False, test), (True, test.take(test.lengths <= 50))):
        theirs, _ = peers.mallet_left_to_right(trained, part, 16, resample, repeats, options.seed)
        theirs = theirs / part.n_tokens
        score = partial(_score, trained, part, method="left-to-right", particles=16)
        ours = np.array([score(resample=resample, random_seed=i).per_token for i in range(repeats)])
        se = np.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / repeats)
        outcome.rows.append(
            {"resample": resample, "tokens": part.n_tokens, "ours": ours.mean()}
            | {"mallet": theirs.mean(), "se": se, "weighted": _score(trained, part).per_token}
        )
        agree = abs(ours.mean() - theirs.mean()) < 4 * se
        outcome.checks[f"resample={resample}: within 4 standard errors"] = agree
    return outcome


def check_lda(options: Options) -> Outcome:
    """Our plain LDA predicts within 0.02 nats a token of tomotopy and MALLET, or better.

    The peers give their last state. Ours is scored both on its posterior mean and on one draw.
    """
    outcome, sweeps = Outcome(), 100 if options.quick else 500
    for name in ALLOWED_GAP:
        train, test = _split(name, options)
        priors: dict[str, tuple[dict[str, float], list[str]]] = {
            "fixed": ({"alpha": 0.1, "beta": 0.01}, ["tomotopy", "mallet"]),
            "alpha learned": ({"beta": 0.01}, ["tomotopy"]),
            "both learned": ({}, ["mallet"]),
        }
        for label, (fixed, rivals) in priors.items():
            run = partial(_fit, train, options, selection="none", chains=1, sweeps=5, **fixed)
            mean = run(tune=sweeps // 10, draws=sweeps // 10).heldout(test).per_token
            last = run(tune=sweeps // 5 - 1, draws=1).heldout(test).per_token
            settings = peers.Settings(K, sweeps, optimise=label != "fixed", seed=options.seed)
            for peer in rivals:
                theirs = _score(peers.PEERS[peer](train, settings), test, seen=train).per_token
                outcome.rows.append(
                    {"corpus": name, "priors": label, "peer": peer, "theirs": theirs}
                    | {"ours_less_theirs": mean - theirs, "one_draw_less_theirs": last - theirs}
                )
                outcome.checks[f"{name}, {label}, {peer}"] = mean - theirs >= -0.02
    return outcome


def _consistency(fit: vs.Fit) -> dict[str, float]:
    """Mean agreement over pairs of chains, each with the topics that it would report alone."""
    words = fit.corpus.vocabulary
    informative = fit.idata["posterior"]["s"].to_numpy().mean(axis=1) >= 0.5
    phi = fit.idata["estimates"]["phi"].to_numpy() * informative[:, None]
    phi /= phi.sum(axis=2, keepdims=True).clip(1e-30)
    topics = [pd.DataFrame(chain, columns=words) for chain in phi]
    backgrounds = [words[~chain] for chain in informative]
    return {
        "kl": float(np.mean([vs.matched_kl(*pair) for pair in combinations(topics, 2)])),
        "jaccard": float(np.mean([vs.jaccard(*pair) for pair in combinations(backgrounds, 2)])),
    }


def svm_accuracy(features: Any, corpus: Corpus) -> float:
    """Ten-fold accuracy of a one-against-all linear SVM, on the labels of a corpus's documents."""
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.svm import LinearSVC

    labels = corpus.metadata["label"].to_numpy()
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    return float(cross_val_score(LinearSVC(random_state=0), features, labels, cv=folds).mean())


def _accuracy(fit: vs.Fit) -> dict[str, float]:
    """The accuracy on each chain's own topic proportions."""
    thetas = fit.idata["estimates"]["theta"].to_numpy()
    chains = pd.Series(svm_accuracy(theta, fit.corpus) for theta in thetas)
    return {"accuracy": chains.mean(), "accuracy_se": chains.sem()}


def check_models(options: Options) -> Outcome:
    """The default against the printed rule and plain LDA, all with the same chains and draws."""
    lengths = _lengths(options, chains=2, tune=10, draws=5, sweeps=2)
    outcome = Outcome()
    for name, allowed in ALLOWED_GAP.items():
        train, test = _split(name, options)
        scores, rows = {}, {}
        for model, keywords in MODELS.items():
            fit = _fit(train, options, **lengths, **keywords)
            if model == "default":  # whatever it chose for itself, the others get
                sampler = fit.settings["sampler"]
                lengths = {n: sampler[n] for n in LENGTHS}
            scores[model] = fit.heldout(test)
            lead, se = scores["default"].difference(scores[model])
            rows[model] = (
                {"corpus": name, "model": model, **lengths, "per_token": scores[model].per_token}
                | {"default_lead": lead, "lead_se": se, "background": 1 - fit.informative.mean()}
                | _consistency(fit)
                | (_accuracy(fit) if name == "paper-20ng" else {})
            )
        ours, lda = rows["default"], rows["asymmetric"]
        checks = {
            "beats the printed rule": rows["paper"]["default_lead"] > 0,
            "beats symmetric LDA": rows["symmetric"]["default_lead"] > 0,
            f"trails asymmetric LDA by at most {allowed}": lda["default_lead"] >= -allowed,
            "more consistent than asymmetric LDA": ours["kl"] < lda["kl"],
        }
        if "accuracy" in ours:
            checks["classifies as well as asymmetric LDA"] = ours["accuracy"] >= lda["accuracy"]
        outcome.rows += rows.values()
        outcome.checks |= {f"{name}: {claim}": held for claim, held in checks.items()}
    return outcome


def planted(seed: int) -> Corpus:
    """300 documents of 60 tokens: five overlapping topics on 100 words, and 20 background words."""
    rng = np.random.default_rng(seed)
    topical = rng.dirichlet(np.full(5, 0.2), 300) @ rng.dirichlet(np.full(100, 0.1), 5)
    counts = rng.multinomial(60, np.c_[0.6 * topical, np.full((300, 20), 0.4 / 20)])
    return Corpus.from_counts(counts, [f"w{j}" for j in range(120)])


def check_choose_k(options: Options) -> Outcome:
    """`choose_k` picks five on corpora with five planted topics."""
    outcome, grid = Outcome(), [3, 4, 5, 6, 8]
    lengths = _lengths(options, chains=2, tune=60, draws=40, sweeps=5)
    for seed in range(1 if options.quick else 3):
        choice = vs.choose_k(planted(seed), grid, cores=options.cores, progressbar=False, **lengths)
        shortfalls = {f"shortfall_{k}": gap for k, gap in choice.table["shortfall"].items()}
        outcome.rows.append({"corpus": seed, **lengths, "chosen": choice.best, **shortfalls})
        outcome.checks[f"corpus {seed}: picks five"] = choice.best == 5
    return outcome


def check_coherence(options: Options) -> Outcome:
    """NPMI is gensim's ``c_npmi`` with a window that holds any document, and is always finite."""
    train, _ = _split("paper-siggraph", options)
    trained = peers.tomotopy(train, peers.Settings(20, 100, seed=options.seed))
    topics = pd.DataFrame(trained.topics, columns=train.vocabulary)
    texts = list(peers.token_lists(train))
    tops = [list(row.nlargest(10).index) for _, row in topics.iterrows()]
    theirs = peers.gensim_npmi(tops, texts)
    ours = vs.coherence(topics, texts)
    lacking = vs.coherence(topics, train.prune(exclude=[top[0] for top in tops]))
    gap = np.abs(ours - theirs).max()
    row = {"ours": ours.mean(), "gensim": np.mean(theirs), "largest_gap": gap}
    checks = {"agrees": gap < 1e-9, "finite without the top words": np.isfinite(lacking).all()}
    return Outcome([row | {"without_top_words": lacking.mean()}], checks)


def check_bias(options: Options) -> Outcome:
    """The default score is within 0.003 nats a token of one with 16 times the particles."""
    outcome = Outcome()
    for name in ("20ng-comp", "nips-full"):
        train, test = _split(name, options, 300_000)
        for model in ("default", "asymmetric"):
            fit = _fit(train, options, chains=1, tune=40, draws=20, sweeps=5, **MODELS[model])
            reference = fit.heldout(test, particles=1024).per_token
            row: dict[str, Any] = {"corpus": name, "model": model, "length": test.lengths.mean()}
            for method in ("weighted", "left-to-right"):
                runs = [fit.heldout(test, method=method, random_seed=i) for i in range(1, 5)]
                row[method] = np.mean([run.per_token for run in runs]) - reference
            outcome.rows.append(row)
            outcome.checks[f"{name}, {model}"] = abs(row["weighted"]) < 0.003
    return outcome


def _race_tomotopy(train: Corpus, test: Corpus, settings: peers.Settings) -> dict[str, float]:
    """Both at their defaults. An error is the mean total variation from a long run's result."""
    trained = peers.tomotopy(train, settings)
    test = test.take(~test.empty)
    documents = [trained.model.make_doc(tokens) for tokens in peers.token_lists(test)]
    (theirs, _), their_time = timed(partial(trained.model.infer, documents, workers=1))
    seen = trained.topics * (train.word_counts > 0)  # tomotopy passes over the other words
    infer = partial(proportions, test.words, test.offsets, seen, trained.alpha)
    ours, our_time = timed(infer, 3)
    reference = infer(particles=64, sweeps=20, random_seed=1)
    return {
        "transform_ns": 1e9 * our_time / test.n_tokens,
        "times_tomotopy": their_time / our_time,
        "error": np.abs(ours - reference).sum(axis=1).mean() / 2,
        "tomotopy_error": np.abs(theirs - reference).sum(axis=1).mean() / 2,
    }


def _race_mallet(train: Corpus, test: Corpus, settings: peers.Settings) -> dict[str, float]:
    """Left-to-right with 16 particles in both, once Java has compiled it; and our default."""
    trained = peers.mallet(train, settings)
    _, seconds = peers.mallet_left_to_right(trained, test, 16, False, 6)
    score = partial(log_likelihoods, test.words, test.offsets, trained.topics, trained.alpha)
    _, our_time = timed(partial(score, method="left-to-right", particles=16), 3)
    return {
        "left_to_right_ns": 1e9 * our_time / test.n_tokens,
        "times_mallet": float(np.median(seconds[3:])) / our_time,
        "weighted_ns": 1e9 * timed(score, 3)[1] / test.n_tokens,
    }


def check_speed(options: Options) -> Outcome:
    """Transform and scoring are twice as fast as tomotopy's and MALLET's, on settled topics."""
    outcome = Outcome()
    for name in ("20ng-comp", "nips-full"):
        train, test = _split(name, options, 200_000)
        for k in (K,) if options.quick else (K, 400):
            settings = peers.Settings(k, 200, optimise=True, seed=options.seed)
            row = _race_tomotopy(train, test, settings) | _race_mallet(train, test, settings)
            outcome.rows.append({"corpus": name, "K": k, **row})
            outcome.checks[f"{name}, K = {k}: transform"] = (
                row["times_tomotopy"] >= 2 and row["error"] <= row["tomotopy_error"]
            )
            outcome.checks[f"{name}, K = {k}: scoring"] = row["times_mallet"] >= 2
    return outcome


PARTS = {
    "mallet": check_mallet,
    "lda": check_lda,
    "models": check_models,
    "choose-k": check_choose_k,
    "coherence": check_coherence,
    "bias": check_bias,
    "speed": check_speed,
}


def main(argv: list[str]) -> int:
    """Run the parts, print their tables, and return 1 if any claim failed."""
    parser = new_parser("evaluate", __doc__, PARTS)
    parser.add_argument("--cores", type=int, default=2)
    for name in LENGTHS:
        parser.add_argument(f"--{name}", type=int, help="for models and choose-k")
    options = parser.parse_args(argv)
    if options.data is None and options.parts != ["choose-k"]:
        parser.error("every part but choose-k needs --data")
    if options.chains == 1:
        parser.error("consistency between chains needs at least two")
    return run_parts("evaluate", PARTS, options, write=not options.quick)
