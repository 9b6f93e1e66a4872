import io

import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from validation.evaluate import planted


def score(per_token, noise=0.0):
    scores = 100 * (per_token + noise * np.array([1, -1, 1, -1]))
    documents = pd.DataFrame({"log_likelihood": scores, "n_scored": 100, "n_unknown": 0})
    return vs.HeldOut(documents, pd.Series([per_token]))


def test_five_planted_topics_are_found():
    quick = {"chains": 1, "tune": 100, "draws": 30, "sweeps": 2, "progressbar": False}
    choice = vs.choose_k(planted(0), [8, 4, 5], **quick)
    assert choice.best == 5
    assert choice.table.index.tolist() == [4, 5, 8]
    assert choice.table.notna().all(axis=None)
    assert choice.table.loc[5, "exclusivity"] > 0.5


@pytest.mark.parametrize(
    ("middle", "best"), [(score(-7.005), 5), (score(-7.05, noise=0.1), 5), (score(-7.05), 9)]
)
def test_a_gain_must_be_both_real_and_worth_having(middle, best):
    choice = vs.KChoice.from_scores({9: score(-7), 2: score(-8), 5: middle})
    assert choice.best == best
    assert ("largest K tried" in repr(choice)) == (best == 9)


def test_the_plot_shows_the_scores_and_the_choice():
    figure = vs.KChoice.from_scores({2: score(-8), 5: score(-7), 9: score(-7.1)}).plot()
    figure.savefig(io.BytesIO())
    lines = figure.axes[0].lines
    assert list(lines[0].get_ydata()) == pytest.approx([-8, -7, -7.1])
    assert lines[-1].get_xdata()[0] == 5


@pytest.mark.parametrize("grid", [5, [5, 5], [0, 2], [2, 2.5], "25"])
def test_a_bad_grid_is_refused(grid):
    with pytest.raises(ValueError, match="two different whole numbers"):
        vs.choose_k(planted(0), grid)


def test_too_few_documents_are_refused():
    with pytest.raises(ValueError, match="too few"):
        vs.choose_k(["one text", "and another"], [2, 3])
