import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from validation.sbc import blank_corpus
from vslda_ppl.calibration import replicate

BRIEF = {"tune": 2, "sweeps": 1, "max_spacing": 1, "cores": 1, "progressbar": False}


def tiny(selection="exact", alpha=0.5):
    fixed = {"alpha": alpha, "beta": 0.5, "lam": 0.5, "tau": 0.5, "word_cost": 0}
    return vs.build_model(blank_corpus(4, 6, 12), 2, selection=selection, **fixed)


@pytest.fixture(scope="module")
def whole():
    return vs.calibrate(tiny(), 3, random_seed=0, **BRIEF)


@pytest.mark.parametrize(("selection", "passes"), [("exact", True), ("paper", False)])
def test_the_exact_move_passes_and_the_printed_one_fails(selection, passes):
    keywords = BRIEF | {"sweeps": 10, "max_spacing": 10}
    result = vs.calibrate(tiny(selection), 20, random_seed=0, **keywords)
    assert not result.failures
    assert result.passed == passes
    assert ("FAILED" in str(result)) != passes
    assert (result.adjusted_p > 0.01) == passes
    assert np.isnan(result.share_capped)
    titles = [axes.get_title() for axes in result.plot().axes]
    assert ["fails" not in title for title in titles] == result.summary["passed"].tolist()


def test_an_interrupted_study_resumes_with_the_same_ranks(tmp_path, whole, monkeypatch):
    run, calls = replicate.Replicator.__call__, []

    def interrupted_once(self, number):
        calls.append(number)
        if calls == [0, 1]:
            raise KeyboardInterrupt
        return run(self, number)

    monkeypatch.setattr(replicate.Replicator, "__call__", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        vs.calibrate(tiny, 2, random_seed=0, checkpoint=tmp_path, **BRIEF)
    resumed = vs.calibrate(tiny, 3, checkpoint=tmp_path, **BRIEF)
    assert calls == [0, 1, 1, 2]
    pd.testing.assert_frame_equal(resumed.details, whole.details)

    with pytest.raises(FileExistsError, match="differs in: model or quantities"):
        vs.calibrate(tiny(alpha=0.6), 3, checkpoint=tmp_path, **BRIEF)
    with pytest.raises(FileExistsError, match="differs in: draws"):
        vs.calibrate(tiny, 3, checkpoint=tmp_path, draws=100, **BRIEF)


def test_a_failed_replicate_fails_the_verdict_and_is_tried_again(tmp_path, whole, monkeypatch):
    run = replicate.Replicator.__call__
    with monkeypatch.context() as patch:
        patch.setattr(replicate.Replicator, "__call__", lambda s, i: run(s, i) if i else 1 / 0)
        result = vs.calibrate(tiny, 2, random_seed=0, checkpoint=tmp_path, **BRIEF)
    assert list(result.failures) == [0]
    assert result.summary["passed"].all()
    assert not result.passed
    assert "0: ZeroDivisionError" in str(result)
    again = vs.calibrate(tiny, 2, checkpoint=tmp_path, **BRIEF)
    pd.testing.assert_frame_equal(again.ranks, whole.ranks[:2])


def test_a_study_in_which_every_replicate_fails_says_so():
    result = vs.calibrate(tiny, 1, quantities={"mine": lambda draw: np.nan}, **BRIEF)
    assert not result.passed
    assert "'mine' is not finite" in str(result)
    with pytest.raises(ValueError, match="no ranks"):
        result.plot()


def test_a_slow_quantity_lengthens_the_run_up_to_the_cap():
    clock = iter(range(10**6))
    drifts = {"drifts": lambda draw: next(clock)}
    result = vs.calibrate(tiny, 1, quantities=drifts, random_seed=0, **BRIEF | {"max_spacing": 5})
    assert result.runs.loc[0, ["spacing", "capped"]].tolist() == [5, True]
    assert result.details.loc[(0, "drifts"), "pilot_time"] > 5
    assert "1 replicates needed more than max_spacing (100% capped)" in str(result)


def test_a_pilot_too_short_to_trust_does_not_decide_the_cap():
    clock = iter(range(10**6))
    settles = {"settles": lambda draw: min(next(clock), 104)}  # three trials, the truth, one pilot
    result = vs.calibrate(tiny, 1, quantities=settles, random_seed=0, **BRIEF | {"max_spacing": 20})
    assert result.details.loc[(0, "settles"), "pilot_time"] == 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"draws": 50}, "99 or more"),
        ({"replicates": 0}, "replicates"),
        ({"false_alarm": 5}, "false_alarm"),
        ({"chains": 4}, "no use for chains"),
        ({"start": "truth"}, "start must be"),
        ({"quantities": {"log joint": lambda draw: 0}}, "already a quantity"),
        ({"quantities": {"mine": lambda draw: draw.s}}, "one number"),
    ],
)
def test_bad_input_is_refused_before_any_run(keywords, message):
    with pytest.raises(ValueError, match=message):
        vs.calibrate(tiny, **keywords)
