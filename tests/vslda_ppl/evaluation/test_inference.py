"""The estimators, against sums over every labelling of a document."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from scipy.special import betaln, logsumexp

from vslda_ppl.evaluation import inference, log_likelihoods, proportions

# Word 3 has mass in the topics and in the background; word 4 in the background alone.
TOPICS = np.array([[0.8, 0.1, 0.02, 0.08, 0], [0.05, 0.7, 0.2, 0.05, 0], [0, 0.1, 0.5, 0.4, 0]])
BACKGROUND = np.array([0, 0, 0, 0.3, 0.7])
ALPHA, TAU = np.array([0.3, 0.02, 0.1]), 0.6
MODEL = {"topics": TOPICS, "alpha": ALPHA, "background": BACKGROUND, "tau": TAU}
DOCUMENT = [1, 0, 4, 2, 3, 1, 2]


def flat(documents):
    words = np.array([word for document in documents for word in document], np.int32)
    return words, np.cumsum([0, *map(len, documents)])


def labellings(document, tau=TAU):
    """Each labelling's probability with the words, and its topic counts. Label 3 is background."""
    for labels in product(range(4), repeat=len(document)):
        counts, p = np.zeros(3), 1.0
        for word, k in zip(document, labels, strict=True):
            if k == 3:
                p *= (1 - tau) * BACKGROUND[word]
            else:
                p *= tau * TOPICS[k, word] * (ALPHA[k] + counts[k]) / (ALPHA + counts).sum()
                counts[k] += 1
        yield p, counts


def exact(document):
    return sum(p for p, _ in labellings(document))


def left_to_right_limit(document, resample):
    """What infinitely many unweighted particles give under LDA, by following their distribution."""

    def weights(labels, word):
        return TOPICS[:, word] * (ALPHA + np.bincount(np.array(labels, int), minlength=3))

    def redraw(states, i):
        moved = defaultdict(float)
        for labels, p in states.items():
            w = weights(labels[:i] + labels[i + 1 :], document[i])
            for k in range(3):
                moved[(*labels[:i], k, *labels[i + 1 :])] += p * w[k] / w.sum()
        return moved

    states, total = {(): 1.0}, 0.0
    for n, word in enumerate(document):
        for i in range(n if resample else 0):
            states = redraw(states, i)
        mean = sum(p * weights(labels, word).sum() for labels, p in states.items())
        total += np.log(mean / (ALPHA.sum() + n))
        states = redraw(states, n)
    return total


def replicates(function, document, n, **options):
    words, offsets = flat([document])
    return np.array([function(words, offsets, **options, random_seed=i)[0] for i in range(n)])


def z_score(values, expected):
    return np.abs(values.mean(axis=0) - expected) / values.std(axis=0) * np.sqrt(len(values))


def test_weighted_is_unbiased_with_few_particles_where_left_to_right_is_not():
    truth = exact(DOCUMENT)
    weighted = replicates(log_likelihoods, DOCUMENT, 3000, **MODEL, particles=16)
    unweighted = replicates(log_likelihoods, DOCUMENT, 500, **MODEL, method="left-to-right")
    assert z_score(np.exp(weighted), truth) < 4
    assert z_score(np.exp(unweighted), truth) > 8


@pytest.mark.parametrize("resample", [False, True])
def test_left_to_right_reaches_its_enumerated_limit(resample):
    document, options = [1, 0, 2, 3, 1], {"method": "left-to-right", "particles": 8192}
    values = replicates(
        log_likelihoods, document, 40, topics=TOPICS, alpha=ALPHA, resample=resample, **options
    )
    assert z_score(values, left_to_right_limit(document, resample)) < 4
    assert z_score(values, left_to_right_limit(document, not resample)) > 8


@pytest.mark.parametrize("n", [7, 50])
def test_splitting_topics_into_many_copies_changes_nothing(n):
    """By the Dirichlet's aggregation property. This takes each search through several blocks."""
    copies = {"topics": np.repeat(TOPICS, n, axis=0), "alpha": np.repeat(ALPHA / n, n)}
    values = replicates(log_likelihoods, DOCUMENT, 1000, **{**MODEL, **copies})
    assert z_score(np.exp(values), exact(DOCUMENT)) < 4


@pytest.mark.parametrize("tau", [TAU, [0.1, 0.9, TAU]])
def test_a_document_is_read_under_its_own_alpha_and_tau(tau, monkeypatch):
    monkeypatch.setattr(inference, "_TOKENS_A_CALL", 4)
    own = MODEL | {"alpha": np.array([[9, 1, 1], [1, 1, 9], ALPHA]), "tau": tau}
    corpus = flat([DOCUMENT, [], DOCUMENT])
    values = np.exp([log_likelihoods(*corpus, **own, random_seed=i) for i in range(200)])
    assert z_score(values[:, 2], exact(DOCUMENT)) < 4 < z_score(values[:, 0], exact(DOCUMENT))


def test_count_draws_follow_the_posterior():
    document = [1, 0, 2, 1]
    exact_tail = sum(p * (n[1] > 2) for p, n in labellings(document, 1.0))
    exact_tail /= sum(p for p, _ in labellings(document, 1.0))
    draws = replicates(
        inference.count_draws, document, 200, topics=TOPICS, alpha=ALPHA, particles=256
    )
    assert (draws.sum(axis=1) == 4).all()
    assert z_score((draws[:, 1] > 2).mean(axis=1), exact_tail) < 4


def test_left_to_right_is_unbiased_on_two_tokens():
    values = replicates(log_likelihoods, [3, 4, 1], 500, **MODEL, method="left-to-right")
    assert z_score(np.exp(values), exact([3, 4, 1])) < 4


def test_a_long_sorted_document_agrees_with_quadrature():
    rng = np.random.default_rng(0)
    topics, alpha = rng.dirichlet(np.full(40, 0.3), 2), np.array([0.5, 0.02])
    counts = rng.multinomial(5000, [0.97, 0.03] @ topics)
    theta = (np.arange(20_000) + 0.5) / 20_000
    mix = np.c_[theta, 1 - theta]
    density = np.log(mix @ topics) @ counts + np.log(mix) @ (alpha - 1) - betaln(*alpha)
    document = np.repeat(np.arange(40), counts)
    truth = logsumexp(density) - np.log(theta.size)

    def error_a_token(method):
        # On the log scale: at this length the likelihood itself is too skewed for a z-score.
        values = replicates(
            log_likelihoods, document, 30, topics=topics, alpha=alpha, method=method
        )
        return np.sqrt(np.mean((values - truth) ** 2)) / document.size

    assert error_a_token("weighted") < 2e-4 < error_a_token("left-to-right")


def test_proportions_are_the_posterior_mean():
    document = [1, 0, 2, 3, 1]
    p, counts = map(np.array, zip(*labellings(document, tau=1), strict=True))
    expected = (p @ counts / p.sum() + ALPHA) / (len(document) + ALPHA.sum())
    options = {"topics": TOPICS, "particles": 2048}
    with_background = [*document, 4, 4]
    right = replicates(proportions, with_background, 40, alpha=ALPHA, **options)
    wrong = replicates(proportions, with_background, 40, alpha=1.5 * ALPHA, **options)
    assert z_score(right, expected).max() < 4
    assert z_score(wrong, expected).max() > 8


@pytest.mark.parametrize(
    "function",
    [
        lambda *corpus: log_likelihoods(*corpus, **MODEL),
        lambda *corpus: log_likelihoods(*corpus, **MODEL, method="left-to-right"),
        lambda *corpus: proportions(*corpus, TOPICS, ALPHA),
    ],
)
def test_a_result_does_not_depend_on_the_other_documents(function, monkeypatch):
    documents = [[], DOCUMENT, [2, 3, 3, 2], [4], [], [1] * 30 + [2], []]
    together = function(*flat(documents))
    alone = np.concatenate([function(*flat([document])) for document in documents])
    monkeypatch.setattr(inference, "_TOKENS_A_CALL", 5)
    np.testing.assert_array_equal(together, alone)
    np.testing.assert_array_equal(together, function(*flat(documents[::-1]))[::-1])


def test_closed_forms():
    scores = log_likelihoods(*flat([[], [4, 4], [3]]), **MODEL)
    np.testing.assert_allclose(scores, np.log([1, 0.28**2, exact([3])]), rtol=1e-6)
    one_topic = log_likelihoods(*flat([[0, 1, 1]]), TOPICS[:1], 0.1)
    np.testing.assert_allclose(one_topic, np.log(0.8 * 0.1 * 0.1), rtol=1e-6)
    assert log_likelihoods(*flat([]), **MODEL).shape == (0,)


@pytest.mark.parametrize("alpha", [1e-300, 1e-6, 1e6])
def test_extreme_priors_and_many_topics_stay_finite(alpha):
    rng = np.random.default_rng(0)
    topics, corpus = rng.dirichlet(np.full(50, 0.01), 300), flat([rng.integers(50, size=200)])
    assert np.isfinite(log_likelihoods(*corpus, topics, alpha)).all()
    assert proportions(*corpus, topics, alpha).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "harmonic"}, "method must be"),
        ({"resample": True}, "left-to-right"),
        ({"particles": 0}, "particles must be"),
        ({"alpha": [1, 1]}, "each of the 3 topics"),
        ({"topics": TOPICS - 0.03}, "not negative"),
        ({"alpha": np.nan}, "above 0"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        log_likelihoods(*flat([DOCUMENT]), **{**MODEL, **options})


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(inference, "MAX_TOKENS", 5)
    with pytest.raises(ValueError, match="Split the longest"):
        log_likelihoods(*flat([DOCUMENT]), **MODEL)
