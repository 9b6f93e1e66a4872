import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, grid_topics, matched_tree, merged

WORDS = [f"w{j}" for j in range(35)]
TOPICS = pd.DataFrame(grid_topics(), columns=WORDS)


def documents(n, seed=0):
    rng = np.random.default_rng(seed)
    mixes = 0.6 * rng.dirichlet(np.full(10, 0.1), n) @ grid_topics()
    mixes[:, 25:] = 0.04
    return vs.Corpus.from_counts(rng.multinomial(rng.integers(5, 40, n), mixes), WORDS)


@pytest.fixture(scope="module")
def fit():
    return fit_of(
        matched_tree([grid_topics(), merged(grid_topics())], chains=2, draws=20, n_documents=60)
    )


def test_heldout_averages_the_chains_own_scores(fit):
    test, estimates = documents(200), fit.idata["estimates"]
    score = fit.heldout(test)
    own = [
        vs.score_topics(
            estimates["phi"][c],
            estimates["alpha"][c],
            test,
            vocabulary=WORDS,
            background=estimates["psi"][c],
            tau=0.6,
        ).per_token
        for c in range(2)
    ]
    assert own[0] > own[1] + 0.03
    np.testing.assert_allclose(score.chains, own, atol=0.003)
    assert score.per_token == pytest.approx(score.chains.mean())
    assert score.perplexity == pytest.approx(np.exp(-score.total / test.n_tokens))


def test_scores_add_up(fit):
    test = documents(20)
    first, second = test.split(0.4)
    assert fit.heldout(test).total == pytest.approx(
        fit.heldout(first).total + fit.heldout(second).total, rel=1e-12
    )


def test_unknown_words_are_counted_and_known_ones_scored(fit):
    score = fit.heldout([["w30", "new", "w31"], ["new"], []])
    assert score.documents["n_unknown"].tolist() == [1, 1, 0]
    assert score.per_token == pytest.approx(np.log(0.04))
    assert np.isnan(score.se)
    assert "2 unknown tokens" in repr(score)
    with pytest.raises(ValueError, match="nothing to score"):
        fit.heldout([["new"]])


def test_words_that_training_never_saw_do_not_sway_the_score():
    """Two priors set aside very different mass for them, and agree on all other words."""
    train = vs.Corpus.from_counts([[1, 1, 0]], ["topical", "common", "unseen"])
    test, topics = [["topical", "common", "unseen"], ["unseen"]], [[1.0, 0, 0]]
    options = {"vocabulary": train.vocabulary, "tau": 0.5, "seen": train}
    low, high = (
        vs.score_topics(topics, 1, test, background=[0, 1 - p, p], **options) for p in (0.01, 0.4)
    )
    assert low.difference(high) == (0, 0) and low.per_token == pytest.approx(np.log(0.5))
    assert (high.n_scored, high.n_unseen, high.n_unknown) == (2, 2, 0)
    assert high.unseen_per_token == pytest.approx(np.log(0.5 * 0.4))
    assert "2 unseen in training" in repr(high)


def test_heldout_sets_unseen_words_apart_unless_asked():
    fit, test = fit_of(matched_tree(chains=1, draws=2)), documents(20)
    n_unseen = test.word_counts[fit.corpus.word_counts == 0].sum()
    assert fit.heldout(test).n_unseen == n_unseen > 0
    assert fit.heldout(test, unseen=True).n_scored == test.n_tokens


def test_standard_errors_are_the_spread_over_test_sets():
    def score(test, alpha):
        background = pd.Series(np.repeat([0, 0.1], [25, 10]), WORDS)[::-1]
        return vs.score_topics(TOPICS, alpha, test, background=background, tau=0.6, particles=16)

    pairs = [
        (score(test, 0.1), score(test, 0.3))
        for test in map(documents, [30] * 80, range(80), strict=True)
    ]
    own = np.array([(a.per_token, a.se) for a, _ in pairs])
    paired = np.array([a.difference(b) for a, b in pairs])
    for values, errors in (own.T, paired.T):
        assert values.std(ddof=1) / errors.mean() == pytest.approx(1, abs=4 / np.sqrt(2 * 80))
    assert paired[:, 1].mean() < own[:, 1].mean() / 2
    with pytest.raises(ValueError, match="different tokens"):
        pairs[0][0].difference(pairs[1][0])


@pytest.mark.parametrize(
    ("topics", "options", "message"),
    [
        (TOPICS * 7, {}, "sum to 1"),
        (TOPICS.to_numpy(), {}, "vocabulary="),
        (TOPICS.to_numpy().T, {"vocabulary": WORDS}, "shape"),
        (TOPICS, {"tau": 0.5}, "background"),
        (TOPICS, {}, "probability 0"),
    ],
)
def test_bad_topics_are_refused(topics, options, message):
    with pytest.raises(ValueError, match=message):
        vs.score_topics(topics, 0.1, documents(5), **options)
