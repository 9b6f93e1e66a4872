import numpy as np
import pytest

from vslda_ppl.results.names import largest


@pytest.mark.parametrize("size", [1, 9, 1003])
@pytest.mark.parametrize("n", [1, 10])
def test_the_largest_are_those_of_a_stable_sort(size, n):
    rng = np.random.default_rng(0)
    for values in rng.poisson(0.01, size), rng.random(size), np.arange(size):
        assert largest(values, n).tolist() == np.argsort(-values, kind="stable")[:n].tolist()
