import itertools
import math
import warnings
from collections import Counter

import cloudpickle
import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy import stats
from scipy.special import expit

import vslda_ppl as vs
from vslda_ppl.model import collapsed

MODE = "FAST_COMPILE"
CORPUS = vs.Corpus(np.array([0, 1, 0, 2, 1, 0]), np.array([0, 4, 4, 6]), ["a", "b", "c", "unseen"])
D, K, V = 3, 2, 4
SHAPES = [
    {"alpha": (), "beta": (), "gamma": (), "tau": (), "p": ()},
    {"alpha": (K,), "beta": (V,), "gamma": (V,), "tau": (D,), "p": (V,)},
    {"alpha": (D, K), "beta": (K, V), "gamma": (), "tau": (), "p": (V,)},
    {"alpha": (D, 1), "beta": (K, 1), "gamma": (V,), "tau": (D,), "p": ()},
]


def random_parameters(shapes):
    rng = np.random.default_rng(0)
    return {name: rng.uniform(0.1, 0.9, shape) for name, shape in shapes.items()}


def assemble(p, alpha, tau, beta, gamma, corpus=CORPUS, **selector):
    s = vs.Selector("s", p, **selector)
    z = vs.Labels("z", alpha, tau, corpus.lengths)
    vs.Words("w", z, s, beta, gamma, observed=corpus)


def model_with(corpus=CORPUS, **changes):
    with pm.Model(coords=corpus.coords(K)) as model:
        usual = {"p": 0.5, "alpha": 0.5, "tau": 0.5, "beta": 0.3, "gamma": 1.0}
        assemble(corpus=corpus, **usual | changes)
    return model


def urn_probability(w, z, s, lengths, p, alpha, tau, beta, gamma):
    """The joint as a product of Polya urn draws, one token at a time."""
    topic_urns = np.broadcast_to(alpha, (len(lengths), K)).copy()
    word_urns = np.vstack([gamma * (1 - s), np.broadcast_to(beta, (K, len(s))) * s])
    tau = np.broadcast_to(tau, len(lengths))
    probability = np.prod(np.where(s, p, 1 - p))
    for d, k, j in zip(np.repeat(range(len(lengths)), lengths), z, w, strict=True):
        if word_urns[k, j] == 0:
            return 0.0
        probability *= word_urns[k, j] / word_urns[k].sum()
        word_urns[k, j] += 1
        probability *= tau[d] * topic_urns[d, k - 1] / topic_urns[d].sum() if k else 1 - tau[d]
        topic_urns[d, k - 1] += k > 0
    return probability


@pytest.mark.parametrize("shapes", SHAPES)
def test_logp_is_the_urn_probability_for_every_selector(shapes):
    parameters = random_parameters(shapes)
    logp = model_with(**parameters).compile_logp(mode=MODE)
    rng = np.random.default_rng(1)
    for s in map(np.array, itertools.product((0, 1), repeat=V)):
        z = rng.integers(1, K + 1, 6) * s[CORPUS.words]
        expected = urn_probability(CORPUS.words, z, s, CORPUS.lengths, **parameters)
        assert logp({"s": s, "z": z}) == pytest.approx(math.log(expected), rel=1e-11)


@pytest.mark.parametrize(
    ("s", "z"),
    [
        ([1, 1, 1, 1], [0, 1, 1, 1, 1, 1]),
        ([0, 1, 1, 1], [1, 1, 1, 1, 1, 1]),
        ([1, 1, 1, 1], [3, 1, 1, 1, 1, 1]),
        ([1, 1, 1, 2], [1, 1, 1, 1, 1, 1]),
    ],
)
def test_impossible_states_have_no_probability(s, z):
    assert model_with().compile_logp(mode=MODE)({"s": s, "z": z}) == -np.inf


def test_forced_words_leave_the_prior_and_extreme_logits_stay_finite():
    model = model_with(p=0.3, logit_offset=[0, 0, -5000, 1], informative=["a"], background=["b"])
    logp = model.compile_logp(model["s"], mode=MODE)
    logit = math.log(0.3 / 0.7)
    assert logp({"s": [1, 0, 1, 1], "z": np.ones(6)}) == pytest.approx(
        logit - 5000 + math.log(expit(logit + 1))
    )
    assert logp({"s": [1, 1, 1, 1], "z": np.ones(6)}) == -np.inf


def free_parameters(shapes):
    with pm.Model(coords=CORPUS.coords(K)) as model:
        assemble(**{name: pm.Beta(name, 2, 2, shape=shape) for name, shape in shapes.items()})
    point = {f"{name}_logodds__": x for name, x in random_parameters(shapes).items()}
    state = {"s": np.array([1, 0, 1, 0], np.int8), "z": np.array([1, 0, 2, 2, 0, 1], np.uint8)}
    return model, point, state


@pytest.mark.parametrize("shapes", SHAPES)
def test_gradient_matches_finite_differences(shapes):
    model, point, state = free_parameters(shapes)
    logp = model.compile_logp(mode=MODE)
    expected = []
    for name, values in point.items():
        for step in 1e-5 * np.eye(values.size):
            up, down = (point | {name: values + x.reshape(values.shape)} for x in (step, -step))
            expected.append((logp(up | state) - logp(down | state)) / 2e-5)
    assert model.compile_dlogp(mode=MODE)(point | state) == pytest.approx(expected, abs=1e-7)


def test_compiled_gradient_survives_pickling_and_does_not_warn():
    model, point, state = free_parameters(SHAPES[2])
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        compiled = cloudpickle.loads(cloudpickle.dumps(model.compile_dlogp()))
        gradient = compiled(point | state)
    assert gradient == pytest.approx(model.compile_dlogp(mode=MODE)(point | state))


def test_tokens_are_recounted_only_when_their_content_changes(monkeypatch):
    calls = []
    tally = collapsed._tally
    monkeypatch.setattr(collapsed, "_tally", lambda *x: calls.append(1) or tally(*x))
    z, rest = np.array([1, 1, 1]), (np.array([3]), np.array(2))
    same = collapsed.labels_density(z, *rest, np.ones((1, 1)), np.ones(1))[0]
    calls.clear()
    collapsed.labels_density(z.copy(), *rest, np.full((1, 1), 2.0), np.ones(1))
    assert not calls
    z[0] = 2
    mixed = collapsed.labels_density(z, *rest, np.ones((1, 1)), np.ones(1))[0]
    assert np.exp([same, mixed]) == pytest.approx([1 / 4, 1 / 12])


@pytest.mark.parametrize("a", [1e-300, 1e-3, 0.7, 9.5, 10.0, 300.0, 1e17, 1e300])
def test_log_rising_is_the_sum_over_its_factors(a):
    for n in (1, 2, 9, 10, 11, 5000):
        factors = a + np.arange(n)
        expected = math.fsum(np.log(factors)), math.fsum(1 / factors)
        assert collapsed.log_rising(a, n) == pytest.approx(expected, rel=1e-11, abs=0)


def test_a_huge_alpha_gives_the_multinomial_limit():
    arguments = np.array([1, 2, 2]), np.array([3]), np.array(2), np.full((1, 1), 1e17), np.ones(1)
    assert collapsed.labels_density(*arguments)[0] == pytest.approx(3 * math.log(0.5))


def test_simulate_draws_from_the_joint_conditioned_on_validity():
    corpus = vs.Corpus(np.array([0, 1, 0]), np.array([0, 2, 3]), ["a", "b"])
    shapes = {"alpha": (2, K), "gamma": (2,), "tau": (2,), "p": (2,)}
    parameters = random_parameters(shapes) | {"beta": np.array([[0.2, 2], [1, 0.1]])}
    drawn = vs.simulate(model_with(corpus, **parameters), 0, draws=4000)
    seen = Counter(map(tuple, np.hstack([drawn["w"], drawn["z"], drawn["s"]]).tolist()))
    states = list(itertools.product(*[range(2)] * 3, *[range(K + 1)] * 3, *[range(2)] * 2))
    counts = np.array([seen[state] for state in states])

    def p_value(parameters):
        parts = (np.split(np.array(state), [3, 6]) for state in states)
        p = np.array([urn_probability(*x, corpus.lengths, **parameters) for x in parts])
        assert counts[p == 0].sum() == 0
        expected = 4000 * p / p.sum()
        bins = np.where(expected < 5, 0, np.arange(1, p.size + 1))
        observed, expected = np.bincount(bins, counts), np.bincount(bins, expected)
        return stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue

    assert p_value(parameters) > 1e-3
    assert p_value(parameters | {"alpha": 3 * parameters["alpha"]}) < 1e-3
    assert p_value(parameters | {"beta": parameters["beta"][::-1]}) < 1e-3


def test_simulate_rejects_hyperparameters_too():
    corpus = vs.Corpus(np.zeros(1, int), np.array([0, 1]), ["a"])
    drawn = vs.simulate(vs.build_model(corpus, 1, word_cost=0), 0, draws=1000)
    # One token is valid with probability lam tau + (1 - lam)(1 - tau), which correlates the two.
    assert np.corrcoef(drawn["lam"], drawn["tau"])[0, 1] == pytest.approx(1 / 3, abs=4 / 1000**0.5)


def test_simulate_is_seeded_and_refuses_what_it_cannot_draw():
    model = model_with()
    first, again, other = (vs.simulate(model, seed, draws=5)["w"] for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    with pytest.raises(ValueError, match="word_cost=0"):
        vs.simulate(model_with(logit_offset=-99, tau=1 - 1e-9))
    with model, pytest.raises(ValueError, match="penalty"):
        pm.Potential("penalty", pytensor.shared(0.0))
        vs.simulate()


def test_prior_predictive_runs_quietly_and_marks_invalid_tokens():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        idata = pm.sample_prior_predictive(200, model_with(), random_seed=0)
    w, z, s = idata.prior_predictive["w"], idata.prior["z"], idata.prior["s"]
    assert w.dims == z.dims == ("chain", "draw", "token") and s.dims[-1] == "word"
    no_words = (s == (z > 0)).sum("word") == 0
    assert no_words.any() and ((w == -1) == no_words).all()
    assert len(np.unique(z.values[0], axis=0)) > 50


def test_graph_links_each_variable_to_its_parents():
    model = vs.build_model(CORPUS, K, word_cost=0)
    parents = pm.model_graph.ModelGraph(model).make_compute_graph()
    assert {name: set(names) for name, names in parents.items() if names} == {
        "s": {"lam"},
        "z": {"alpha", "tau"},
        "w": {"s", "z", "beta"},
    }
    assert "w~Words" in pm.model_to_mermaid(model).replace(" ", "")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"alpha": np.ones(3)}, r"alpha has shape \(3,\).*\(3, 2\) for documents by topics"),
        ({"alpha": np.ones((2, 3))}, "alpha has shape"),
        ({"alpha": np.ones((1, 3, 2))}, "alpha has 3 dimensions"),
        ({"beta": np.ones(K)}, "beta has shape"),
        ({"gamma": np.ones(3)}, "gamma has shape"),
        ({"tau": np.full(2, 0.5)}, "tau has shape"),
        ({"p": np.full(3, 0.5)}, "lam has shape"),
        ({"beta": [1, 1, np.nan, 1]}, r"beta must be positive.*nan at index \[2\]"),
        ({"logit_offset": -np.inf}, "finite"),
        ({"logit_p": 0.0}, "either p or logit_p"),
        ({"informative": np.ones(3, bool)}, "3 entries for 4 words"),
    ],
)
def test_bad_parameters_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        model_with(**changes)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[1.0], [np.nan], [0.0]], r"alpha is computed from .* missing value .* \[1, 0\]"),
        ([[1.0], [np.inf], [0.0]], "alpha must be positive and finite"),
        ([[1.0], [2.0]], r"alpha has shape \(2, 2\)"),
        (np.ones((3, 2)), "Computing alpha failed"),
    ],
)
def test_bad_covariates_are_refused(x, message):
    with pm.Model(coords=CORPUS.coords(K) | {"x": [0]}), pytest.raises(ValueError, match=message):
        effect = pm.Normal("effect", 1, dims=("x", "topic"))
        assemble(0.5, pm.math.exp(np.array(x) @ effect), 0.5, 0.1, 1.0)


@pytest.mark.parametrize(
    ("words", "message"),
    [([0, 1], "6 tokens"), ([0, 1, 2, 3, 4, 0], "0 to 3"), (np.full(6, 0.5), "integers")],
)
def test_bad_words_are_refused(words, message):
    with pm.Model(coords=CORPUS.coords(K)), pytest.raises(ValueError, match=message):
        z = vs.Labels("z", 1, 0.5, CORPUS.lengths)
        vs.Words("w", z, vs.Selector("s", 0.5), 0.1, observed=words)


def test_a_stock_bernoulli_is_refused_with_the_mend():
    with pm.Model(coords=CORPUS.coords(K)), pytest.raises(ValueError, match=r"'keep'.*vs.Selector"):
        z = vs.Labels("z", 1, 0.5, CORPUS.lengths)
        vs.Words("w", z, pm.Bernoulli("keep", 0.5, dims="word"), 0.1, observed=CORPUS)


def test_a_model_needs_no_coordinates():
    with pm.Model() as model:
        z = vs.Labels("z", 0.5, 0.5, CORPUS.lengths, n_topics=K)
        vs.Words("w", z, vs.Selector("s", 0.5, shape=V), 0.3, observed=CORPUS.words)
    point = model.initial_point()
    assert model.compile_logp(mode=MODE)(point) == model_with().compile_logp(mode=MODE)(point)
