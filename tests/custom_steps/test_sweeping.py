"""The choice of a sweep, its cells and its threads."""

import multiprocessing
from contextlib import nullcontext

import numpy as np
import pytest
from scipy import stats

from custom_steps import layout
from custom_steps.fast import batches, cells, dense, sparse
from custom_steps.fast.batches import DOC, WORD
from validation.exactness.model import Model, States
from validation.exactness.statistics import FALSE_ALARM
from validation.exactness.updates import general_sweep, only_sparse

KERNELS = pytest.mark.parametrize("kernel", [nullcontext, only_sparse], ids=["dense", "sparse"])


def zipf_sampler(n_topics=12, length=100, alpha=0.1, beta=0.05, **options):
    rng = np.random.default_rng(0)
    model = Model([length] * 200, 500, n_topics, alpha=alpha, beta=beta)
    words, s = rng.zipf(1.2, 200 * length) % 500, rng.random(500) < 0.8
    labels = rng.integers(1, n_topics + 1, len(words)) * s[words]
    return model.sampler(States(words, s, labels, {}), **options)


def swept(threads):
    sampler = zipf_sampler(blocks=4, threads=threads)
    sampler.sweep(5, np.random.default_rng(1))
    return sampler.chain.labels()


@KERNELS
def test_the_draws_do_not_depend_on_the_threads(kernel):
    with kernel():
        alone = swept(1)
        assert (alone != zipf_sampler().chain.labels()).mean() > 0.3
        for threads in (2, 3, 8):
            np.testing.assert_array_equal(swept(threads), alone)


@pytest.mark.parametrize("threads", [1, 2])
def test_plans_written_over_one_another_give_the_draws_of_kept_ones(threads, monkeypatch):
    kept = swept(1)
    monkeypatch.setattr(dense, "PLANNED", 0)
    np.testing.assert_array_equal(swept(threads), kept)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_process_may_fork_after_using_threads():
    here, context = swept(2), multiprocessing.get_context("fork")
    child = context.Process(target=lambda: np.testing.assert_array_equal(swept(2), here))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_an_error_in_a_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(batches, "plan", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        swept(2)


def test_cells_share_a_document_or_a_word_only_if_they_share_its_block():
    chain = zipf_sampler().chain
    tokens = layout.sort_tokens(chain.words, chain.lengths, chain.n_words, 3)
    grid, found = cells.divide(tokens, chain.counts, chain.priors, 3), set()
    for b, p in np.ndindex(3, 3):
        plan = batches.plan(tokens, chain.counts.s, grid.spans[b, p])
        entries = plan.entries[: len(plan.sizes) - 1]
        found |= {(DOC, d, b) for d in entries[:, DOC]} | {(WORD, j, p) for j in entries[:, WORD]}
    assert len(found) == len({x[:2] for x in found}) > 400
    np.testing.assert_array_equal(sum(x.n_k for x in grid.blocks), chain.counts.n_k)
    np.testing.assert_allclose(sum(x.B for x in grid.blocks), 0.05 * chain.counts.s.sum())


@pytest.mark.parametrize(
    ("n_topics", "alpha", "chosen"),
    [
        (50, 0.01, False),
        (400, 0.01, True),
        (400, 50.0, False),
        (400, [[0.01]] * 200, False),
    ],
)
def test_the_sparse_sweep_is_for_documents_with_few_of_many_topics(n_topics, alpha, chosen):
    chain = zipf_sampler(n_topics, 200, alpha).chain
    assert sparse.is_faster(chain.frequency, chain.counts, chain.priors) == chosen


def test_the_sparse_sweep_is_also_for_a_word_that_would_crowd_the_batches():
    chain = zipf_sampler(10, 200, 0.1).chain
    order = np.argsort(-chain.frequency)
    for words, chosen in (order[:3], True), (order[20:], False):
        chain.reselect(np.isin(np.arange(chain.n_words), words), np.random.default_rng(0))
        assert chain.counts.n_k.sum() > sparse.LISTED
        assert sparse.is_faster(chain.frequency, chain.counts, chain.priors) == chosen


@KERNELS
@pytest.mark.parametrize("beta", [0.05, 1e-12])
def test_it_goes_where_the_readable_sweep_goes(kernel, beta):
    """Words that occur once follow alpha and the topics' sizes, however small beta is."""
    model = Model([3] * 100, 300, 20, alpha=np.linspace(0.1, 2, 20), beta=beta)
    start = States(np.arange(300), np.ones(300, bool), np.arange(300) % 20 + 1, {})
    rng, rows = np.random.default_rng(1), []
    for sweep in (lambda x: general_sweep(x, rng, 2), lambda x: x.sweep(2, rng)):
        with kernel():
            samplers = [model.sampler(start) for _ in range(100)]
            for sampler in samplers:
                sweep(sampler)
        rows.append([[x.chain.labels().mean(), np.count_nonzero(x.chain.n_dk)] for x in samplers])
    assert stats.ttest_ind(*rows).pvalue.min() > FALSE_ALARM


@pytest.mark.parametrize(
    ("n_tokens", "n_words", "shape"),
    [(900, 90, (1, 1)), (1000, 100, (2, 2)), (16_000, 100, (32, 8)), (16_000, 10, (32, 2))],
)
def test_blocks_grow_with_the_corpus_unless_a_word_would_crowd_one(
    monkeypatch, n_tokens, n_words, shape
):
    monkeypatch.setattr(layout, "BLOCK_TOKENS", 500)
    words, found = np.arange(n_tokens) % n_words, []
    start = States(words, np.ones(n_words, bool), np.ones_like(words), {})
    for threads in (1, 3):
        sampler = Model([10] * (n_tokens // 10), n_words, 3).sampler(start, threads=threads)
        sampler.sweep(2, np.random.default_rng(1))
        found.append((chain := sampler.chain).labels())
    assert cells.divide(chain.tokens, chain.counts, chain.priors).spans.shape[:2] == shape
    np.testing.assert_array_equal(*found)
    np.testing.assert_array_equal(np.bincount(found[0])[1:], chain.counts.n_k)
