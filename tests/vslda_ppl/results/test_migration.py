"""Files that earlier versions wrote open whole, and go on under the prior that they had."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

import vslda_ppl as vs
from tests.command_line import contents, vslda
from vslda_ppl.chains import State, fitted_model, model_steps
from vslda_ppl.model import defaults

DATA = Path(__file__).parents[2] / "data"
QUIET = {"cores": 1, "progressbar": False, "verbose": False}


@pytest.fixture(autouse=True)
def other_defaults(monkeypatch):
    monkeypatch.setattr(defaults, "ALPHA_PRIOR", (50.0, 1.0))


def assert_under_its_old_prior(fit):
    """The prior's numbers are those that the version which wrote the file computed."""
    model = fit.settings["model"]
    costs = dict(zip(fit.corpus.vocabulary, model["word_cost"], strict=True))
    assert costs["the"] == pytest.approx(0.52198974)
    assert (model["lam"], model["priors"]["alpha"], model["priors"]["tau"]) == (
        0.1,
        [2, 20],
        [1, 1],
    )
    assert fit.settings["sampler"]["search"] == 0
    assert fit.idata["posterior"]["alpha"].max() < 5
    assert fit.corpus.tokenizer("H1N1 Blair's &amp;") == ["h", "n", "blair's", "amp"]


@pytest.mark.parametrize("name", ["format-1.nc", "format-1-prose.nc", "format-2.nc"])
def test_an_old_fit_keeps_its_draws_and_takes_more(name, tmp_path):
    old = vs.load(DATA / name)
    with xr.open_datatree(DATA / name, engine="h5netcdf") as saved:
        for group in "posterior", "sample_stats", "estimates":
            for variable, values in saved[group].variables.items():
                np.testing.assert_array_equal(old.idata[group][variable], values)
    old.save(tmp_path / name)
    longer = vs.extend(vs.load(tmp_path / name), 3, **QUIET)
    before, after = (x.idata["sample_stats"]["log_joint"].values for x in (old, longer))
    np.testing.assert_array_equal(after[:, :-3], before)
    if "prose" in name:
        assert_under_its_old_prior(longer)


def test_an_old_chain_has_the_log_joint_that_it_was_saved_with():
    old = vs.load(DATA / "format-1-prose.nc")
    model = fitted_model(old.settings, old.corpus, None)
    step = model_steps(model)[-1]
    point = State.of_fit(old.idata, 0).point
    step.chain.set_parameters(**step.parts.parameters(point))
    step.chain.set_position(point["s"], point["z"])
    assert step.chain.log_joint() == pytest.approx(
        old.idata["sample_stats"]["log_joint"].values[0, -1]
    )


def test_an_old_checkpoint_is_finished(tmp_path):
    folder = shutil.copytree(DATA / "format-1-checkpoint", tmp_path / "run")
    with np.load(folder / "chain-0.npz") as saved:
        before = saved["history.stats.0.log_joint"], np.exp(saved["history.point.beta_log__"])
    fit = vs.resume(folder, **QUIET)
    assert (fit.n_chains, fit.n_draws) == (2, 300)
    np.testing.assert_array_equal(fit.idata["sample_stats"]["log_joint"][0, :20], before[0])
    np.testing.assert_allclose(fit.idata["posterior"]["beta"][0, :20], before[1])
    assert_under_its_old_prior(fit)
    assert_under_its_old_prior(vs.resume(folder, **QUIET))


def test_a_prior_that_cannot_be_recovered_is_refused_before_anything_is_written(tmp_path, capsys):
    with h5py.File(shutil.copy(DATA / "format-1-prose.nc", tmp_path / "fit.nc"), "r+") as file:
        file.attrs["settings"] = json.dumps(json.loads(file.attrs["settings"]) | {"digest": "0"})
    before = contents(tmp_path)
    assert vs.load(tmp_path / "fit.nc").topics.shape == (3, 48)
    assert vslda("resume", tmp_path, "--draws", 2) == 1
    assert "cannot be recovered" in capsys.readouterr().err
    assert contents(tmp_path) == before
