"""Everything that takes `cluster=`, on real Dask workers that these tests start on loopback."""

import os
import signal
import sys
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pymc as pm
import pytest
import xarray as xr
from distributed import Client, LocalCluster, get_task_stream

import vslda_ppl as vs
from tests.command_line import SHORT, vslda, write_texts
from validation import sbc
from vslda_ppl import cluster, workers

CORPUS = vs.paper_corpus(0, n_documents=30).corpus
RUN = {"chains": 3, "cores": 1, "tune": 4, "draws": 4, "sweeps": 2, "random_seed": 5}
QUIET = {"progressbar": False, "verbose": False}
LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
LOOPBACK |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}  # else it takes port 8787


@pytest.fixture(scope="module")
def client():
    """One daemonic process with two threads. Its nanny replaces it when it dies."""
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **LOOPBACK) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local():
    return fit()


def fit(**keywords):
    return vs.fit(CORPUS, 4, **{"word_cost": 0} | RUN | QUIET | keywords)


def assert_same_draws(left, right):
    for group in "posterior", "sample_stats":
        xr.testing.assert_equal(left.idata[group].dataset, right.idata[group].dataset)
    xr.testing.assert_equal(left.idata["estimates"].dataset, right.idata["estimates"].dataset)


def witness(log, at=0, action=None):
    """A move that notes which process made each draw, and acts in the draw that is logged `at`."""

    def move(chain, rng):
        with log.open("ab", buffering=0) as file:
            file.write(b"%9d\n" % os.getpid())
            if file.tell() == 10 * at:
                action()

    return move


def pids(log):
    return list(map(int, log.read_text().split()))


def test_chains_run_on_the_workers_and_give_the_local_draws(client, local, tmp_path):
    remote = fit(cluster=client, cores=2, moves=[witness(tmp_path / "log")])
    assert_same_draws(remote, local)
    assert pids(tmp_path / "log") == 24 * list(client.run(os.getpid).values())


def test_a_fit_is_extended_through_an_address(client, local):
    longer = vs.extend(fit(draws=3), 1, cluster=client.scheduler.address, **QUIET)
    assert_same_draws(longer, local)


def test_other_steps_and_random_starts_travel_too(client):
    with pm.Model(coords=CORPUS.coords(4)) as model:
        extra = pm.Normal("extra")
        z = vs.Labels("z", 0.1, 0.6, CORPUS.lengths, n_topics=4)
        vs.Words("w", z, vs.Selector("s", 0.5, dims="word"), 0.1, 1.0, observed=CORPUS)

        def run(**keywords):
            step = pm.Slice([extra], compile_kwargs={"mode": "FAST_COMPILE"})
            return vs.sample(
                model, step=step, initvals={"extra": "prior"}, **RUN | QUIET | keywords
            )

        assert_same_draws(run(cluster=client, checkpoint_seconds=0), run())


def test_the_caller_saves_checkpoints_and_sends_them_out_again(
    client, local, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # The worker stays behind, so "run" is not a folder that it sees.
    failing = witness(tmp_path / "first", 14, partial(divmod, 1, 0))
    with pytest.raises(ZeroDivisionError):
        fit(cluster=client, checkpoint="run", checkpoint_seconds=0, moves=[failing])
    saved = sum(np.load(file)["iterations"] for file in tmp_path.glob("run/chain-*.npz"))
    assert 0 < saved < 24
    resumed = vs.resume("run", cluster=client, moves=[witness(tmp_path / "second")], **QUIET)
    assert len(pids(tmp_path / "second")) == 24 - saved
    assert_same_draws(resumed, local)


def test_a_grid_of_k_gives_the_local_table(client, tmp_path):
    choose = partial(vs.choose_k, CORPUS, [2, 3, 4], **RUN | QUIET | {"chains": 2, "cores": 2})
    remote = choose(cluster=client, moves=[witness(tmp_path / "log")])
    pd.testing.assert_frame_equal(remote.table, choose(cores=1).table, check_exact=True)
    assert pids(tmp_path / "log") == 48 * list(client.run(os.getpid).values())


def test_replicates_give_the_local_ranks_and_are_saved(client, tmp_path):
    brief = {"replicates": 3, "tune": 2, "sweeps": 1, "max_spacing": 1, "progressbar": False}
    calibrate = partial(sbc.run_case, "small", cores=1, **brief)
    moves = [witness(tmp_path / "log")]
    remote = calibrate(cluster=client, checkpoint=tmp_path / "study", moves=moves)
    pd.testing.assert_frame_equal(remote.details, calibrate().details)
    assert set(pids(tmp_path / "log")) == set(client.run(os.getpid).values())
    assert len(list(tmp_path.glob("study/replicate-*.json"))) == 3


def test_the_command_line_samples_on_the_cluster(client, tmp_path):
    command = ["fit", write_texts(tmp_path / "texts.csv"), "--topics", 3, "--out", tmp_path / "out"]
    with get_task_stream(client) as stream:
        assert vslda(*command, *SHORT, "--cluster", client.scheduler.address) == 0
    assert len(stream.data) >= 2
    assert vs.load(tmp_path / "out" / "fit.nc").n_chains == 2


def test_a_worker_with_other_versions_is_refused(client, monkeypatch):
    monkeypatch.setattr(cluster, "version", lambda name: "0.0")
    with pytest.raises(ValueError, match=r"this machine has vslda-ppl 0\.0"):
        fit(cluster=client)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_a_worker_killed_in_a_draw_changes_nothing(client, local, tmp_path):
    (victim,) = client.run(os.getpid).values()
    deadly = witness(tmp_path / "log", 14, partial(os.kill, victim, signal.SIGKILL))
    assert_same_draws(fit(cluster=client, checkpoint_seconds=0, moves=[deadly]), local)
    made = pids(tmp_path / "log")
    assert not psutil.pid_exists(victim)
    assert set(made[:14]) == {victim}
    assert made[-1] not in (victim, os.getpid())
    assert 24 < len(made) <= 24 + 3  # The broken draw is made again, and at most one a chain.


def test_a_lost_scheduler_is_named():
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(ConnectionError, match="scheduler was lost"),
        pytest.warns(UserWarning, match="no workers"),
        workers.running(lambda: abs, [1], cluster=empty) as results,
    ):
        empty.close()
        list(results)


@pytest.mark.parametrize("wrong", ["", 4, True])
def test_what_names_no_cluster_is_refused(wrong):
    with pytest.raises(ValueError, match="Dask client or a scheduler's address"):
        fit(cluster=wrong)


def test_without_dask_the_extra_is_named(client, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"vslda-ppl\[dask\]"):
        fit(cluster=client.scheduler.address)
    assert vslda("demo", "--cluster", client.scheduler.address) == 2
    assert "vslda-ppl[dask]" in capsys.readouterr().err
