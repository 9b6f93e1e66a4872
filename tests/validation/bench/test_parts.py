"""The benchmark's arithmetic, and its parts that need no other package. Nothing is timed."""

from argparse import Namespace

import numpy as np
import pytest

from validation import peers
from validation.bench import inputs, sweep, whole


def test_the_plateau_is_reached_between_two_runs_and_a_dip_does_not_delay_it():
    seconds, scores = np.array([1, 4, 16, 64]), np.array([-7.04, -7.0, -7.01, -7.0])
    assert whole.time_to_plateau(seconds, scores) == pytest.approx(2)


def test_only_the_fastest_exact_peer_is_timed_again(monkeypatch):
    seconds, calls = {"ours": 1, "tomotopy": 5, "mallet": 3, "topica-warp": 2}, []
    monkeypatch.setattr(sweep, "_seconds", lambda name, *_: calls.append(name) or seconds[name])
    options = Namespace(peers=list(seconds)[1:], seed=1, repeats=2, sweeps=10, warmup=10)
    ns = sweep._race(inputs.generated_corpus(5), 3, options)
    assert calls == [*seconds, "ours", "mallet"]
    assert ns.to_dict() == pytest.approx({name: x * 1e5 for name, x in seconds.items()})


def test_our_time_is_that_of_the_draws_after_the_warm_up(monkeypatch):
    ticks = iter(np.cumsum(np.repeat([1, 10, 100, 1000, 10_000], 2) * np.tile([0, 1], 5)))
    monkeypatch.setattr("validation.bench.startup.process_time", lambda: next(ticks))
    settings = peers.Settings(3, sweeps=20, warmup=20)
    assert sweep.our_seconds(inputs.generated_corpus(5).prune(1), settings) == 1100
