import json
import multiprocessing
import os
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.synthetic_fits import fit_of, matched_tree, shuffled
from vslda_ppl.fitted import load
from vslda_ppl.results.atomic import replacing
from vslda_ppl.results.storage import FORMAT

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(scope="module")
def fit():
    vocabulary = ["007", "NA", "λόγος", "=1+1", *(f"w{j}" for j in range(31))]
    return fit_of(shuffled(matched_tree(draws=200, vocabulary=vocabulary)))


@pytest.fixture
def path(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def test_a_loaded_fit_is_the_saved_one_and_needs_its_file_no_more(fit, path):
    loaded = load(path)
    path.write_bytes(b"")
    xr.testing.assert_equal(loaded.idata, fit.idata)
    for name, variable in fit.idata["state/chain_0"].variables.items():
        assert loaded.idata["state/chain_0"][name].dtype == variable.dtype
    pd.testing.assert_frame_equal(loaded.topics, fit.topics)
    pd.testing.assert_frame_equal(loaded.documents, fit.documents)
    assert loaded.settings == fit.settings
    assert str(loaded.diagnose()) == str(fit.diagnose())
    assert json.loads(loaded.idata.attrs["versions"])["numpy"] == np.__version__


def test_arviz_opens_the_file(path):
    import arviz as az

    with az.from_netcdf(path) as idata:
        assert idata["posterior"]["s"].dims == ("chain", "draw", "word")
        assert set(az.ess(idata).data_vars) == {"topic_share", "alpha", "tau"}


def test_a_file_is_overwritten_only_on_request(path):
    loaded = load(path)
    loaded.idata.attrs["versions"] = "those that sampled"
    with pytest.raises(FileExistsError, match="overwrite=True"):
        loaded.save(path)
    loaded.save(path, overwrite=True)
    assert load(path).idata.attrs["versions"] == "those that sampled"
    assert list(path.parent.iterdir()) == [path]


def test_truncated_files_are_refused(path):
    whole = path.read_bytes()
    for size in (0, 5, 2000, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="truncated"):
            load(path)


def test_damaged_draws_are_refused(path):
    with h5py.File(path) as file:
        offset = file["posterior/alpha"].id.get_chunk_info(0).byte_offset
    with path.open("r+b") as file:
        file.seek(offset + 100)
        file.write(b"damage")
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_a_newer_format_is_refused(path):
    with h5py.File(path, "r+") as file:
        file.attrs["vslda_format"] = FORMAT + 1
    with pytest.raises(ValueError, match=r"newer.*Upgrade"):
        load(path)


def test_other_files_are_refused(tmp_path):
    xr.Dataset({"x": ("i", [1])}).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    (tmp_path / "words.csv").write_text("word,count\n" * 100)
    for name in ("other.nc", "words.csv"):
        with pytest.raises(ValueError, match="not a vsLDA fit"):
            load(tmp_path / name)
    with pytest.raises(ValueError, match="folder"):
        load(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"missing\.nc"):
        load(tmp_path / "missing.nc")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and resource limits")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_disk_that_fills_up_gives_an_error_and_keeps_the_old_file(fit, path):
    import resource

    def save():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2)
        with pytest.raises(OSError, match="File too large"):
            fit.save(path, overwrite=True)

    before, process = path.read_bytes(), multiprocessing.get_context("fork").Process(target=save)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "new folder" / "words.txt"
    with replacing(target) as temporary:
        temporary.write_text("old")
        assert not target.exists()
    with pytest.raises(KeyboardInterrupt), replacing(target) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert target.read_text() == "old"
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_version_opens(version):
    fit = load(DATA / f"format-{version}.nc")
    assert fit.idata.attrs["vslda_format"] == FORMAT
    np.testing.assert_allclose(fit.topics.sum(axis=1), 1)
    np.testing.assert_allclose(fit.documents.sum(axis=1), 1)
    assert len(fit.inclusion) == fit.corpus.n_words
    assert fit.corpus.ids[7] == "007"
    assert fit.corpus.metadata["year"].tolist() == list(range(1990, 2020))
    assert fit.settings["sampler"]["random_seed"] == 1
    assert fit.idata["posterior"]["s"].shape == (2, 8, 35)
    assert "onverged" in str(fit.diagnose())
