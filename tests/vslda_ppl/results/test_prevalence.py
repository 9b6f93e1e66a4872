from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, matched_tree
from vslda_ppl.results.breakdowns import breakdowns

ALPHA, LENGTH = np.array([1.5, 1.0, 0.5]), 6


def known(counts, metadata, **fields):
    """A fit whose chains hold these (chain, document, topic) counts: word k belongs to topic k."""
    tree = matched_tree(np.eye(3), chains=len(counts), draws=400, n_documents=counts.shape[1])
    tree["posterior"]["topic_share"].values[:] = ALPHA / ALPHA.sum()
    tree["estimates"]["alpha"].values[:] = ALPHA
    theta = counts + ALPHA
    tree["estimates"]["theta"].values[:] = theta / theta.sum(axis=2, keepdims=True)
    corpus = vs.Corpus.from_counts(counts[0], ["w0", "w1", "w2"], metadata=metadata)
    tree["corpus"] = replace(corpus, **fields).to_dataset()
    return fit_of(tree)


def sample(rng, means):
    return rng.multinomial(LENGTH, [rng.dirichlet(3 * mean) for mean in means])


def width(table):
    return table["upper"] - table["lower"]


def test_intervals_cover_the_population_although_theta_is_shrunk():
    rng, n_groups = np.random.default_rng(0), 300
    means, group = rng.dirichlet(np.full(3, 2.0), n_groups), np.arange(n_groups).repeat(40)
    fit = known(sample(rng, means[group])[None], {"desk": pd.Categorical(group)})
    found = fit.prevalence("Desk")
    assert list(found.reset_index()) == ["topic", "desk", "share", "lower", "upper"]
    np.testing.assert_allclose(found["share"].groupby("desk").sum(), 1)
    truth, error = means.T.ravel(), 3 * np.sqrt(0.9 * 0.1 / n_groups)
    assert (
        abs((abs(found["lower"] + found["upper"] - 2 * truth) < width(found)).mean() - 0.9) < error
    )
    shrunk = fit.documents.groupby(group).mean().to_numpy().T.ravel()
    assert (abs(shrunk - truth) < width(found) / 2).mean() < 0.9 - error


def test_the_passages_of_a_text_are_no_new_evidence():
    counts = sample(np.random.default_rng(0), [ALPHA / 3] * 40)[None]
    desk, rows = np.array(list("ab") * 20), np.arange(40).repeat(5)
    whole = known(counts, {"desk": desk}).prevalence("desk")
    cut = known(counts[:, rows], {"desk": desk[rows]}, rows=rows, passage_words=LENGTH).prevalence(
        "desk"
    )
    pd.testing.assert_frame_equal(cut, whole, atol=1e-6)


def test_chains_that_differ_widen_the_intervals():
    counts = sample(np.random.default_rng(0), [ALPHA / 3] * 400)
    other = counts.copy()
    other[::2] = other[::2, [1, 0, 2]]
    metadata = {"desk": list("ab") * 200}
    same, differing = (known(np.stack([counts, x] * 2), metadata) for x in (counts, other))
    ratio = width(differing.prevalence("desk")) / width(same.prevalence("desk"))
    assert (ratio.loc[[1, 2], "a"] > 3).all()
    np.testing.assert_allclose(ratio.loc[:, "b"], 1, atol=0.1)


def test_one_document_a_level_or_none():
    counts = np.array([[[6, 0, 0], [0, 3, 3], [0, 0, 0], [2, 2, 2]]])
    fit = known(counts, {"topic": ["a", "b", "c", None], "blank": [None] * 4})
    found = fit.prevalence("topic")
    assert found.loc[1].index.tolist() == ["a", "b"]
    assert (width(found) > 0.7).all()
    assert found.reset_index().columns[1] == "input_topic"
    assert fit.prevalence("blank").empty
    with pytest.raises(ValueError, match=r"no metadata column 'desk'.*'blank'"):
        fit.prevalence("desk")


def test_only_safe_columns_and_levels_are_shown_unless_named():
    n = 60
    metadata = {
        "desk": [*"ab" * 29, "Ann Lee", "Ann Lee"],
        "year": np.arange(1960, 2020),
        "day": pd.date_range("2024-01-01", periods=n).strftime("%d/%m/%Y"),
        "stars": np.arange(n) % 5,
        "salary": 1000 * np.arange(n),
        "name": [f"person {d // 2}" for d in range(n)],
        "customerId": np.arange(n) % 3,
        "contact": ["a@example.org", "b@example.org"] * 30,
        "remark": ["a long remark " * 9, "another " * 9] * 30,
        "same": ["x"] * n,
        "wave": ["01/02/2024", "01/03/2024"] * 30,
    }
    fit = known(sample(np.random.default_rng(0), [ALPHA / 3] * n)[None], metadata)
    with pytest.warns(UserWarning, match="'wave' could have the day or the month first"):
        shown = breakdowns(fit, leave_out="Stars")
    assert [found.column for found in shown] == ["desk", "year", "day"]
    assert shown[0].levels["label"].tolist() == ["a", "b"]
    (named,) = breakdowns(fit, by=["desk"])
    assert named.levels["documents"].to_dict() == {"Ann Lee": 2, "a": 29, "b": 29}
    with pytest.raises(ValueError, match="no metadata column 'dsek'"):
        breakdowns(fit, leave_out=["dsek"])
