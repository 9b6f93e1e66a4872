"""PyMC's hooks find the model with no `with` block. These fail if PyMC calls them otherwise."""

import numpy as np
import pymc as pm
import pytest
from pymc.sampling.mcmc import assign_step_methods

import vslda_ppl as vs
from custom_steps import VsLDAStep
from custom_steps.graph import read_model

CORPUS = vs.Corpus(np.array([0, 1, 0, 2, 1, 0]), np.array([0, 4, 6]), ["a", "b", "c"])


@pytest.mark.parametrize("fix", [pm.do, pm.observe])
def test_a_copy_with_a_fixed_selector_gets_the_step_and_a_start_that_agrees(fix):
    model = fix(vs.build_model(CORPUS, 2), {"s": np.array([0, 1, 1], np.int8)})
    assert list(assign_step_methods(model)[1]) == [VsLDAStep]
    assert np.isfinite(model.compile_logp(mode="FAST_COMPILE")(model.initial_point()))
    parts = read_model(model)
    assert parts.s_name is None and parts.forced.tolist() == [0, 1, 1]


def test_the_model_that_is_sampled_counts_and_not_the_one_in_context():
    with vs.build_model(CORPUS, 2) as original:
        with original.copy() as copy:
            pm.Potential("pull", -copy["beta"])
        assert assign_step_methods(copy)[1][pm.NUTS] == [copy.rvs_to_values[copy["beta"]]]


@pytest.mark.filterwarnings("ignore:`find_MAP` will")
def test_find_map_is_refused():
    with pytest.raises(ValueError, match=r"find_MAP.*vs\.sample"):
        pm.find_MAP(model=vs.build_model(CORPUS, 2))
