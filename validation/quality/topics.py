"""Are the default's topics clean, and does it predict as well as plain LDA?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from validation.quality.runs import Job, Run, nltk_list, run_all, training
from validation.study import Options, Outcome

PROSE = ("bbc", "20ng", "nips-abstracts", "german", "nips-full", "siggraph", "sotu")
CHOSE_THE_PRIOR = ("bbc", "20ng", "nips-abstracts", "tweets", "survey", "ap", "kos")
LABELLED = ("bbc", "20ng", "german", "tweets")
TOPICAL = {
    "ap": ["bush", "soviet", "police", "stock", "court", "oil", "dollar", "israel", "tax"],
    "kos": ["bush", "kerry", "iraq", "war", "senate", "dean", "poll", "tax", "marriage"],
}
SUBJECTS = {
    "tweets": [{"cancelled"}, {"bag", "bags", "baggage", "luggage"}],
    "survey": [{"jobs", "taxes", "welfare"}],
}


def check_prose(options: Options) -> Outcome:
    """Raw prose, whole and in samples of 300 documents."""
    jobs = [Job(name, 20) for name in PROSE] + [Job(name, 5, documents=300) for name in PROSE]
    outcome, _ = _compare(jobs, options)
    table = pd.DataFrame(outcome.rows)
    labelled = table.dropna(subset="nmi")
    outcome.checks |= {
        "stop words hold at most 3% of places on average": table["stop"].mean() <= 0.03,
        "and 7% at worst": table["stop"].max() <= 0.07,
        "NPMI is above the peer's": (table["npmi"] > table["peer_npmi"]).all(),
        "NMI is at least the peer's": (labelled["nmi"] >= labelled["peer_nmi"]).all(),
        "accuracy is within 0.02": (labelled["accuracy"] >= labelled["peer_accuracy"] - 0.02).all(),
    }
    return outcome


def check_short(options: Options) -> Outcome:
    """Tweets, and answers to a survey."""
    outcome, runs = _compare([Job("tweets", 10), Job("survey", 5)], options)
    for row, run in zip(outcome.rows, runs, strict=True):
        name, words = row["corpus"], set().union(*run.top)
        row["topics"] = " / ".join(" ".join(top) for top in run.top)
        outcome.checks[f"{name}: stop words hold at most 10% of places"] = row["stop"] <= 0.1
        for subject in SUBJECTS[name]:
            outcome.checks[f"{name}: a topic of {', '.join(sorted(subject))}"] = bool(
                subject & words
            )
    tweets = outcome.rows[0]
    outcome.checks["tweets: NMI is at least the peer's"] = tweets["nmi"] >= tweets["peer_nmi"]
    outcome.checks["90% of tweets have an informative word"] = tweets["with_topic"] >= 0.9
    return outcome


def check_filtered(options: Options) -> Outcome:
    """Corpora that were published without their stop words."""
    outcome, runs = _compare([Job(name, 20) for name in TOPICAL], options)
    for (name, words), run in zip(TOPICAL.items(), runs, strict=True):
        kept = run.ours["informative"].reindex(words, fill_value=False)
        outcome.checks[f"{name}: keeps {', '.join(words)}"] = kept.all()
    return outcome


def check_languages(options: Options) -> Outcome:
    """BBC news with German news mixed in. A topic is English if most of it is in BBC's texts."""
    jobs = [Job("bbc", 20, seed=options.seed, german=share) for share in (0.05, 0.15, 0.3, 0.5)]
    outcome = Outcome()
    for job, run in run_all(jobs, options).items():
        lengths = training(job, options).lengths
        tokens = run.documents * lengths[:, None]
        english = tokens[: round((1 - job.german) * len(lengths))].sum(0) > tokens.sum(0) / 2
        stop = _stop_share([top for top, x in zip(run.top, english, strict=True) if x], "bbc")
        outcome.rows.append({"german": job.german, "english_topics": english.sum(), "stop": stop})
        outcome.checks[f"{job.german:.0%} German: stop words hold at most 7%"] = stop <= 0.07
    return outcome


def _compare(jobs: list[Job], options: Options) -> tuple[Outcome, list[Run]]:
    """Each job's row, beside tomotopy with stop lists and our plain LDA with none."""
    methods = ("vslda", "tomotopy", "lda")
    groups = [[replace(job, method=x, seed=options.seed) for x in methods] for job in jobs]
    runs, outcome = run_all((job for group in groups for job in group), options), Outcome()
    for group in groups:
        job, (ours, peer, lda) = group[0], (runs[job] for job in group)
        corpus = training(job, options)
        out, stop = ~ours.ours["informative"], corpus.vocabulary.isin(nltk_list(job.corpus))
        row: dict[str, Any] = {
            "corpus": job.corpus,
            "documents": corpus.n_documents,
            "K": job.n_topics,
            "chose_prior": job.corpus in CHOSE_THE_PRIOR,
            "stop": _stop_share(ours.top, job.corpus),
            "stop_words_out": out[stop].mean(),
            "other_words_out": out[~stop].mean(),
            "with_topic": ours.ours["with_informative_word"],
            "npmi": ours.npmi,
            "peer_npmi": peer.npmi,
            "heldout_lead": ours.ours["heldout"] - lda.ours["heldout"],
            "seconds": ours.seconds,
        }
        if job.corpus in LABELLED:
            row |= _against_labels(ours.documents, corpus.metadata["label"], "")
            row |= _against_labels(peer.documents, corpus.metadata["label"], "peer_")
        outcome.rows.append(row)
    least = min(row["heldout_lead"] for row in outcome.rows)
    outcome.checks["held-out likelihood is within 0.06 nats a token of LDA's"] = least >= -0.06
    return outcome, [runs[group[0]] for group in groups]


def _stop_share(top: list[list[str]], corpus: str) -> float:
    return float(np.isin(np.concatenate(top), list(nltk_list(corpus))).mean())


def _against_labels(documents: np.ndarray, label: pd.Series, prefix: str) -> dict[str, float]:
    """NMI of each document's main topic, and the accuracy of a regression on its proportions."""
    documents, label = documents[label.notna()], label.dropna().astype(str)
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    folds = KFold(5, shuffle=True, random_state=0)
    return {
        f"{prefix}nmi": normalized_mutual_info_score(label, documents.argmax(axis=1)),
        f"{prefix}accuracy": cross_val_score(classifier, documents, label, cv=folds).mean(),
    }
