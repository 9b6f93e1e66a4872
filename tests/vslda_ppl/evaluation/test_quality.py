import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, matched_tree

TOPICS = pd.DataFrame([[0.6, 0.4, 0, 0], [0, 0.4, 0.35, 0.25], [0, 0, 0, 1]], columns=list("abcd"))


def test_npmi_by_hand():
    reference = [["a", "b", "a"], ["a", "b", "c"], ["a", "d"], ["c"], []]
    ab, bc = np.log(0.4 / 0.24) / -np.log(0.4), np.log(0.2 / 0.16) / -np.log(0.2)
    never = np.log(1e-12 / 0.08) / -np.log(1e-12)
    np.testing.assert_allclose(vs.coherence(TOPICS, reference, 2), [ab, bc, 0])
    np.testing.assert_allclose(vs.coherence(TOPICS, reference), [ab, (bc + 2 * never) / 3, 0])


def test_pairs_that_the_reference_says_nothing_of_score_zero():
    with pytest.warns(UserWarning, match="lacks 2 of the top words"):
        assert vs.coherence(TOPICS, [["a", "b"], ["b", "a"]]).tolist() == [0, 0, 0]


def test_exclusivity_by_hand():
    np.testing.assert_allclose(vs.exclusivity(TOPICS, 2), [0.75, 0.75, 0.8])


@pytest.mark.filterwarnings("ignore:The reference corpus lacks")
def test_a_fit_brings_its_topics_and_corpus():
    fit = fit_of(matched_tree(chains=1, draws=5))
    pd.testing.assert_series_equal(vs.coherence(fit), vs.coherence(fit.topics, fit.corpus))
    np.testing.assert_allclose(vs.exclusivity(fit), 0.5)


def test_word_statistics():
    table = vs.word_statistics(vs.Corpus.from_counts([[3, 1, 0], [2, 0, 0]], ["a", "b", "c"]))
    assert table.to_dict("list") == {
        "freq": [5, 1, 0],
        "df": [2, 1, 0],
        "rdf": [1, 0.5, 0],
        "ctf_idf": [2.5, 1, 0],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TOPICS,), "reference corpus"),
        ((TOPICS, ["a"], 1), "pairs"),
        ((TOPICS.T, ["a"]), "probabilities"),
        ((TOPICS.to_numpy(), ["a"]), "data frame"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        vs.coherence(*arguments)
