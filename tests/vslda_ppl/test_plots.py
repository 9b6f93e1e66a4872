import io
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, grid_topics, matched_tree, merged
from vslda_ppl.plots import (
    plot_inclusion,
    plot_prevalence,
    plot_stability,
    plot_top_words,
    plot_traces,
)

pytestmark = pytest.mark.filterwarnings("error")
PLOTS = [plot_inclusion, plot_stability, plot_top_words, plot_traces]


@pytest.fixture(scope="module")
def fit():
    tree = matched_tree([grid_topics()] * 3 + [merged(grid_topics())], draws=30)
    tree["posterior"]["alpha"].values[0, :, 4] += 1
    metadata = {"$desk^$": ["$a^$", "b"] * 3, "day": [f"2024-03-0{d + 1}" for d in range(6)]}
    tree["corpus"] = replace(vs.Corpus.from_dataset(tree["corpus"]), metadata=metadata).to_dataset()
    return fit_of(tree).rename({3: "$Tea^$"})


@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize(
    "options",
    [
        {"phi": [[0.6, 0.4, 0]], "vocabulary": [r"$\nonsense{$", "_a", r"$^^$"], "draws": 10},
        {"phi": np.zeros((2, 1)), "chains": 1, "draws": 1, "n_documents": 1},
    ],
    ids=["words like mathtext", "nothing to show"],
)
def test_plots_render_quietly_without_pyplot(plot, options):
    before, image = plt.get_fignums(), io.BytesIO()
    plot(fit_of(matched_tree(**options))).savefig(image, format="png", dpi=30)
    assert image.getvalue().startswith(b"\x89PNG")
    assert plt.get_fignums() == before


def test_traces_show_the_worst_entry_of_a_vector(fit):
    panels = {axes.get_title("left"): axes for axes in plot_traces(fit).axes}
    drawn = [line.get_ydata() for line in panels["alpha[5], highest R-hat"].lines]
    np.testing.assert_array_equal(drawn, fit.idata["posterior"]["alpha"].sel(topic=5))
    assert {"log joint", "tau"} <= set(panels)


def test_inclusion_shows_every_word(fit):
    (axes,) = plot_inclusion(fit).axes
    drawn = {tuple(point) for points in axes.collections for point in points.get_offsets()}
    assert drawn == set(zip(fit.corpus.word_counts, fit.inclusion, strict=True))


def test_stability_shows_each_other_chain(fit):
    (axes,) = plot_stability(fit).axes
    drawn = [points.get_offsets()[:, 0] for points in axes.collections]
    np.testing.assert_allclose(drawn, fit.similarity.drop(index=fit.reference_chain))


def test_top_words_show_intervals_and_flag_unstable_topics(fit):
    stable, unstable = plot_top_words(fit, topics=[3, 2], n=4).axes
    top = fit.top_words(4).query("topic == 3")
    assert [label.get_text() for label in stable.get_yticklabels()] == list(top["word"])
    ends = np.array(stable.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends, top[["lower", "upper"]])
    assert "3 of 4 chains" in unstable.get_title()
    with pytest.raises(ValueError, match="from 1 to 10"):
        plot_top_words(fit, topics=[0])


def test_prevalence_is_bars_for_groups_and_a_curve_for_dates(fit):
    bars, curve = (plot_prevalence(fit, column, [3]).axes[0] for column in ("$desk^$", "day"))
    shares = [fit.prevalence(column).loc[3, "share"] for column in ("$desk^$", "day")]
    np.testing.assert_allclose([bar.get_width() for bar in bars.patches], shares[0])
    np.testing.assert_allclose(curve.lines[0].get_ydata(), shares[1])
    for axes in bars, curve:
        axes.figure.savefig(io.BytesIO(), format="png", dpi=30)


def test_plots_show_the_names(fit):
    assert "$Tea^$" in plot_prevalence(fit, "day", [3]).axes[0].get_title()
    assert "$Tea^$" in plot_top_words(fit, [3]).axes[0].get_title()
    assert "$Tea^$" in plot_stability(fit).axes[0].get_yticklabels()[2].get_text()
