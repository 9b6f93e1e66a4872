from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, matched_tree


def test_jaccard():
    fit = fit_of(matched_tree(chains=1, draws=5))
    assert vs.jaccard(fit, ["w34", "w33", "w0", "other"]) == 2 / 12
    assert vs.jaccard(fit, fit) == vs.jaccard([], set()) == 1
    with pytest.raises(ValueError, match="collection of words"):
        vs.jaccard(fit, fit.informative)


def test_matched_kl_is_the_best_of_all_pairings_and_finite_on_other_words():
    rng = np.random.default_rng(0)
    a, b = rng.dirichlet(np.ones(5), (2, 4))
    p, q = 0.99 * np.c_[a, np.zeros(4)] + 0.01 / 6, 0.99 * np.c_[np.zeros(4), b] + 0.01 / 6
    best = min(
        np.mean(entropy(p, other, axis=1) + entropy(other, p, axis=1)) / 2
        for other in q[list(permutations(range(4)))]
    )
    first, second = pd.DataFrame(a, columns=list("abcde")), pd.DataFrame(b, columns=list("bcdef"))
    assert vs.matched_kl(first, second) == pytest.approx(best)
    assert vs.matched_kl(first, first.iloc[:0:-1, ::-1]) == pytest.approx(0, abs=1e-12)
    with pytest.raises(ValueError, match="smoothing"):
        vs.matched_kl(first, second, smoothing=0)
