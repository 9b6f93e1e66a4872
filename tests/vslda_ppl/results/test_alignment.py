import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from tests.synthetic_fits import grid_topics, matched_tree, merged, shuffled
from vslda_ppl.results import align, matching
from vslda_ppl.results.alignment import as_sampled

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def tree():
    tree = matched_tree(draws=40, keep_z=True)
    effect = np.random.default_rng(2).normal(size=(4, 40, 10, 3))
    tree["posterior"]["effect"] = xr.Variable(("chain", "draw", "topic", "covariate"), effect)
    tree["posterior"]["flipped"] = xr.Variable(
        ("chain", "draw", "covariate", "topic"), effect.swapaxes(2, 3)
    )
    return tree


def assert_same_numbering(aligned, expected):
    for group in ("posterior", "estimates"):
        for name in set(expected[group].variables) - {"label", "similarity", "found"}:
            np.testing.assert_array_equal(aligned[group][name], expected[group][name], err_msg=name)


def test_every_variable_returns_to_the_true_numbering(tree):
    raw = shuffled(tree)
    assert not np.array_equal(raw["posterior"]["alpha"], tree["posterior"]["alpha"])
    assert_same_numbering(align(raw), tree)


def test_label_leads_back_to_the_raw_draws(tree):
    raw = shuffled(tree)
    aligned = align(raw)
    label = aligned["estimates"]["label"].values
    recovered = np.take_along_axis(raw["posterior"]["alpha"].values, label, axis=2)
    np.testing.assert_array_equal(recovered, aligned["posterior"]["alpha"])


def test_as_sampled_undoes_the_renumbering(tree):
    raw = shuffled(tree)
    xr.testing.assert_identical(as_sampled(align(raw)), raw["posterior"].to_dataset())


def test_an_earlier_fit_on_fewer_words_gives_its_numbers_reference_and_names(tree):
    earlier = matched_tree(grid_topics()[::-1, :30], draws=5)
    earlier["estimates"]["phi"].values[[0, 1, 3], 0, 29] = [0.1, 0.2, 0.3]
    earlier = align(earlier.isel(word=slice(None, None, -1)))
    earlier.attrs["names"] = '{"2": "Sport"}'
    aligned = align(shuffled(tree), like=earlier)
    np.testing.assert_allclose(aligned["estimates"]["phi"][0], grid_topics()[::-1])
    np.testing.assert_array_equal(
        aligned["posterior"]["alpha"], tree["posterior"]["alpha"][..., ::-1]
    )
    assert aligned["estimates"]["reference"].equals(earlier["estimates"]["reference"])
    assert aligned.attrs["names"] == earlier.attrs["names"]


def test_the_input_is_left_alone_unless_it_is_consumed(tree):
    raw = shuffled(tree)
    before = raw.copy(deep=True)
    aligned = align(raw)
    xr.testing.assert_identical(raw, before)
    phi = raw["estimates"]["phi"].values
    consumed = align(raw, consume=True)
    xr.testing.assert_identical(consumed, aligned)
    assert np.shares_memory(consumed["estimates"]["phi"].values, phi)


def test_aligning_again_changes_nothing_and_a_subset_of_chains_can_be_aligned(tree):
    aligned = align(shuffled(tree))
    xr.testing.assert_identical(align(aligned), aligned)
    subset = align(aligned.sel(chain=[1, 3]))
    assert subset["estimates"]["reference"].sum() == 1
    assert "state" not in subset.children
    assert_same_numbering(subset, tree.sel(chain=[1, 3]))


def test_topics_trade_places_only_within_their_group(tree):
    tree["estimates"]["group"].values[:] = [0, 1, 0, 1, 0, 1, 0, 1, 2, 3]
    phi = tree["estimates"]["phi"].values
    phi[3, [8, 9]] = phi[3, [9, 8]]
    aligned = align(shuffled(tree))
    assert_same_numbering(aligned, tree)
    np.testing.assert_allclose(aligned["estimates"]["similarity"][3], [1] * 8 + [0, 0], atol=1e-6)


@pytest.mark.parametrize("poor", range(4))
def test_the_reference_is_never_the_outlier_even_with_the_best_log_joint(poor):
    phi = [merged(grid_topics()) if chain == poor else grid_topics() for chain in range(4)]
    tree = matched_tree(phi, draws=10)
    tree["sample_stats"]["log_joint"].values[poor] += 1000
    assert not align(shuffled(tree))["estimates"]["reference"][poor]


@pytest.mark.parametrize("better", range(2))
def test_the_log_joint_decides_between_two_chains(better):
    tree = matched_tree([grid_topics(), merged(grid_topics())], chains=2, draws=10)
    tree["sample_stats"]["log_joint"].values[better] += 1000
    assert align(shuffled(tree))["estimates"]["reference"][better]


@pytest.mark.parametrize("weight", [0.5, 0.7])
@pytest.mark.parametrize("n_merged", [1, 3], ids=["in another chain", "in the reference"])
def test_a_merger_is_not_the_same_topic_however_similar(weight, n_merged):
    apart = grid_topics()
    joined = apart.copy()
    joined[1], joined[6] = weight * apart[1] + (1 - weight) * apart[6], np.eye(35)[30]
    tree = matched_tree([joined] * n_merged + [apart] * (4 - n_merged), draws=10)
    estimates = align(shuffled(tree))["estimates"]
    minority = 0 if n_merged == 1 else 3
    assert estimates["similarity"][minority, 1] > matching.SAME_TOPIC
    assert np.argwhere(~estimates["found"].values).tolist() == [[minority, 1], [minority, 6]]


def test_a_floor_that_all_topics_share_does_not_make_different_topics_the_same():
    phi = np.tile(np.eye(3, 35), (4, 1, 1))
    phi[3, 2] = np.eye(35)[9]
    estimates = align(matched_tree(0.2 * phi + 0.8 / 35, draws=10))["estimates"]
    assert estimates["similarity"][3, 2] > matching.SAME_TOPIC
    assert np.argwhere(~estimates["found"].values).tolist() == [[3, 2]]


def test_raw_labels_do_not_decide_between_duplicate_topics():
    tree = matched_tree([grid_topics()] * 3 + [merged(grid_topics())], draws=10)
    first = align(shuffled(tree, seed=0))
    for seed in range(1, 6):
        assert_same_numbering(align(shuffled(tree, seed)), first)


def test_similarity_is_the_bhattacharyya_coefficient_across_blocks_of_words():
    phi = np.random.default_rng(0).dirichlet(np.full(9000, 0.1), (2, 1))
    phi[:, :, ::7] = 0
    found = matching.match_chains(phi, np.ones((2, 1)), np.zeros(1), np.array([1.0, 0.0]))
    p, q = phi[:, 0] / phi[:, 0].sum(axis=1, keepdims=True)
    assert found.similarity[1, 0] == pytest.approx(np.sqrt(p * q).sum())


def test_results_import_no_plotting_or_sampling_library():
    heavy = "{'arviz', 'arviz_stats', 'matplotlib', 'pymc', 'numba'}"
    code = f"import sys, vslda_ppl.results; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
