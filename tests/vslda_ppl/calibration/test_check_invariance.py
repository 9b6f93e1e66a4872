from functools import partial

import numpy as np
import pymc as pm
import pytest
from pymc.step_methods.arraystep import ArrayStep, metrop_select

import vslda_ppl as vs
from validation.sbc import blank_corpus, small

check = partial(vs.check_invariance, random_seed=0, progressbar=False)


def relabel_one_token(chain, rng, power=1.0):
    s, labels, before = chain.counts.s, chain.labels(), chain.log_joint()
    proposed, token = labels.copy(), rng.integers(len(labels))
    proposed[token] = (labels[token] > 0) * rng.integers(1, chain.n_topics + 1)
    chain.set_position(s, proposed)
    if np.log(rng.random()) > power * (chain.log_joint() - before):
        chain.set_position(s, labels)


class RandomWalk(ArrayStep):
    def __init__(self, vars, power):
        model = pm.modelcontext(None)
        self.power = power
        super().__init__(vars, [model.compile_logp(mode="FAST_COMPILE")])

    def astep(self, q, logp):
        new = q._replace(data=q.data + self.rng.normal(size=q.data.shape))
        return metrop_select(self.power * (logp(new) - logp(q)), new, q, rng=self.rng)[0], []


@pytest.mark.parametrize(("power", "passes"), [(1.0, True), (0.5, False)])
def test_a_move_passes_unless_its_log_ratio_is_halved(power, passes):
    result = check(small("exact"), 200, moves=[partial(relabel_one_token, power=power)])
    assert result.passed == passes, result
    assert ("FAILED" in str(result)) != passes
    assert "informative words" not in result.p_values  # our own updates did not run


@pytest.mark.parametrize(("power", "passes"), [(1.0, True), (0.5, False)])
def test_a_step_sees_the_simulated_data_and_passes_unless_its_log_ratio_is_halved(power, passes):
    with vs.build_model(blank_corpus(2, 2, 4), 2, alpha=1, beta=1, word_cost=0) as model:
        pm.Normal("y", 0, pm.LogNormal("sigma"), observed=np.ones(3))
    result = check(
        model, 200, repeats=4, step=lambda m: RandomWalk([m.rvs_to_values[m["sigma"]]], power)
    )
    assert result.passed == passes, result
    assert result.moved > 0.5


@pytest.mark.parametrize(("selection", "passes"), [("exact", True), ("paper", False)])
def test_the_whole_sampler_passes_unless_it_follows_equation_7_as_printed(selection, passes):
    result = check(small(selection), 100, repeats=2, minka=False)
    assert result.passed == passes, result


def test_a_move_that_does_nothing_fails():
    result = check(small("exact"), 30, moves=[lambda chain, rng: None])
    assert not result.passed
    assert "nothing was tested" in str(result)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"replicates": 5}, "replicates"),
        ({"repeats": 0}, "repeats"),
        ({"false_alarm": 5}, "false_alarm"),
        ({"draws": 4}, "no use for draws"),
        ({"moves": [relabel_one_token], "sweeps": 2}, "run alone"),
        ({"step": [object()]}, "already made"),
    ],
)
def test_bad_input_is_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        check(small("exact"), **keywords)
