from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, grid_topics, matched_tree, merged, shuffled
from vslda_ppl.diagnostics.statistics import MAX_ENTRIES
from vslda_ppl.results.matching import SAME_TOPIC
from vslda_ppl.synthetic import paper_corpus

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def tree():
    return matched_tree()


def one_poor_chain(**options):
    good = grid_topics()
    tree = matched_tree([good, good, merged(good), good], **options)
    tree["sample_stats"]["log_joint"].values[2] -= 300
    return tree


def text(verdict):
    return " ".join(str(verdict).split())


def failed(verdict):
    return set(verdict.statistics.query("not passed")["variable"])


def test_independent_draws_converge_with_arvizs_figures(tree):
    fit = fit_of(shuffled(tree))
    verdict = fit.diagnose()
    assert verdict.converged is True
    assert verdict.trusted_topics == list(range(1, 11))
    assert verdict.odd_chain is None
    assert text(verdict).startswith("All 10 topics are reliable")
    assert "within 0.7 percentage points" in verdict.answer
    assert verdict.headline.startswith("Converged")
    assert "the chains converged" in verdict.methods
    assert "Next" not in verdict.sections
    alpha = verdict.statistics.query("variable == 'alpha'")
    np.testing.assert_allclose(alpha["r_hat"], az.rhat(fit.idata)["alpha"])
    np.testing.assert_allclose(alpha["ess_bulk"], az.ess(fit.idata)["alpha"])


def test_bare_arviz_calls_are_meaningful_despite_constant_and_stuck_words():
    tree = matched_tree(draws=200)
    tree["posterior"]["s"].values[0, :, 0] = 0
    raw = shuffled(tree)
    summary = az.summary(fit_of(raw).idata, round_to="none")
    assert len(summary) == 21
    assert np.isfinite(summary.to_numpy()).all()
    assert summary["r_hat"].max() < 1.05
    np.testing.assert_allclose(summary["sd"]["alpha[1]"], summary["mean"]["alpha[1]"] / 10, 0.1)


def test_permuting_labels_changes_no_diagnostic():
    tree = one_poor_chain(draws=100)
    first, second = (fit_of(shuffled(tree, seed)) for seed in (1, 2))
    pd.testing.assert_frame_equal(first.diagnose().statistics, second.diagnose().statistics)
    pd.testing.assert_frame_equal(first.similarity, second.similarity, check_exact=True)
    assert str(first.diagnose()) == str(second.diagnose())


def test_a_chain_with_merged_topics_is_named_with_them():
    verdict = fit_of(shuffled(one_poor_chain())).diagnose()
    assert verdict.converged is False
    assert (verdict.odd_chain, verdict.missed) == (2, {2: [2, 7]})
    assert verdict.trusted_topics == [1, 3, 4, 5, 6, 8, 9, 10]
    for phrase in (
        "different modes",
        "Chain 2 is the odd one: it differs on topics 2, 7",
        "1, 3-6, 8-10",
        "search=2",
        "8 in all",
        "did not meet all criteria",
    ):
        assert phrase in text(verdict)


def test_a_missing_topic_prevents_convergence_though_every_statistic_passes(tree):
    tree["estimates"]["phi"].values[1, 9] = np.eye(35)[0]
    verdict = fit_of(tree).diagnose()
    assert not failed(verdict)
    assert not verdict.converged


def test_no_chain_is_blamed_when_all_differ():
    phi = np.tile(np.eye(10, 35), (4, 1, 1))
    phi[:, 9] = np.eye(35)[10:14]
    verdict = fit_of(matched_tree(phi, draws=100)).diagnose()
    assert verdict.different_modes
    assert verdict.odd_chain is None
    assert "not to be relied on: 10 (" in text(verdict)


def test_a_chain_is_odd_by_its_log_joint_alone(tree):
    tree["sample_stats"]["log_joint"].values[3] += 500
    verdict = fit_of(tree).diagnose()
    assert verdict.odd_chain == 3
    assert "may be the better" in text(verdict)


@pytest.mark.parametrize("draws", [1, 3, 8, 30, 60])
def test_a_short_run_is_not_converged_and_is_told_to_go_on(draws):
    verdict = fit_of(matched_tree(draws=draws)).diagnose()
    assert verdict.converged is False
    assert "vs.extend(fit, " in text(verdict)
    assert "vslda resume DIR --draws" in text(verdict)
    assert "modes" not in text(verdict)


def test_chains_that_still_climb_are_not_said_to_sit_in_modes():
    tree = one_poor_chain(draws=200)
    tree["sample_stats"]["log_joint"].values[:] += np.linspace(-1000, 0, 200)
    verdict = fit_of(tree).diagnose()
    assert verdict.drifting
    assert not verdict.different_modes
    assert verdict.trusted_topics == [1, 3, 4, 5, 6, 8, 9, 10]
    assert "still improving" in verdict.headline
    assert "larger tune" in verdict.sections["Next"]


def test_a_slow_rise_prevents_convergence_though_every_statistic_passes(tree):
    verdict = fit_of(tree).diagnose()
    assert verdict.converged
    assert not replace(verdict, drifting=True).converged


def test_what_climbing_chains_agree_on_was_planted():
    planted = paper_corpus(0)
    fit = vs.fit(planted.corpus, 10, tune=0, draws=50, sweeps=2, cores=1, random_seed=0)
    similarity = (np.sqrt(fit.topics) @ np.sqrt(planted.topics).T).max(axis=1)
    assert fit.diagnose().drifting
    assert fit.reliable.any()
    assert similarity[fit.reliable].min() >= SAME_TOPIC


def test_one_chain_never_converges():
    verdict = fit_of(matched_tree(chains=1, draws=4000)).diagnose()
    assert not failed(verdict)
    assert verdict.converged is False
    assert verdict.trusted_topics == []
    assert "chains=4" in text(verdict)


@pytest.mark.parametrize("fault", ["shifted", "slow", "stuck", "infinite"])
def test_a_users_variable_must_pass_too(tree, fault):
    noise = np.random.default_rng(0).normal(size=(4, 1000))
    chain = np.arange(4)[:, None]
    effect = {
        "shifted": noise + 0.2 * chain,
        "slow": lfilter([1], [1, -0.9], noise),
        "stuck": 0 * noise + chain / 3,
        "infinite": np.where(noise > 3, np.inf, noise),
    }[fault]
    tree["posterior"]["effect"] = xr.Variable(("chain", "draw"), effect)
    verdict = fit_of(tree).diagnose()
    assert failed(verdict) == {"effect"}
    assert not verdict.converged
    r_hat = verdict.statistics["r_hat"]
    assert ((r_hat < 2) | np.isposinf(r_hat)).all()


@pytest.mark.parametrize(
    ("offset", "memory", "helps"),
    [(0, 0.9, True), (0.3, 0, False), (0, 0.9999, False)],
    ids=["slow", "apart", "all but stuck"],
)
def test_more_draws_are_advised_only_if_they_would_help(tree, offset, memory, helps):
    noise = np.random.default_rng(0).normal(size=(4, 1000))
    effect = lfilter([1], [1, -memory], noise) + offset * np.arange(4)[:, None]
    tree["posterior"]["effect"] = xr.Variable(("chain", "draw"), effect)
    verdict = fit_of(tree).diagnose()
    assert failed(verdict) == {"effect"}
    assert ("vs.extend" in text(verdict)) == helps
    assert ("unlikely to help" in text(verdict)) != helps


def test_a_document_that_the_chains_place_differently_is_named(tree):
    tree["estimates"]["theta"].values[1, 4] = np.eye(10)[6]
    verdict = fit_of(shuffled(tree)).diagnose()
    assert verdict.documents["topic"].to_dict() == {"4": 7}
    assert "to 100% topic 7" in verdict.sections["Documents"]


def test_topics_that_are_copies_are_not_reliable_though_every_chain_has_them():
    phi = grid_topics()
    phi[9] = phi[8]
    verdict = fit_of(matched_tree(phi, draws=60)).diagnose()
    assert verdict.found.all(axis=None)
    assert verdict.trusted_topics == list(range(1, 9))
    assert "fit fewer" in text(verdict)


@pytest.mark.parametrize("seed", range(10))
def test_noise_gives_no_topics(seed):
    rng = np.random.default_rng(seed)
    words = rng.choice(200, (60, 50), p=rng.dirichlet(np.ones(200))).astype(str).tolist()
    run = {"tune": 50, "draws": 60, "sweeps": 5, "cores": 1, "progressbar": False, "verbose": False}
    corpus = vs.Corpus.from_tokens(words)
    fit = vs.fit(corpus, 3, selection="none", chains=2, random_seed=seed, **run)
    assert fit.found.all().any()
    assert not fit.reliable.any()
    assert fit.diagnose().answer.startswith("These texts gave no topics")


def test_a_variable_held_by_each_chain_is_kept_from_arviz_but_not_from_the_verdict(tree):
    tree["posterior"]["tau"].values[:] = np.array([0.5, 0.6, 0.7, 0.8])[:, None]
    fit = fit_of(tree)
    assert "tau" not in az.rhat(fit.idata)
    assert fit.diagnose().held == ["tau"]
    assert "minka=False" in text(fit.diagnose())


def test_a_real_run_that_is_far_too_short():
    corpus = paper_corpus(0, n_documents=50).corpus
    run = {"tune": 0, "draws": 20, "sweeps": 1, "cores": 1, "progressbar": False, "verbose": False}
    fit = vs.fit(corpus, 10, random_seed=0, **run)
    assert fit.diagnose().converged is False
    assert "too short" in fit.diagnose().headline
    assert fit.diagnose().trusted_topics == []
    assert np.isfinite(az.rhat(fit.idata)["alpha"]).all()


def test_a_constant_variable_does_not_prevent_convergence(tree):
    tree["posterior"]["pinned"] = xr.Variable(("chain", "draw"), np.zeros((4, 1000)))
    assert fit_of(tree).diagnose().converged


def test_the_bad_entry_of_a_large_variable_is_found():
    tree = matched_tree(draws=100)
    effect = np.random.default_rng(0).normal(size=(4, 100, 50, 100))
    effect[0, :, 31, 77] += 2
    tree["posterior"]["effect"] = xr.Variable(("chain", "draw", "row", "column"), effect)
    verdict = fit_of(tree).diagnose()
    rows = verdict.statistics.query("variable == 'effect'").set_index("entry")
    assert len(rows) == MAX_ENTRIES
    assert rows["r_hat"].idxmax() == "31, 77"
    assert "5,000 entries of effect" in text(verdict)


def test_a_divergence_prevents_convergence(tree):
    diverging = np.arange(4000).reshape(4, 1000) == 17
    tree["sample_stats"]["diverging"] = xr.Variable(("chain", "draw"), diverging)
    verdict = fit_of(tree).diagnose()
    assert not verdict.converged
    assert "1 divergence." in text(verdict)


def test_the_census_of_words():
    tree = matched_tree(draws=100, vocabulary=["<i>", *(f"w{j}" for j in range(1, 35))])
    s, estimates = tree["posterior"]["s"].values, tree["estimates"]
    s[0, :, 0] = 0
    s[0, 3, 0] = 1  # One brief visit does not make a word mix.
    s[:, ::3, 1] = 0
    estimates["flips"].values[1, 2] = 2  # It went and came back between two draws.
    estimates["attempts"].values[3, 3] = 0
    estimates["attempts"].values[:, 4] = 0
    estimates["forced"].values[4] = 1
    verdict = fit_of(tree).diagnose()
    first = ["stuck apart", "mixing", "mixing", "never tried", "forced", "constant"]
    assert list(verdict.words["status"][:6]) == first
    assert list(verdict.words["agreed"][:6]) == [False, True, True, False, True, True]
    assert verdict.census.to_dict() == {**dict.fromkeys(first, 1), "constant": 30, "mixing": 2}
    assert "'<i>'" in text(verdict)
    assert "&lt;i&gt;" in verdict._repr_html_()
    assert "<i>" not in verdict._repr_html_()


@pytest.mark.parametrize(("group", "name"), [("posterior", "s"), ("estimates", "attempts")])
def test_a_word_stuck_apart_or_never_tried_prevents_convergence(tree, group, name):
    tree[group][name].values[0, ..., 0] = 0
    verdict = fit_of(tree).diagnose()
    assert not failed(verdict)
    assert not verdict.converged


def test_a_fit_without_informative_words_offers_no_topics():
    verdict = fit_of(matched_tree(np.zeros((3, 4)), draws=100)).diagnose()
    assert verdict.trusted_topics == []
    assert not verdict.different_modes
    assert "word_cost" in text(verdict)
