"""The compiled term against PyMC's own log density, and what is refused."""

import ctypes
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import vslda_ppl as vs
from custom_steps.graph import read_model
from vslda_ppl.model import topic_counts, topic_proportions

CORPUS = vs.Corpus(np.arange(16) % 4, np.array([0, 5, 5, 9, 12, 16]), ["a", "b", "c", "d"])
D, K = 5, 3
Y = np.array([1, 0, 2, 1, 0])


def build(add, **keywords):
    with vs.build_model(CORPUS, K, **keywords) as model:
        z, effect = model["z"], pm.Normal("effect", dims="topic")
        x = SimpleNamespace(counts=topic_counts(z), shares=topic_proportions(z), effect=effect)
        x.mean = x.shares @ effect
        add(x)
    return model


def by_document(term, point, n_dk):
    p = term.parameters(point).ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    rows = (row.ctypes.data_as(ctypes.POINTER(ctypes.c_int32)) for row in n_dk.astype(np.int32))
    return np.array([term.function.ctypes(d, row, p) for d, row in enumerate(rows)])


def wide(x):
    return x.shares @ pm.Normal("matrix", dims=("topic", "word"))


def repeated(x):
    rows = x.counts[[4, 0, 4, 2, 0]]
    pm.Poisson("y", pt.exp(rows @ x.effect / pt.maximum(rows.sum(axis=1), 1)), observed=Y)


TERMS = {
    "normal": lambda x: pm.Normal("y", x.mean, pm.HalfNormal("sigma"), observed=Y),
    "masked": lambda x: pm.Bernoulli("y", logit_p=200 * x.mean[Y < 2], observed=Y[Y < 2]),
    "imputed": lambda x: pm.Normal("y", x.mean, observed=np.where(Y, Y, np.nan)),
    "repeated": repeated,
    "categorical": lambda x: pm.Categorical("y", logit_p=wide(x), observed=Y),
    "ordinal": lambda x: pm.OrderedLogistic("y", x.mean, np.array([-1, 0.5]), observed=Y),
    "potentials": lambda x: (
        pm.Potential("y", 3 * (x.counts**2).T.mean() - x.shares.max(axis=1).sum() / x.effect[0]),
        pm.Potential("one", x.counts[2, 1] * x.counts[2, 0] + x.effect.sum()),
    ),
}


@pytest.mark.filterwarnings("ignore:Data in y contains missing")
@pytest.mark.parametrize("name", TERMS)
def test_the_term_changes_with_z_as_the_log_density_does(name):
    model, rng = build(TERMS[name]), np.random.default_rng(0)
    term = cloudpickle.loads(cloudpickle.dumps(read_model(model).term))
    others = [x for x in model.basic_RVs + model.potentials if x.name not in ("s", "z", "w")]
    mode = pm.pytensorf.get_mode("FAST_COMPILE").including("canonicalize", "stabilize")
    logp, point = model.compile_logp(others, mode=mode), model.initial_point()
    point |= {x.name: rng.normal(size=point[x.name].shape) for x in model.continuous_value_vars}
    both = []
    for z in rng.integers(0, K + 1, (4, 16)).astype(np.uint8):
        n_dk = np.array(
            [np.bincount(x, minlength=K + 1) for x in np.split(z, CORPUS.offsets[1:-1])]
        )
        both.append([by_document(term, point, n_dk[:, 1:]).sum(), logp(point | {"z": z})])
    ours, theirs = np.diff(both, axis=0).T
    assert np.abs(theirs).min() > 1e-3 and ours == pytest.approx(theirs, rel=1e-9)


def test_an_invalid_parameter_is_impossible_and_a_document_without_a_response_is_free():
    model = build(lambda x: pm.Poisson("y", 2 - x.counts[:2, 0], observed=[0, 0]))
    found = by_document(
        read_model(model).term, {}, np.array([[3, 0, 0], [1, 0, 0], *[[9] * 3] * 3])
    )
    assert found.tolist() == [-np.inf, -1, 0, 0, 0]


def test_a_response_that_no_document_has_adds_nothing():
    model = build(lambda x: pm.Normal("y", x.mean[Y > 9], observed=Y[Y > 9]))
    assert not by_document(read_model(model).term, model.initial_point(), np.ones((D, K))).any()


def test_proportions_are_even_in_a_document_with_no_informative_token():
    z = vs.build_model(CORPUS, K)["z"]
    labels = np.array([1, 1, 0, 3, 1] + [0] * 4 + [2] * 7, np.uint8)
    shares = topic_proportions(z).eval({z: labels}, mode="FAST_COMPILE")
    assert shares[:4] == pytest.approx(np.array([[0.75, 0, 0.25], *[[1 / 3] * 3] * 2, [0, 1, 0]]))


@pytest.mark.parametrize(
    ("potential", "message"),
    [
        (lambda x: x.counts.sum(axis=0) ** 2, "several documents"),
        (lambda x: x.mean[1:] * x.mean[:-1], "several documents"),
        (lambda x: (x.mean - x.mean.mean()) ** 2, "several documents"),
        (lambda x: x.counts[0, 0] * x.counts[1, 0], "several documents"),
        (lambda x: 1 / x.mean.sum(), "several documents"),
        (lambda x: x.mean[pm.Categorical("d", np.ones(D) / D)], "index"),
        (lambda x: -5.0 * x.counts[x.counts > 0].size, "sum over documents"),
        (lambda x: x.mean * pt.unique(x.counts.argmax(axis=1)).size, "not supported"),
        (lambda x: pt.sort(x.counts)[:, 0], "Sort"),
        (lambda x: x.mean * np.where(Y, Y, np.nan), "missing value"),
    ],
)
def test_what_cannot_be_compiled_is_refused_by_name(potential, message):
    with pytest.raises(ValueError, match=f"'y'.*{message}"):
        read_model(build(lambda x: pm.Potential("y", potential(x))))


def test_a_chain_that_is_still_impossible_after_tuning_stops():
    with vs.build_model(CORPUS, K) as model, pytest.raises(ValueError, match="finite penalty"):
        pm.Potential("y", pt.switch(vs.topic_counts(model["z"])[:, 0] > 9, 0, -np.inf))
        vs.sample(chains=1, cores=1, tune=2, draws=2, progressbar=False)


def test_the_papers_move_and_a_parameter_that_reads_the_counts_are_refused():
    with pytest.raises(ValueError, match='selection="paper"'):
        read_model(build(TERMS["normal"], selection="paper"))
    with pm.Model(coords=CORPUS.coords(K)), pytest.raises(ValueError, match="depend on 'z'"):
        z = vs.Labels("z", 1, 0.5, CORPUS.lengths)
        vs.Words("w", z, vs.Selector("s", 0.5), 1 + topic_counts(z).max(), observed=CORPUS)


@pytest.mark.parametrize(
    ("add", "groups"),
    [
        (TERMS["normal"], [0, 0, 0]),
        (lambda x: pm.Potential("y", x.counts[:, 1]), [0, 1, 0]),
        (lambda x: pm.Normal("y", x.shares @ np.array([1, 1, 2]), observed=Y), [0, 0, 1]),
    ],
)
def test_a_term_may_tell_topics_apart(add, groups):
    parts = read_model(build(add))
    assert parts.topic_groups().tolist() == groups and not parts.unmatched
