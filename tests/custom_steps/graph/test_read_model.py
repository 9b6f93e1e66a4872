import cloudpickle
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import vslda_ppl as vs
from custom_steps.graph import owns, read_model

CORPUS = vs.Corpus(np.array([0, 1, 0, 2, 1, 0]), np.array([0, 4, 4, 6]), ["a", "b", "c", "d"])
K = 3


def build(**makers):
    """A model whose parameters are made, inside it, by the given functions."""
    with pm.Model(coords=CORPUS.coords(K)) as model:
        x = {"p": 0.5, "offset": 0.0, "alpha": 0.5, "tau": 0.5, "beta": 0.3, "gamma": 1.0}
        x |= {name: make() for name, make in makers.items()}
        s = vs.Selector("s", x["p"], logit_offset=x["offset"])
        z = vs.Labels("z", x["alpha"], x["tau"], CORPUS.lengths)
        vs.Words("w", z, s, x["beta"], x["gamma"], observed=x.get("words", CORPUS))
    return model


def current(name):
    return pm.modelcontext(None)[name]


@pytest.mark.parametrize(
    ("argument", "role", "make", "a", "b"),
    [
        ("alpha", "alpha", lambda: pm.Gamma("x", [1, 2, 3], 4, dims="topic"), [1, 2, 3], [4] * 3),
        ("alpha", "alpha", lambda: pm.Exponential("x", 5), 1, 5),
        ("beta", "beta", lambda: pm.Gamma("x", mu=2, sigma=1), 4, 2),
        ("gamma", "gamma", lambda: pm.Gamma("x", 2, pm.Data("r", 3), default_transform=None), 2, 3),
        ("tau", "tau", lambda: pm.Uniform("x", 0, 1), 1, 1),
        ("p", "lam", lambda: pm.Beta("x", 2, 7), 2, 7),
    ],
)
def test_recognised_priors_are_claimed(argument, role, make, a, b):
    model = build(**{argument: make})
    parts = cloudpickle.loads(cloudpickle.dumps(read_model(model)))
    learned = parts.learned[role]
    with model:
        assert owns(model["x"]) and not parts.varying
    assert learned.a == pytest.approx(a) and learned.b == pytest.approx(b)
    point = model.initial_point() | {
        learned.value_name: learned.to_value(np.full_like(learned.a, 0.3))
    }
    [by_pymc] = model.replace_rvs_by_values([model["x"]])
    value = by_pymc.eval({learned.value_name: point[learned.value_name]}, mode="FAST_COMPILE")
    assert value == pytest.approx(0.3) and parts.parameters(point)[role] == pytest.approx(0.3)


@pytest.mark.parametrize(
    "makers",
    [
        {"alpha": lambda: pm.LogNormal("x")},
        {"alpha": lambda: 2 * pm.Gamma("x", 1, 1)},
        {"alpha": lambda: pm.Gamma("x", 1, pm.Gamma("rate", 1, 1))},
        {"alpha": lambda: pm.Gamma("x", 1, 1, shape=(3, K))},
        {"beta": lambda: pm.Gamma("x", 1, 1, dims="word")},
        {"beta": lambda: pm.Gamma("x", 1, 1), "gamma": lambda: current("x")},
        {
            "beta": lambda: pm.Gamma("x", 1, 1),
            "y": lambda: pm.Normal("y", current("x"), observed=1),
        },
        {"beta": lambda: pm.Gamma("x", 1, 1), "y": lambda: pm.Potential("y", -current("x"))},
        {
            "tau": lambda: pm.Beta("x", 1, 1),
            "y": lambda: pm.Censored("y", pm.Normal.dist(current("x")), 0, 9, observed=1),
        },
        {"tau": lambda: pm.Uniform("x", 0.2, 0.8)},
        {"tau": lambda: pm.Beta("x", 1, 1, dims="document")},
        {"p": lambda: pm.Beta("x", 1, 1), "offset": lambda: -np.ones(4)},
    ],
)
def test_other_priors_are_left_to_nuts(makers):
    model = build(**makers)
    parts = read_model(model)
    with model:
        assert not owns(model["x"]) and not parts.learned and parts.varying
    assert [variable.name for variable in parts.value_vars] == ["s", "z"]


def test_an_unclaimed_hyperparameter_follows_the_point():
    model = vs.build_model(CORPUS, K)
    parts = cloudpickle.loads(cloudpickle.dumps(read_model(model, ["s", "z", "tau_logodds__"])))
    assert parts.varying == {"alpha", "beta"}
    point = model.initial_point() | {"alpha_log__": np.log([1.0, 2, 3])}
    assert parts.parameters(point)["alpha"] == pytest.approx([1, 2, 3])
    with pytest.raises(ValueError, match="move together"):
        read_model(model, ["z"])
    with pytest.raises(ValueError, match=r"cannot sample \['other'\]"):
        read_model(model, ["s", "z", "other"])


def test_unrelated_models_are_left_alone():
    with pm.Model():
        assert not owns(pm.Gamma("alpha", 1, 1))


@pytest.mark.parametrize(
    "add",
    [
        lambda m: pm.Potential("extra", -m["s"].sum()),
        lambda m: pm.Censored("extra", pm.Normal.dist(m["z"].sum()), 0, 9, observed=1),
        lambda m: pm.ZeroInflatedPoisson("extra", 0.5, m["s"].sum() + 1, observed=1),
        lambda m: pm.Normal("extra", pt.eq(m["z"], 1).mean(), observed=0.3),
        lambda m: pm.Normal("extra", pm.Deterministic("size", m["s"].sum())),
    ],
)
def test_terms_that_read_s_or_z_are_refused_by_name(add):
    with build() as model, pytest.raises(ValueError, match=r"'extra' depends on '[sz]'"):
        add(model)
        read_model(model)


def test_a_custom_density_that_reads_z_unannounced_is_refused():
    with build() as model, pytest.raises(ValueError, match="Random variables detected"):
        pm.CustomDist("y", logp=lambda y: -((y - model["z"].mean()) ** 2), observed=1.0)
        read_model(model)


def test_a_parameter_that_reads_s_is_refused():
    with pm.Model(coords=CORPUS.coords(K)) as model:
        s = vs.Selector("s", 0.5)
        z = vs.Labels("z", 1, 0.5, CORPUS.lengths)
        vs.Words("w", z, s, 1 / (1 + s.sum()), observed=CORPUS)
    with pytest.raises(ValueError, match="beta depends on 's'"):
        read_model(model)


def test_deterministics_are_allowed():
    with vs.build_model(CORPUS, K) as model:
        pm.Deterministic("size", model["s"].sum() * model["beta"])
    assert "beta" in read_model(model).learned


def test_several_blocks_and_unobserved_words_are_refused():
    with build() as model:
        z = vs.Labels("z2", 1, 0.5, CORPUS.lengths)
        vs.Words("w2", z, model["s"], 0.1, observed=CORPUS)
    with pytest.raises(ValueError, match=r"several Words variables, \['w', 'w2'\]"):
        read_model(model)
    with pytest.raises(ValueError, match="'w' is not observed"):
        read_model(build(words=lambda: None))


def test_interventions_keep_the_selection_and_data_are_read_afresh():
    parts = read_model(pm.do(vs.build_model(CORPUS, K, selection="paper"), {"beta": 0.25}))
    assert parts.selection == "paper" and parts.parameters.fixed["beta"] == 0.25
    with build(
        words=lambda: pm.Data("words", CORPUS.words), tau=lambda: pm.Data("t", 0.5)
    ) as model:
        pm.set_data({"words": CORPUS.words[::-1], "t": np.array(0.1)})
        parts = read_model(model)
        assert parts.words.tolist() == CORPUS.words[::-1].tolist()
        assert parts.parameters({})["tau"] == 0.1
        pm.set_data({"words": CORPUS.words + 2})
        with pytest.raises(ValueError, match="0 to 3"):
            read_model(model)


SEEDED = np.array([[0.0] * 4, [5, 0, 0, 0], [0.0] * 4])


def regression(mu=0.0):
    effect = pm.Normal("x", mu, dims="topic")
    return pm.math.exp(np.array([[1.0], [2], [3]]) * effect)


def ordered():
    return pt.exp(
        pm.Normal(
            "x", [0, 1e-30, 2e-30], dims="topic", transform=pm.distributions.transforms.ordered
        )
    )


def pulled():
    x = pm.LogNormal("x", dims="topic")
    pm.Potential("pull", -x[2])
    return x


@pytest.mark.parametrize(
    ("makers", "groups"),
    [
        ({}, [0, 0, 0]),
        ({"alpha": lambda: np.array([1, 2, 1])}, [0, 1, 0]),
        ({"alpha": lambda: pm.Gamma("x", [1, 1, 2], 1, dims="topic")}, [0, 0, 1]),
        ({"beta": lambda: 0.1 + SEEDED}, [0, 1, 0]),
        ({"beta": lambda: pm.LogNormal("x") + SEEDED}, [0, 1, 0]),
        ({"beta": lambda: pm.LogNormal("x", dims="topic")[:, None]}, [0, 0, 0]),
        ({"alpha": regression}, [0, 0, 0]),
        ({"alpha": regression, "beta": lambda: 0.1 + SEEDED}, [0, 1, 0]),
        ({"alpha": lambda: regression(np.array([1.0, 0, 0]))}, [0, 1, 1]),
        ({"alpha": lambda: pm.Dirichlet("x", np.ones(K), dims="topic")}, [0, 0, 0]),
        ({"alpha": lambda: pt.exp(pm.ZeroSumNormal("x", dims="topic"))}, [0, 0, 0]),
        ({"alpha": lambda: pm.LogNormal("x", dims="topic").cumsum()}, [0, 1, 2]),
        ({"alpha": pulled}, [0, 0, 1]),
    ],
)
def test_only_exchangeable_topics_share_a_group(makers, groups):
    parts = read_model(build(**makers))
    assert parts.topic_groups().tolist() == groups and not parts.unmatched


def correlated():
    factor, _, _ = pm.LKJCholeskyCov("x", n=K, eta=2, sd_dist=pm.Exponential.dist(1))
    return pt.exp(pm.MvNormal("eta", 0, chol=factor, dims=("document", "topic")))


@pytest.mark.parametrize(
    ("makers", "groups"),
    [
        ({"alpha": lambda: pm.Gamma("x", 1, 1, shape=K)}, [0, 0, 0]),
        ({"alpha": lambda: pm.LogNormal("x", shape=K)}, [0, 0, 0]),
        ({"alpha": ordered}, [0, 0, 0]),
        ({"alpha": correlated, "p": lambda: pm.Beta("p", 1, 1, shape=4)}, [0, 0, 0]),
        ({"alpha": correlated, "beta": lambda: 0.1 + SEEDED}, [0, 1, 0]),
    ],
)
def test_a_variable_that_cannot_be_permuted_is_named_and_parts_no_topics(makers, groups):
    parts = read_model(build(**makers))
    assert parts.topic_groups().tolist() == groups and parts.unmatched == ("x",)
