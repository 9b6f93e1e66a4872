"""A real process is killed at each step of a run, and resuming gives the uninterrupted result."""

import multiprocessing
import os
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr

import vslda_ppl as vs
from tests.command_line import RESULT, SHORT, contents, start, visible, vslda

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]


def killed(arguments, method, name, count=1):
    """Run a command in a fork, which skips the imports, and `kill -9` it at a chosen moment.

    That is its `count`th attempt to "replace" or "unlink" the file `name`. A file on its way to
    replace another is first cut in half, as if the kill came while it was written.
    """

    def command():
        usual, calls = getattr(Path, method), []

        def deadly(path, *target, **keywords):
            if (target[0] if target else path).name == name:
                calls.append(path)
                if len(calls) == count:
                    if target:
                        os.truncate(path, path.stat().st_size // 2)
                    os.kill(os.getpid(), signal.SIGKILL)
            return usual(path, *target, **keywords)

        setattr(Path, method, deadly)
        vslda(*arguments, "--checkpoint-seconds", 0)

    process = multiprocessing.get_context("fork").Process(target=command)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def iterations(folder, chain=0):
    file = folder / "checkpoint" / f"chain-{chain}.npz"
    if not file.exists():
        return 0
    with np.load(file) as record:
        return int(record["iterations"])


def assert_same_result(folder, expected):
    assert visible(folder) == RESULT
    ours, theirs = (vs.load(place / "fit.nc").idata for place in (folder, expected))
    for group in "posterior", "sample_stats":
        xr.testing.assert_equal(ours[group].dataset, theirs[group].dataset)
    xr.testing.assert_equal(ours["estimates"].dataset, theirs["estimates"].dataset)
    assert (folder / "words.csv").read_bytes() == (expected / "words.csv").read_bytes()


@pytest.mark.parametrize(
    ("moment", "saved"),
    [
        pytest.param(("replace", "chain-0.npz", 5), (3, 3), id="in tuning"),
        pytest.param(("replace", "chain-1.npz", 11), (10, 9), id="in sampling"),
        pytest.param(("replace", "fit.nc"), (12, 12), id="writing fit.nc"),
        pytest.param(("unlink", "chain-1.npz"), None, id="removing the checkpoint"),
    ],
)
def test_a_killed_fit_resumes_exactly(texts, finished, tmp_path, moment, saved):
    killed(["fit", texts, "--topics", 3, "--out", tmp_path, *SHORT], *moment)
    assert saved in (None, (iterations(tmp_path, 0), iterations(tmp_path, 1)))
    assert vslda("resume", tmp_path, "--cores", 1) == 0
    assert_same_result(tmp_path, finished)


def test_a_fit_killed_before_it_could_sample_is_simply_run_again(texts, finished, tmp_path, capsys):
    command = ["fit", texts, "--topics", 3, "--out", tmp_path, *SHORT]
    killed(command, "replace", "corpus.nc")
    assert vslda("resume", tmp_path) == 1
    assert "run it again" in capsys.readouterr().err
    assert vslda(*command) == 0
    assert_same_result(tmp_path, finished)


def test_a_killed_overwrite_keeps_the_old_result_until_the_new_exists(texts, copy, capsys):
    before = contents(copy)
    command = ["fit", texts, "--topics", 2, "--out", copy, *SHORT]
    killed([*command, "--overwrite"], "replace", "fit.nc")
    assert before.items() <= contents(copy).items()
    for refused in command, ["resume", copy, "--draws", 5]:
        assert vslda(*refused) == 1
        assert "unfinished" in capsys.readouterr().err
    assert vslda("diagnose", copy) == 0
    assert "earlier fit" in capsys.readouterr().err

    killed(["resume", copy, "--cores", 1], "replace", "prevalence.csv")
    assert visible(copy) & RESULT == {"fit.nc"}  # No table of the old fit lies beside the new.
    assert vslda("resume", copy, "--cores", 1) == 0
    assert (copy / "report.html").read_text() == "2 topics, 6 draws"
    assert visible(copy) == RESULT


def test_an_extension_killed_while_it_starts_samples_only_the_new_draws(texts, finished, tmp_path):
    assert vslda("fit", texts, "--topics", 3, "--out", tmp_path, *SHORT, "--draws", 4) == 0
    more = ["resume", tmp_path, "--draws", 2, "--cores", 1]
    killed(more, "replace", "chain-1.npz")
    killed(more, "replace", "chain-1.npz", 3)
    assert iterations(tmp_path, 1) == 11
    assert vslda("resume", tmp_path, "--cores", 1) == 0
    assert_same_result(tmp_path, finished)


def test_resuming_a_finished_fit_writes_only_what_is_missing(copy):
    (copy / "topics.csv").write_text("edited")
    before = contents(copy)
    (copy / "words.csv").unlink()
    assert vslda("resume", copy) == 0
    assert contents(copy) == before


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_ctrl_c_and_kills_with_parallel_chains(texts, finished, tmp_path, capfd):
    """Ctrl-C to a new interpreter; then a kill of one worker; then a kill of the parent alone."""
    out, expected = tmp_path / "out", tmp_path / "expected"
    fit = ["fit", texts, "--topics", 3, *SHORT, "--tune", 100, "--draws", 100]
    running = ["--cores", 2, "--checkpoint-seconds", 0]

    def progress(process):
        done = iterations(out)
        wait_until(lambda: iterations(out) > done or not is_alive(process))
        return process.children()

    def as_in_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = start(*fit, "--out", out, *running, preexec_fn=as_in_a_terminal)
    workers = progress(psutil.Process(command.pid))
    os.killpg(command.pid, signal.SIGINT)
    printed, complaint = command.communicate()
    assert command.returncode == 130
    assert "Corpus: 40 documents" in printed
    assert complaint.startswith("vslda: interrupted.")
    assert complaint.endswith(f"vslda resume {out}\n")

    def resume():
        raise SystemExit(vslda("resume", out, *running))

    for victim, status in ("worker", 1), ("parent", -signal.SIGKILL):
        process = multiprocessing.get_context("fork").Process(target=resume)
        process.start()
        workers += progress(psutil.Process(process.pid))
        os.kill(workers[-1].pid if victim == "worker" else process.pid, signal.SIGKILL)
        process.join()
        assert process.exitcode == status
    assert "process was killed" in capfd.readouterr().err
    assert len(workers) >= 6
    wait_until(lambda: not any(map(is_alive, workers)))

    assert vslda("resume", out, "--cores", 2) == 0
    assert vslda(*fit, "--out", expected) == 0
    assert_same_result(out, expected)
