"""The vote on which words the search uses."""

import numpy as np
import pytest

import vslda_ppl as vs
from custom_steps import Chain, Options, Sampler
from custom_steps.tuning import vote
from custom_steps.tuning.schedule import search_plan, vote_plan

TRUTH = vs.paper_corpus(0)
CORPUS = TRUTH.corpus


def new_sampler(forced=-1, **options):
    chain = Chain(CORPUS.words, CORPUS.lengths, np.full(CORPUS.n_words, forced), 10)
    chain.set_parameters(alpha=0.1, beta=0.1, gamma=1, tau=0.6, lam=0.5, logit_offset=0)
    return Sampler(chain, {}, Options(**options))


def test_the_chain_takes_the_majority_of_its_runs():
    sampler, found, rng, runs = new_sampler(), {}, np.random.default_rng(0), []
    for _ in range(5):
        vote.add_run(sampler, found, rng)
        runs.append(sampler.chain.counts.s.copy())
    sampler.chain.scatter(False, rng)
    vote.finish(sampler.chain, found, rng)
    np.testing.assert_array_equal(sampler.chain.counts.s, np.median(runs, axis=0))
    assert set(CORPUS.vocabulary[~sampler.chain.counts.s]) == set(TRUTH.background)
    assert not found


@pytest.mark.parametrize(("length", "sweeps"), [(80, 60), (20, 90), (2, 150)])
def test_short_documents_get_a_longer_warm_up(length, sweeps, monkeypatch):
    words = np.arange(160) % 7
    chain, made = Chain(words, np.full(160 // length, length), np.full(7, -1), 2), []
    chain.set_parameters(alpha=0.1, beta=0.1, gamma=1, tau=0.6, lam=0.5, logit_offset=0)
    monkeypatch.setattr(Sampler, "sweep", lambda self, n, rng: made.append(n))
    vote.add_run(Sampler(chain, {}, Options(reset=False)), {}, np.random.default_rng(0))
    assert sum(made) == sweeps


@pytest.mark.parametrize(
    ("options", "runs"),
    [({}, 8), ({"search": 2}, 16), ({"search": 0}, 0), ({"reset": False}, 0), ({"forced": 1}, 0)],
)
def test_the_runs_come_before_a_search_in_which_words_may_be_reset(options, runs):
    sampler = new_sampler(**options)
    plan = vote_plan(sampler, search_plan(sampler, 100))
    assert len(plan) == runs and all(index < 10 for index in plan)
