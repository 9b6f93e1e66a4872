"""Where tuning begins."""

import numpy as np
import pytest

import vslda_ppl as vs
from custom_steps import Chain
from custom_steps.tuning import start


def new_chain(corpus, n_topics, logit_offset=0):
    chain = Chain(corpus.words, corpus.lengths, np.full(corpus.n_words, -1), n_topics)
    chain.set_parameters(alpha=0.1, beta=0.1, gamma=1, tau=0.5, lam=0.5, logit_offset=logit_offset)
    return chain


@pytest.mark.parametrize(("logit_offset", "reset"), [(0, ["even"]), (-50, ["even", "clustered"])])
def test_the_reset_spares_a_clustered_word_unless_the_prior_is_against_it(logit_offset, reset):
    counts = np.ones((20, 22), int)
    counts[:, 0], counts[:, 1] = 5, np.tile([0, 8], 10)
    corpus = vs.Corpus.from_counts(counts, ["even", "clustered", *"abcdefghijklmnopqrst"])
    suspects = start.suspects(new_chain(corpus, 2, logit_offset))
    assert list(corpus.vocabulary[suspects & (corpus.word_counts > 20)]) == reset


def test_documents_start_in_the_topics_that_their_alpha_or_their_keywords_name():
    corpus = vs.Corpus.from_tokens([["dam", "x"] * 9, *[["x"] * 18] * 5])
    chain, alpha, beta = new_chain(corpus, 4), np.ones((6, 4)), np.full((4, 2), 0.1)
    alpha[1, 1], beta[0, 0] = 50, 5
    chain.set_parameters(alpha=alpha, beta=beta)
    favour, rng = start.favoured_topics(chain), np.random.default_rng(0)
    labels = start.labels_by_document(favour, chain.lengths, rng).reshape(6, 18)
    assert [set(labels[0]), set(labels[1]), set(labels[2:].ravel())] == [{1}, {2}, {3, 4}]
