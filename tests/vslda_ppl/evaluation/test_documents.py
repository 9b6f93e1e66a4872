import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, matched_tree


@pytest.fixture(scope="module")
def fit():
    return fit_of(matched_tree(chains=2, draws=20))


def test_a_document_of_one_topics_words_gets_that_topic(fit):
    words = fit.top_words(5).groupby("topic")["word"].agg(list)
    table = fit.transform(vs.Corpus.from_tokens(words * 6, ids=[f"00{k}" for k in words.index]))
    assert table.idxmax(axis=1).tolist() == list(range(1, 11))
    assert table.index[0] == "001"
    pd.testing.assert_index_equal(table.columns, fit.documents.columns)
    np.testing.assert_allclose(table.sum(axis=1), 1)


def test_documents_with_no_informative_word_are_flagged(fit):
    documents = [["w0", "new", "w30"], ["w30", "new", "new"], []]
    table = fit.transform(documents, details=True)
    assert table.iloc[:, :4].to_dict("list") == {
        "n_tokens": [3, 3, 0],
        "n_unknown": [1, 2, 0],
        "n_informative": [1, 0, 0],
        "no_informative_word": [False, True, True],
    }
    with pytest.warns(UserWarning, match="2 of 3 documents"):
        plain = fit.transform(documents)
    np.testing.assert_array_equal(plain, table.iloc[:, 4:])
    np.testing.assert_allclose(plain.iloc[1], fit.alpha / fit.alpha.sum())


def test_counts_are_matched_by_column_name(fit):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (4, 35)), columns=fit.topics.columns)
    turned = counts.iloc[:, ::-1].assign(new=1)
    expected = fit.transform(counts)
    pd.testing.assert_frame_equal(fit.transform(turned), expected, check_exact=True)
    pd.testing.assert_frame_equal(fit.transform(vs.Corpus.from_counts(turned, turned)), expected)
    with pytest.raises(ValueError, match="from_counts"):
        fit.transform(counts.to_numpy())
