import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

import vslda_ppl as vs
from vslda_ppl.model import costs, settings_of

QUIET = {"chains": 1, "progressbar": False, "verbose": False, "random_seed": 0}
FUNCTION_WORDS = [
    "the",
    "of",
    "to",
    "and",
    "a",
    "in",
    "it",
    "is",
    "we",
    "for",
    "on",
    "be",
    "at",
    "by",
    "as",
]
FOREIGN = ["der", "die", "und", "zu", "den", "von", "mit", "das", "im", "ein"]
SUBJECTS = [
    ["river", "flood", "bridge", "water", "harbour", "ferry"],
    ["school", "teacher", "lesson", "pupil", "homework", "exams"],
    ["wheat", "harvest", "tractor", "field", "cattle", "barley"],
]


def texts(n, length, function_words, subjects, rare, rng):
    """Half function words, by Zipf's law, a fifth rare words, and the rest from one subject."""
    zipf = 1 / np.arange(1, len(function_words) + 1)
    return [
        [
            *rng.choice(function_words, length // 2, p=zipf / zipf.sum()),
            *(f"{rare}{j}" for j in rng.integers(10_000, 40_000, length // 5)),
            *rng.choice(subjects[d % len(subjects)], length * 3 // 10),
        ]
        for d in range(n)
    ]


def two_languages(n_foreign):
    rng = np.random.default_rng(0)
    english = texts(240 - n_foreign, 100, FUNCTION_WORDS, SUBJECTS, "e", rng)
    return vs.Corpus.from_tokens(english + texts(n_foreign, 100, FOREIGN, [["wort"]], "g", rng))


def test_evenness_is_observed_over_expected_documents():
    corpus = vs.Corpus.from_counts([[2, 1, 0], [0, 3, 0], [0, 0, 0]], ["a", "b", "unseen"])
    assert costs.evenness(corpus) == pytest.approx([1 / (1 - 1 / 4 + 1 - 1 / 4), 1, 1])


def test_a_word_pays_for_being_common_and_for_being_short():
    counts = np.zeros((200, 1002), int)
    counts[:, :2] = 1
    counts[np.arange(1000) % 200, np.arange(2, 1002)] = 1
    words = ["of", "cancelled", "ox", *(f"w{j:03}" for j in range(999))]
    cost = vs.word_costs(vs.Corpus.from_counts(counts, words))
    assert cost["of"] > max(cost["cancelled"], cost["ox"], 0) and cost["w000"] < 0


def test_the_cost_of_the_rises_smoothly_as_a_second_language_is_mixed_in():
    cost = np.array([vs.word_costs(two_languages(n))["the"] for n in range(0, 121, 6)])
    assert cost.min() >= cost[0] > 0.5 and np.abs(np.diff(cost)).max() < 0.1 * cost[0]


def test_function_words_gain_nothing_from_being_absent_in_half_of_the_documents():
    corpus, run = two_languages(120), {"tune": 30, "draws": 10, **QUIET}
    rise = vs.word_costs(corpus)["river"] - vs.word_costs(two_languages(0))["river"]
    assert rise > 0.4  # nearly what any English word gains: log 2
    informative = vs.fit(corpus, 4, **run).informative
    assert not informative[FUNCTION_WORDS].any() and informative[np.ravel(SUBJECTS)].all()


def test_where_no_words_are_short_the_even_ones_pay():
    paper = vs.paper_corpus(0)
    cost = vs.word_costs(paper.corpus)
    assert cost[paper.background].min() > 3 * cost.drop(paper.background).max()


def test_short_answers_give_their_subjects():
    answers = texts(600, 10, FUNCTION_WORDS, SUBJECTS, "e", np.random.default_rng(0))
    fit = vs.fit(answers, 3, tune=30, draws=10, **QUIET)
    assert normalized_mutual_info_score(np.arange(600) % 3, fit.documents.idxmax(axis=1)) > 0.9
    assert not fit.informative[FUNCTION_WORDS].any()


@pytest.mark.parametrize("tokens", [[["a"]], [["a", "a"], []], [["a"], ["b"]]])
def test_tiny_corpora_have_finite_costs(tokens):
    assert np.isfinite(vs.word_costs(tokens)).all()


def test_a_series_of_costs_is_matched_by_word():
    corpus = vs.Corpus.from_tokens([["a", "b", "b"]])
    model = vs.build_model(corpus, 2, word_cost=pd.Series({"b": 2.0, "a": 1.0}))
    recorded = settings_of(model)["word_cost"]
    assert dict(zip(corpus.vocabulary, recorded, strict=True)) == {"a": 1, "b": 2}
    with pytest.raises(ValueError, match="one for each of the 2 words"):
        vs.build_model(corpus, 2, word_cost=pd.Series({"b": 2.0}))
