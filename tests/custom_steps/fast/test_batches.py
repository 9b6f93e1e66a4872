"""The order of a sweep, also when the corpus is cut into blocks."""

import numpy as np
import pytest

from custom_steps import layout
from custom_steps.chain import Chain
from custom_steps.fast import batches, cells
from custom_steps.fast.batches import BATCH, DOC, TOKEN, WORD


@pytest.fixture(params=[1, 4], ids=["one block", "four"])
def chain(request):
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 30, 60)
    chain = Chain(rng.zipf(1.3, lengths.sum()) % 40, lengths, np.full(40, -1), 11)
    chain.tokens = layout.sort_tokens(chain.words, lengths, 40, request.param)
    chain.set_parameters(alpha=0.3, beta=0.1, gamma=1, tau=0.5, lam=0.5, logit_offset=0)
    chain.scatter(rng.random(40) < 0.7, rng)
    return chain


def test_a_plan_has_each_informative_token_once_and_no_batch_repeats_a_document_or_word(chain):
    tokens, s = chain.tokens, chain.counts.s
    word = np.repeat(np.arange(chain.n_words), chain.frequency)
    spans = cells.divide(tokens, chain.counts, chain.priors).spans
    plan = batches.plan(tokens, s, spans.reshape(-1, 2))
    sizes = plan.sizes[: np.argmin(plan.sizes)]
    entries = plan.entries[: sizes.sum()]
    assert sorted(entries[:, TOKEN]) == list(np.flatnonzero(s[word]))
    assert (entries[:, DOC] == tokens.doc[entries[:, TOKEN]]).all()
    assert (entries[:, WORD] == word[entries[:, TOKEN]]).all()
    assert 1 < sizes.max() <= BATCH
    for batch in np.split(entries, sizes.cumsum()[:-1]):
        assert len(set(batch[:, DOC])) == len(set(batch[:, WORD])) == len(batch)
