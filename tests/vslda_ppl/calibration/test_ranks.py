from itertools import product

import numpy as np
import pytest
from scipy.signal import lfilter

from vslda_ppl.calibration.ranks import Uniformity, autocorrelation_times, rank

N, DRAWS, LEVEL = 1000, 99, 0.001


def normal_ranks(shift=0.0, scale=1.0):
    """x ~ N(0, 1) and y ~ N(x, 1), so x | y ~ N(y / 2, 1 / 2)."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=N)
    y = rng.normal(x)
    return rank(x, y / 2 + np.sqrt(0.5) * rng.normal(shift, scale, (DRAWS, N)), rng)


def test_the_conjugate_posterior_passes():
    assert Uniformity(N, DRAWS).p_value(normal_ranks()) > LEVEL


@pytest.mark.parametrize("bias", [{"shift": 0.25}, {"scale": 0.75}, {"scale": 1.4}])
def test_a_biased_posterior_fails(bias):
    assert Uniformity(N, DRAWS).p_value(normal_ranks(**bias)) < LEVEL


def test_a_binary_quantity_passes_only_with_random_ties():
    rng = np.random.default_rng(0)
    posterior = rng.beta(0.3, 0.3, N)
    truth, draws = 1.0 * (rng.random(N) < posterior), 1.0 * (rng.random((DRAWS, N)) < posterior)
    test = Uniformity(N, DRAWS)
    assert test.p_value(rank(truth, draws, rng)) > LEVEL
    assert test.p_value((draws < truth).sum(axis=0)) < LEVEL


def test_values_that_differ_by_rounding_are_tied():
    ranks = rank(np.full(N, 0.1 + 0.2), np.full((DRAWS, N), 0.3), np.random.default_rng(0))
    assert (ranks.min(), ranks.max()) == (0, DRAWS)


def test_p_values_and_bands_match_enumeration():
    test = Uniformity(5, 3)
    outcomes = [np.array(ranks) for ranks in product(range(4), repeat=5)]
    p_values = np.array([test.p_value(ranks) for ranks in outcomes])
    for p in np.unique(p_values):
        assert np.mean(p_values <= p + 1e-12) == pytest.approx(p)
    lower, upper = test.band(0.1)
    inside = [((lower <= test.counts(r)) & (test.counts(r) <= upper)).all() for r in outcomes]
    assert np.array_equal(inside, p_values > 0.1)


def test_the_band_has_its_stated_false_alarm_rate():
    trials, level, test = 20_000, 0.05, Uniformity(N, DRAWS)
    lower, upper = test.band(level)
    cells = np.random.default_rng(0).multinomial(N, np.full(DRAWS + 1, 0.01), trials)
    counts = cells.cumsum(axis=1)[:, :-1]
    alarms = ((counts < lower) | (counts > upper)).any(axis=1).mean()
    assert alarms == pytest.approx(level, abs=4 * np.sqrt(level * (1 - level) / trials))


def test_autocorrelation_times_of_known_chains():
    noise = np.random.default_rng(0).normal(size=20_000)
    draws = np.column_stack([noise, lfilter([1], [1, -0.8], noise), np.ones_like(noise)])
    # The relative error is about sqrt(2 * window / draws), with a window of 60 lags.
    assert autocorrelation_times(draws) == pytest.approx([1, 9, 0], rel=4 * np.sqrt(120 / 20_000))
