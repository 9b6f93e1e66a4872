"""The search while tuning."""

import numpy as np
import pymc as pm
import pytest
from scipy.sparse import csr_array

import vslda_ppl as vs
from custom_steps import Chain, Options, Sampler
from custom_steps.tuning import consensus, em, search
from custom_steps.tuning.schedule import heated_draw, search_plan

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
    assert idata["warmup_sample_stats"]["searching"].max() == 9
    assert not idata["sample_stats"]["searching"].any()


@pytest.mark.parametrize("stop", [2, 6])  # Tuning draws 1 to 4 vote, and 5 to 8 search.
def test_a_run_stopped_in_the_middle_of_the_search_resumes_exactly(stop, tmp_path):
    draws = []

    def stop_once(chain, rng):
        draws.append(1)
        if len(draws) == stop:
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


@pytest.mark.parametrize("n_topics", [3, 19])
def test_a_pass_of_em_gives_the_expected_counts(n_topics):
    rng = np.random.default_rng(0)
    cells, (first, prior) = rng.poisson(0.5, (7, 9)), rng.random((2, 7 + 9, n_topics))
    phi, theta = np.split(first + prior, [7])
    shares = (phi / phi.sum(axis=0))[:, None] * theta
    tokens = cells[:, :, None] * shares / shares.sum(axis=2, keepdims=True)
    expected = np.vstack([tokens.sum(axis=1), tokens.sum(axis=0)])
    counts = em.fit(csr_array(cells, dtype=np.float32), first, prior, 1)
    np.testing.assert_allclose(counts, expected, atol=1e-5)


@pytest.mark.parametrize("linked", [2000, 8])
def test_the_consensus_has_every_subject_though_each_fit_misses_one(linked, monkeypatch):
    monkeypatch.setattr(consensus, "LINKED", linked)
    subjects = np.eye(4, dtype=np.float32)
    fits = np.array([subjects[[k, k, (k + 1) % 4, (k + 2) % 4]] for k in range(4)])
    topics = consensus.consensus(fits)
    assert sorted(topics.argmax(axis=1)) == [0, 1, 2, 3] and (topics.max(axis=1) == 0.75).all()


def test_starts_on_samples_of_the_documents_still_find_every_subject(monkeypatch):
    monkeypatch.setattr(search, "ENOUGH", CORPUS.n_tokens // 20)
    assert whole_chains(vs.fit(CORPUS, 10, chains=2, **LDA)) == 2


def test_a_heated_draw_blurs_the_topics_and_leaves_beta_as_it_was():
    cells = []
    for heat in (0, 2):
        chain = chain_at(np.repeat(SUBJECT + 1, CORPUS.lengths), np.full(10, 0.1))
        heated_draw(Sampler(chain, {}, Options()), heat, np.random.default_rng(0))
        assert (chain.priors.beta == 0.05).all()
        cells.append(np.count_nonzero(chain.n_kj))
    assert cells[1] > cells[0]


@pytest.mark.parametrize(
    ("options", "n_topics", "starts"),
    [
        ({}, 2, 32),
        ({}, 400, 4),
        ({"search": 2}, 2, 64),
        ({"search": 0}, 2, 0),
        ({"sweeps": 5}, 2, 16),
        ({"start": "point"}, 2, 0),
    ],
)
def test_the_effort_follows_the_option_and_the_length_of_tuning(options, n_topics, starts):
    chain = chain_at(np.ones(CORPUS.n_tokens), np.full(n_topics, 0.1))
    plan = search_plan(Sampler(chain, {}, Options(**options)), 100)
    assert len(plan) == starts and all(10 <= index < 20 for index in plan)
