import json

import numpy as np
import pytest
from scipy import stats

import vslda_ppl as vs
from tests.synthetic_fits import (
    CONCENTRATION,
    fit_of,
    grid_topics,
    matched_tree,
    merged,
    shuffled,
    true_shares,
)
from vslda_ppl.fitted import Fit, load
from vslda_ppl.results import intervals

pytestmark = pytest.mark.filterwarnings("error")


def test_tables_recover_what_was_planted():
    tree = matched_tree(draws=100)
    fit = fit_of(shuffled(tree))
    np.testing.assert_allclose(fit.topics, grid_topics(), atol=1e-7)
    np.testing.assert_allclose(fit.background, [0] * 25 + [0.1] * 10)
    np.testing.assert_allclose(fit.documents, tree["estimates"]["theta"][0], atol=1e-7)
    np.testing.assert_allclose(fit.shares, true_shares(10), atol=0.002)
    np.testing.assert_allclose(fit.alpha, tree["posterior"]["alpha"].mean(("chain", "draw")))
    np.testing.assert_allclose(fit.stability, 1, atol=1e-6)
    assert list(fit.topics.index) == list(fit.documents.columns) == list(range(1, 11))
    assert list(fit.topics.columns) == list(fit.corpus.vocabulary)
    assert list(fit.documents.index) == list(fit.corpus.ids)
    assert fit.tau == pytest.approx(0.6)
    assert fit.settings["sampler"]["random_seed"] == 0


def test_a_chain_adds_only_to_the_topics_that_it_found():
    tree = matched_tree([grid_topics()] * 3 + [merged(grid_topics())], draws=20)
    theta = tree["estimates"]["theta"].values
    theta[3] = np.eye(10)[1]
    tree["estimates"]["alpha"].values[:] = np.array([1, 1, 1, 5])[:, None]
    fit = fit_of(shuffled(tree))
    lacking = [2, 7]
    assert list(fit.found.columns[~fit.found.loc[3]]) == lacking
    np.testing.assert_allclose(fit.topics, grid_topics(), atol=1e-7)
    np.testing.assert_allclose(fit.alpha, np.where(fit.alpha.index.isin(lacking), 1, 2))
    np.testing.assert_allclose(fit.documents.sum(axis=1), 1)
    ratio = theta[0, :, 1] / theta[0, :, 6]
    np.testing.assert_allclose(fit.documents[2] / fit.documents[7], ratio, rtol=1e-6)
    assert sorted(fit.stability.nsmallest(2).index) == lacking


def test_inclusion_pools_chains_and_one_half_is_informative():
    tree = matched_tree(draws=10)
    s = tree["posterior"]["s"].values
    s[:2, :, 0], s[:3, :, 1] = 0, 0
    tree["estimates"]["psi"].values[:3, :2] = 0.1
    fit = fit_of(tree)
    assert list(fit.inclusion[:3]) == [0.5, 0.25, 1]
    assert fit.topics.loc[1, "w0"] == pytest.approx(0.25)
    assert not fit.topics["w1"].any()
    assert fit.background["w0"] == 0 < fit.background["w1"]
    assert fit.background.sum() == pytest.approx(1)


def test_selection_is_the_draw_with_the_highest_log_joint():
    tree = matched_tree(draws=10)
    tree["sample_stats"]["log_joint"].values[2, 7] = 0
    tree["posterior"]["s"].values[2, 7] = np.arange(35) % 2
    assert list(fit_of(tree).selection) == [j % 2 == 1 for j in range(35)]


def test_top_words_are_ranked_and_their_intervals_are_the_posteriors():
    fit = fit_of(matched_tree([[0.1, 0.6, 0.3, 0.0]], draws=5))
    top = fit.top_words(10)
    assert list(top["word"]) == ["w1", "w2", "w0"]
    assert list(top["rank"]) == [1, 2, 3]
    mean = np.array([0.6, 0.3, 0.1])
    exact = stats.beta(CONCENTRATION * mean, CONCENTRATION * (1 - mean)).interval(0.9)
    np.testing.assert_allclose([top["lower"], top["upper"]], exact, rtol=1e-4)
    with pytest.raises(ValueError, match="at least 1"):
        fit.top_words(0)


@pytest.mark.parametrize(
    "options",
    [
        {"phi": np.zeros((3, 4))},
        {"phi": [[0.5, 0.5, 0]]},
        {"phi": [[1.0], [1.0]]},
        {"phi": [np.zeros((2, 2)), np.eye(2)], "chains": 2},
        {"chains": 1},
        {"draws": 1},
        {"chains": 1, "draws": 1, "n_documents": 1},
    ],
    ids=["no topic word", "one topic", "one word", "empty chain", "one chain", "one draw", "ones"],
)
def test_small_cases_are_finite_and_quiet(options):
    fit = fit_of(shuffled(matched_tree(**{"draws": 10, **options})))
    bounds = fit.top_words()[["probability", "lower", "upper"]]
    for table in (fit.inclusion, fit.background, fit.alpha, fit.shares, fit.stability, bounds):
        assert np.isfinite(table.to_numpy()).all()
    np.testing.assert_allclose(fit.documents.sum(axis=1), 1)
    np.testing.assert_allclose(fit.topics.to_numpy().sum(axis=1), float(fit.informative.any()))
    assert not fit.diagnose().converged
    assert "nan" not in f"{fit} {fit.diagnose()} {fit._repr_html_()}".lower().split()


def test_reprs_show_the_topics_and_escape_their_words():
    fit = fit_of(matched_tree([[0.7, 0.3, 0]], draws=5, vocabulary=["<b>&", "tea", "the"]))
    assert "<b>& tea" in repr(fit)
    assert "4 chains of 5 draws" in repr(fit)
    assert "&lt;b&gt;&amp; tea" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()


def test_intervals_hold_nine_in_ten_draws_of_a_further_chain():
    rng = np.random.default_rng(0)
    n = 20_000
    means = rng.normal(0.2, 0.01, (5, n))
    mean, variance = intervals.spread(means[:4], np.full((4, n), 1e-10), np.ones((4, n), bool))
    lower, upper = intervals.bounds(mean, variance)
    held = ((lower < means[4]) & (means[4] < upper)).mean()
    assert held == pytest.approx(0.9, abs=4 * np.sqrt(0.09 / n))


def test_only_chains_that_found_a_topic_widen_its_intervals():
    tree = matched_tree([grid_topics()] * 3 + [merged(grid_topics())], draws=200)
    before = fit_of(tree)
    shift = np.array([0.02, -0.02, *[0] * 8])
    tree["posterior"]["topic_share"].values[3] += shift
    tree["estimates"]["phi"].values[0, 2, 10:12] += [0.05, -0.05]
    tree["estimates"]["phi_square"].values[0, 2, 10:12] += [0.25**2 - 0.04, 0.15**2 - 0.04]
    after = fit_of(tree)

    def widening(table):
        return table(after).eval("upper - lower") / table(before).eval("upper - lower")

    shares = widening(Fit.summary)
    assert shares[1] > 2
    np.testing.assert_allclose(shares[1:], 1, atol=0.02)
    words = widening(lambda fit: fit.top_words().set_index(["topic", "word"]).sort_index())
    assert set(words.index[words > 1.01]) == {(3, "w10"), (3, "w11")}


def test_a_name_is_made_of_distinctive_words_and_not_of_shared_ones():
    phi = [[0.3, 0.25, 0.23, 0.22, 0, 0, 0], [0.3, 0, 0, 0, 0.22, 0.23, 0.25]]
    fit = fit_of(matched_tree(phi, draws=5, vocabulary=["said", *"abcdef"]))
    assert list(fit.names) == ["a, b, c", "f, e, d"]
    assert fit_of(matched_tree([[1.0], [1.0]], draws=5)).names.is_unique


def test_given_names_are_shown_and_saved(tmp_path):
    tree = matched_tree(draws=60)
    tree.attrs["settings"] = json.dumps({"model": {"keywords": {"water": ["w0"]}}, "sampler": {}})
    fit = fit_of(tree)
    fit.rename({3: "Sport"}).rename({"Sport": "<Fußball>", 2: "Art"}).save(tmp_path / "fit.nc")
    named = load(tmp_path / "fit.nc")
    assert list(named.summary()["name"][:4]) == ["water", "Art", "<Fußball>", fit.names[4]]
    assert fit.given_names == {1: "water"}
    for shown in (named, named.diagnose()):
        assert "<Fußball>" in repr(shown)
        assert "&lt;Fußball&gt;" in shown._repr_html_()
    assert list(fit.rename(list("abcdefghij")).names) == list("abcdefghij")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({0: "Art"}, "from 1 to 10"),
        ({1: " "}, "some text"),
        ({1: "Art", 2: "Art"}, "both be named"),
        ("Ten letter", "list of 10"),
    ],
)
def test_bad_names_are_refused(names, message):
    with pytest.raises(ValueError, match=message):
        fit_of(matched_tree(draws=2)).rename(names)


def test_copies_have_their_originals_row_and_a_text_is_the_mean_of_its_passages():
    sea, farm = "wave ship sail salt. " * 5, "wheat barn cow hay. " * 5
    texts = [sea * 3 + farm, farm, sea, farm]
    corpus = vs.Corpus.from_texts(texts, ids=list("abcd"), passage_words=20, count_once=True)
    run = {"chains": 1, "tune": 20, "draws": 5, "sweeps": 2, "progressbar": False, "verbose": False}
    fit = vs.fit(corpus, 2, selection="none", alpha=0.01, random_seed=0, **run)
    assert len(fit.documents) == 7
    assert (fit.documents.max(axis=1) > 0.95).all()
    of_the_sea = fit.texts[fit.topics["ship"].idxmax()]
    assert of_the_sea.to_dict() == pytest.approx({"a": 0.75, "b": 0, "c": 1, "d": 0}, abs=0.05)


def test_a_tree_that_is_not_aligned_is_refused():
    with pytest.raises(ValueError, match=r"vs\.sample"):
        Fit(matched_tree(draws=2))
