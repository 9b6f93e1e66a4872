"""The benchmark's arithmetic, and its parts that need no other package. Nothing is timed."""

import numpy as np
import pandas as pd
import pytest

from validation import peers
from validation.bench import inputs, sweep, threads, whole


@pytest.mark.parametrize(("goal", "expected"), [(-7.02, 2), (-7.0, 4), (-8, 1), (-6.9, np.inf)])
def test_a_score_is_reached_between_two_runs_or_never(goal, expected):
    seconds, scores = np.array([1, 4, 16, 64]), np.array([-7.04, -7.0, -7.01, -7.0])
    assert whole.time_to_reach(goal, seconds, scores) == pytest.approx(expected)


def test_a_peer_that_is_far_behind_is_dropped_unless_it_is_mallet():
    ns = pd.Series({"ours": 1, "tomotopy": 10, "mallet": 30, "topica": 20})
    assert sweep.still_in(ns) == ["tomotopy", "mallet"]


def test_each_diagonal_takes_as_long_as_its_slowest_cell():
    assert threads.critical_path(np.array([1, 2, 40, 30]), 2) == 42


def test_our_time_is_that_of_the_draws_after_the_warm_up(monkeypatch):
    ticks = iter(np.cumsum(np.repeat([1, 10, 100, 1000, 10_000], 2) * np.tile([0, 1], 5)))
    monkeypatch.setattr(sweep, "perf_counter", lambda: next(ticks))
    settings = peers.Settings(3, sweeps=20, warmup=20)
    assert sweep.our_seconds(inputs.generated_corpus(5).prune(1), settings) == 1100
