import numpy as np
import pytest

import vslda_ppl as vs


def test_paper_corpus_follows_section_4():
    truth = vs.paper_corpus(0)
    corpus = truth.corpus
    assert (corpus.n_documents, corpus.n_words) == (200, 35)
    assert (corpus.lengths.min(), corpus.lengths.max()) == (40, 50)
    assert corpus.vocabulary.str.isalpha().all()
    assert ((truth.topics == 0.2).sum(axis=1) == 5).all()
    assert (truth.topics > 0).sum().tolist() == [2] * 25 + [0] * 10
    share = corpus.word_counts[corpus.vocabulary.isin(truth.background)].sum() / corpus.n_tokens
    assert share == pytest.approx(0.4, abs=4 * np.sqrt(0.24 / corpus.n_tokens))
    possible = (truth.documents @ truth.topics).to_numpy()[:, :25] > 1e-6
    assert possible[corpus.to_counts().toarray()[:, :25] > 0].all()
    assert np.array_equal(corpus.words, vs.paper_corpus(0).corpus.words)
