"""The search while tuning."""

import numpy as np
import pymc as pm
import pytest

import vslda_ppl as vs
from custom_steps import Chain, Options, Sampler
from custom_steps.tuning.merging import choose_mergers, log_losses
from custom_steps.tuning.schedule import search_plan

QUIET = {"cores": 1, "progressbar": False, "verbose": False, "random_seed": 0}
SIZES = [60, 60, 40, 40, 8, 8, 8, 8, 8, 8]  # documents a subject: large ones draw several topics
SUBJECT = np.repeat(np.arange(len(SIZES)), SIZES)
CORPUS = vs.Corpus.from_tokens(
    [f"w{k}_{j:02}" for j in words]
    for k, words in zip(SUBJECT, np.random.default_rng(0).integers(30, size=(248, 60)), strict=True)
)
LDA = {"selection": "none", "merge_split": False, "tune": 25, "draws": 2, **QUIET}


def whole_chains(fit):
    """How many chains give each subject a topic of its own."""
    main = fit.idata["estimates"]["theta"].to_numpy().argmax(axis=2)
    return sum(len({*zip(SUBJECT, x, strict=True)}) == len({*x}) == len(SIZES) for x in main)


def test_every_chain_finds_the_small_subjects_that_plain_gibbs_misses():
    assert whole_chains(vs.fit(CORPUS, 10, chains=6, **LDA)) == 6
    assert whole_chains(vs.fit(CORPUS, 10, chains=6, search=0, **LDA)) < 6


def test_a_few_documents_pinned_through_alpha_decide_which_topic_is_which():
    pinned, alpha = np.arange(len(SUBJECT)) % 8 == 0, np.full((len(SUBJECT), 10), 0.1)
    alpha[pinned] = np.where(np.arange(10) == SUBJECT[pinned, None], 1, 1e-4)
    fit = vs.fit(CORPUS, 10, alpha=alpha, chains=1, **LDA)
    assert (fit.documents.to_numpy().argmax(axis=1) == SUBJECT).mean() > 0.95


def test_plain_pm_sample_searches_while_tuning_and_never_after():
    with vs.build_model(CORPUS, 10, selection="none"):
        idata = pm.sample(
            3, tune=40, chains=1, random_seed=0, discard_tuned_samples=False, quiet=True
        )
    assert idata["warmup_sample_stats"]["searching"].max() == 2
    assert not idata["sample_stats"]["searching"].any()


def test_a_run_stopped_in_the_middle_of_the_search_resumes_exactly(tmp_path):
    draws = []

    def stop_once(chain, rng):
        draws.append(1)
        if len(draws) == 6:  # The search makes a start in each of tuning draws 5 to 8.
            raise KeyboardInterrupt

    run = {"chains": 1, "tune": 40, "draws": 3, "sweeps": 15, "keep_z": True, **QUIET}
    with pytest.raises(KeyboardInterrupt):
        vs.fit(CORPUS, 10, moves=[stop_once], checkpoint=tmp_path, checkpoint_seconds=0, **run)
    resumed, whole = vs.resume(tmp_path, moves=[stop_once], **QUIET), vs.fit(CORPUS, 10, **run)
    assert len(draws) == 44
    np.testing.assert_array_equal(resumed.idata["posterior"]["z"], whole.idata["posterior"]["z"])


def chain_at(labels, alpha):
    chain = Chain(CORPUS.words, CORPUS.lengths, np.ones(CORPUS.n_words, int), len(alpha))
    chain.set_parameters(alpha=alpha, beta=0.05, gamma=1, tau=1, lam=0.5, logit_offset=0)
    chain.set_position(chain.forced, labels)
    return chain


def test_the_loss_of_a_merger_is_the_change_in_the_log_joint():
    labels = np.random.default_rng(0).integers(1, 4, CORPUS.n_tokens)
    apart, merged = chain_at(labels, [0.1, 0.2, 0.4]), chain_at(labels.clip(1, 2), [0.1, 0.6])
    loss = apart.log_joint() - merged.log_joint()
    assert log_losses(apart, [(1, 2)], add_alphas=True) == pytest.approx([loss])


def test_the_halves_of_a_subject_merge_unless_the_model_tells_them_apart():
    topic = np.where(np.arange(len(SUBJECT)) < 30, 10, SUBJECT)
    chain = chain_at(np.repeat(topic + 1, CORPUS.lengths), np.full(11, 0.1))
    assert choose_mergers(chain, np.zeros(11, int), np.array([1]), True).tolist() == [*range(10), 0]
    assert choose_mergers(chain, (np.arange(11) == 0) * 1, np.array([1, 0]), True)[10] != 0


@pytest.mark.parametrize(
    ("options", "starts"),
    [({}, 8), ({"search": 2}, 16), ({"search": 0}, 0), ({"sweeps": 5}, 4), ({"start": "point"}, 0)],
)
def test_the_effort_follows_the_option_and_the_length_of_tuning(options, starts):
    chain = chain_at(np.ones(CORPUS.n_tokens), [0.1, 0.1])
    plan = search_plan(Sampler(chain, {}, Options(**options)), 100)
    assert len(plan) == starts and all(10 <= index < 20 for index in plan)
