"""The default settings on raw text. The stop list here only judges: no fit sees it."""

from itertools import combinations
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import vslda_ppl as vs
from validation import corpora
from validation.study import Options, Outcome, new_parser, run_parts

RAW = ("nips-abstracts", "siggraph", "20ng-comp")
TOPICAL_AP = ["bush", "soviet", "police", "stock", "court", "oil", "dollar", "israel", "tax"]


def _corpus(name: str, options: Options, documents: int | None = None) -> vs.Corpus:
    if options.data is None:
        raise SystemExit("This part needs --data DIR: see docs/validation.md.")
    corpus = corpora.development(name, options.data)
    size = 300 if options.quick else documents
    order = np.random.default_rng(0).permutation(corpus.n_documents)
    return corpus.take(np.sort(order[:size])).prune(1)


def _fit(corpus: vs.Corpus, n_topics: int, options: Options, **keywords: Any) -> vs.Fit:
    usual = {"random_seed": options.seed, "cores": options.cores}
    usual |= {"tune": 30, "draws": 20} if options.quick else {}
    return vs.fit(corpus, n_topics, progressbar=False, verbose=False, **usual | keywords)


def _stop_words(fit: vs.Fit) -> dict[str, float]:
    stop = fit.inclusion.index.isin(ENGLISH_STOP_WORDS)
    return {
        "stop_words_out": float((~fit.informative[stop]).mean()) if stop.any() else np.nan,
        "in_top_ten": float(fit.top_words(10)["word"].isin(ENGLISH_STOP_WORDS).mean()),
        "informative_words": int(fit.informative.sum()),
        "tau": fit.tau,
    }


def _backgrounds(fit: vs.Fit) -> np.ndarray:
    """Chains x words: the background that each chain would report alone."""
    return fit.idata["posterior"]["s"].to_numpy().mean(axis=1) < 0.5


def check_topics(options: Options) -> Outcome:
    """Stop words stay out of the topics, and independent chains agree on the background."""
    outcome = Outcome()
    for name, n_topics in [*((name, 50) for name in RAW), ("sotu", 15), ("sotu", 50)]:
        corpus, started = _corpus(name, options), perf_counter()
        fit = _fit(corpus, n_topics, options)
        jaccard = min((a & b).sum() / (a | b).sum() for a, b in combinations(_backgrounds(fit), 2))
        row: dict[str, Any] = {"corpus": name, "K": n_topics, "tokens": corpus.n_tokens}
        row |= _stop_words(fit)
        outcome.rows.append(row | {"least_jaccard": jaccard, "seconds": perf_counter() - started})
        most = 0.1 if name == "sotu" else 0.05
        claims = {f"stop words fill at most {most:.0%} of top tens": row["in_top_ten"] <= most}
        if name in RAW:
            claims["90% of stop words are background"] = row["stop_words_out"] >= 0.9
            claims["chains' backgrounds overlap by 0.85"] = jaccard >= 0.85
        outcome.checks |= {f"{name}, K = {n_topics}: {x}": held for x, held in claims.items()}
    return outcome


def check_starts(options: Options) -> Outcome:
    """Chains from three starts agree on the class of 95% of tokens. Also without the reset."""
    outcome = Outcome()
    for name in RAW:
        corpus = _corpus(name, options)
        lda = _fit(corpus, 50, options, selection="none", chains=1, draws=1, keep_z=True).idata
        point = {x: lda["posterior"][x].to_numpy()[0, -1] for x in ("s", "z", "alpha", "beta")}
        starts: dict[str, dict[str, Any]] = {
            "background": {"start": "background"},
            "informative": {"start": "informative"},
            "lda": {"start": "point", "initvals": point},
        }
        for reset in (True, False):
            out = {
                start: ~_fit(
                    corpus, 50, options, chains=1, reset=reset, random_seed=options.seed + i, **kw
                ).informative.to_numpy()
                for i, (start, kw) in enumerate(starts.items(), 1)
            }
            share = corpus.word_counts / corpus.n_tokens
            agreement = min(share[a == b].sum() for a, b in combinations(out.values(), 2))
            row = {"corpus": name, "reset": reset, "least_agreement": agreement}
            outcome.rows.append(row | {f"tau_from_{x}": share[~b].sum() for x, b in out.items()})
            if reset:
                outcome.checks[f"{name}: starts agree on 95% of tokens"] = agreement >= 0.95
    return outcome


def check_range(options: Options) -> Outcome:
    """One chain on every corpus, at other sizes and K: none collapses to the background."""
    cases: list[tuple[str, int, int | None]] = [
        *((name, k, None) for name in ("nips-abstracts", "siggraph") for k in (10, 100)),
        *((name, 10, 300) for name in (*RAW, "sotu", "ap", "kos")),
        *((name, 50, None) for name in ("ap", "kos", "20ng", "nips-full")),
    ]
    outcome = Outcome()
    for name, n_topics, documents in cases:
        corpus, started = _corpus(name, options, documents), perf_counter()
        fit = _fit(corpus, n_topics, options, chains=1)
        row = {"corpus": name, "K": n_topics, "documents": corpus.n_documents, **_stop_words(fit)}
        outcome.rows.append(row | {"seconds": perf_counter() - started})
        case = f"{name}, K = {n_topics}, {corpus.n_documents} documents"
        outcome.checks[f"{case}: 5% of tokens are informative"] = fit.tau >= 0.05
        if name == "ap" and documents is None:
            outcome.checks[f"{case}: topical words stay in"] = fit.informative[TOPICAL_AP].all()
    return outcome


def check_convergence(options: Options) -> Outcome:
    """Default fits of the paper's 35-word corpus converge."""
    import arviz as az

    outcome = Outcome()
    for seed in range(options.seed, options.seed + (1 if options.quick else 5)):
        quiet = {"progressbar": False, "verbose": False, "cores": options.cores}
        fit = vs.fit(vs.paper_corpus(seed).corpus, 10, random_seed=seed, **quiet)
        draws = fit.idata["posterior"].to_dataset().reset_coords(drop=True)
        draws["log_joint"] = fit.idata["sample_stats"]["log_joint"]
        rhat = max(float(x.max()) for x in az.rhat(draws).data_vars.values())
        ess = min(float(x.min()) for x in az.ess(draws).data_vars.values())
        converged = fit.diagnose().converged
        outcome.rows.append({"seed": seed, "rhat": rhat, "ess": ess, "converged": converged})
        outcome.checks[f"seed {seed}: converged"] = converged and rhat < 1.01 and ess > 400
    return outcome


PARTS = {
    "topics": check_topics,
    "starts": check_starts,
    "range": check_range,
    "convergence": check_convergence,
}


def main(argv: list[str]) -> int:
    """Run the parts, and return 1 if any check fails."""
    parser = new_parser("quality", __doc__, PARTS)
    parser.add_argument("--cores", type=int)
    options = parser.parse_args(argv)
    return run_parts("quality", PARTS, options, write=not options.quick)
