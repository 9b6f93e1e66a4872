import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from vslda_ppl.model import costs, settings_of

QUIET = {"chains": 1, "progressbar": False, "verbose": False, "random_seed": 0}


def with_junk(paper):
    """The paper's corpus, and a few long documents with words of their own and no others."""
    counts = np.zeros((204, 38), int)
    counts[:200, :35] = paper.corpus.to_counts().toarray()
    counts[200:, 35:] = 500
    return vs.Corpus.from_counts(counts, [*paper.corpus.vocabulary, "ax", "qq", "zx"])


def test_evenness_is_observed_over_expected_documents():
    corpus = vs.Corpus.from_counts([[2, 1, 0], [0, 3, 0], [0, 0, 0]], ["a", "b", "unseen"])
    assert costs.evenness(corpus) == pytest.approx([1 / (1 - 1 / 4 + 1 - 1 / 4), 1, 1])


def test_even_words_pay_more_and_nothing_is_dear_without_function_words():
    paper = vs.paper_corpus(0)
    cost = vs.word_costs(paper.corpus)
    assert cost[paper.background].min() > 3 * cost.drop(paper.background).max()
    assert vs.word_costs(paper.corpus.prune(exclude=paper.background)).max() <= costs.LEAST


def test_documents_without_prose_do_not_make_background_words_informative():
    paper = vs.paper_corpus(0)
    corpus, run = with_junk(paper), {"tune": 40, "draws": 20, **QUIET}
    assert vs.fit(corpus, 11, word_cost=0.3, **run).informative[paper.background].any()
    informative = vs.fit(corpus, 11, **run).informative
    assert set(informative.index[~informative]) == set(paper.background)


@pytest.mark.parametrize("tokens", [[["a"]], [["a", "a"], []], [["a"], ["b"]]])
def test_tiny_corpora_have_finite_costs(tokens):
    assert np.isfinite(vs.word_costs(tokens)).all()


def test_a_series_of_costs_is_matched_by_word():
    corpus = vs.Corpus.from_tokens([["a", "b", "b"]])
    model = vs.build_model(corpus, 2, word_cost=pd.Series({"b": 2.0, "a": 1.0}))
    recorded = settings_of(model)["word_cost"]
    assert dict(zip(corpus.vocabulary, recorded, strict=True)) == {"a": 1, "b": 2}
    with pytest.raises(ValueError, match="one for each of the 2 words"):
        vs.build_model(corpus, 2, word_cost=pd.Series({"b": 2.0}))
