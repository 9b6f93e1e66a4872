import json
import multiprocessing
import os
import select
import signal
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from dataclasses import make_dataclass

import joblib
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from joblib.externals.loky import get_reusable_executor
from pymc.step_methods.compound import BlockedStep

import vslda_ppl as vs
from custom_steps import limits
from vslda_ppl.chains.state import flatten, unflatten
from vslda_ppl.sampling import running

CORPUS = vs.paper_corpus(0, n_documents=30).corpus
RUN = {"chains": 2, "cores": 1, "tune": 6, "draws": 6, "sweeps": 3, "random_seed": 5}
QUIET = {"progressbar": False, "verbose": False}
POSIX = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")


def fit(**keywords):
    return vs.fit(CORPUS, 4, **{"word_cost": 0} | RUN | QUIET | keywords)


def assert_same_draws(left, right):
    for group in ("posterior", "sample_stats"):
        ours, theirs = (x.idata[group].to_dataset() for x in (left, right))
        timings = [name for name in ours if "perf_counter" in name or "process_time" in name]
        xr.testing.assert_equal(ours.drop_vars(timings), theirs.drop_vars(timings))
    np.testing.assert_array_equal(left.topics, right.topics)


class StopAt:
    """A move that presses Ctrl-C at its nth call, and otherwise does nothing."""

    def __init__(self, call=0):
        self.left = call

    def __call__(self, chain, rng):
        self.left -= 1
        if self.left == 0:
            os.kill(os.getpid(), signal.SIGINT)


@pytest.fixture(scope="module")
def reference():
    return fit()


@POSIX
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_one_seed_gives_the_same_draws_on_any_cores(reference, capsys):
    assert_same_draws(fit(cores=2, progressbar=True, mp_ctx="fork"), reference)
    assert "12/12 sampling" in capsys.readouterr().err


def printed_by_script(folder, method, body):
    start = f"import multiprocessing\nmultiprocessing.set_start_method({method!r})\n"
    (folder / "script.py").write_text(start + body if method else body)
    done = subprocess.run([sys.executable, folder / "script.py"], capture_output=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


def test_a_script_needs_no_main_guard_under_spawn(reference, tmp_path):
    body = f"""import vslda_ppl as vs
corpus = vs.paper_corpus(0, n_documents=30).corpus
fit = vs.fit(corpus, 4, word_cost=0, **{RUN | QUIET | {"cores": 2}})
print(fit.idata["sample_stats"]["log_joint"].values.tolist())"""
    expected = reference.idata["sample_stats"]["log_joint"].values.tolist()
    assert printed_by_script(tmp_path, "spawn", body) == expected


@POSIX
def test_workers_need_no_main_guard_under_forkserver(tmp_path):
    body = """from vslda_ppl import workers
with workers.running(lambda: abs, [-1, -2], cores=2) as results:
    print(sorted(results))"""
    assert printed_by_script(tmp_path, "forkserver", body) == [1, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
@pytest.mark.parametrize("threaded", [False, True])
def test_workers_are_forks_unless_another_thread_runs(threaded, tmp_path):
    body = f"""import sys, threading
from vslda_ppl import workers
sys.inherited = 1
if {threaded}:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
with workers.running(lambda: lambda x: getattr(sys, x, 0), ["inherited"], cores=2) as results:
    print(list(results))"""
    assert printed_by_script(tmp_path, None, body) == [not threaded]


def test_a_worker_of_joblib_can_run_chains_in_parallel(reference):
    call = joblib.delayed(vs.fit)(CORPUS, 4, word_cost=0, **RUN | QUIET | {"cores": 2})
    try:
        assert_same_draws(joblib.Parallel(2)([call])[0], reference)
    finally:
        get_reusable_executor().shutdown()


@POSIX
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_daemon_runs_its_chains_by_itself(reference):
    def compare():
        assert_same_draws(fit(cores=2), reference)

    process = multiprocessing.get_context("fork").Process(target=compare, daemon=True)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_chains_and_seeds_differ(reference):
    first, second = reference.idata["sample_stats"]["log_joint"].values
    other = fit(random_seed=6).idata["sample_stats"]["log_joint"].values
    assert not {*first} & {*second, *other.ravel()}


def test_a_run_without_a_seed_records_one_that_repeats_it():
    first = fit(random_seed=None)
    assert_same_draws(first, fit(random_seed=first.settings["sampler"]["random_seed"]))


def test_z_is_stored_only_when_asked_and_changes_no_draw(reference):
    kept = fit(keep_z=True)
    assert "z" not in reference.idata["posterior"]
    z, s = (kept.idata["posterior"][name].values for name in "zs")
    np.testing.assert_array_equal(z > 0, s[:, :, CORPUS.words])
    np.testing.assert_array_equal(s, reference.idata["posterior"]["s"])


def test_means_equal_those_recomputed_from_the_stored_labels():
    kept = fit(keep_z=True, chains=1, alpha=0.3, beta=0.2, gamma=2.0)
    docs = np.repeat(np.arange(CORPUS.n_documents), CORPUS.lengths)
    draws = {"phi": [], "theta": [], "psi": []}
    for s, z in zip(*(kept.idata["posterior"][name].values[0] for name in "sz"), strict=True):
        n_kj, n_dk = np.zeros((5, 35)), np.zeros((30, 5))
        np.add.at(n_kj, (z, CORPUS.words), 1)
        np.add.at(n_dk, (docs, z), 1)
        weights = {"phi": (n_kj[1:] + 0.2) * s, "theta": n_dk[:, 1:] + 0.3}
        for name, x in (weights | {"psi": (n_kj[0] + 2) * (1 - s)}).items():
            draws[name].append(x / x.sum(axis=-1, keepdims=True))
    for name, values in draws.items():
        np.testing.assert_allclose(kept.idata["estimates"][name][0], np.mean(values, 0), atol=1e-6)


def test_labels_that_switch_within_a_chain_are_not_blended():
    def rotate(chain, rng):
        labels = chain.labels()
        chain.set_position(chain.counts.s, np.where(labels > 0, labels % 2 + 1, 0))

    texts = [["a", "b"] * 20, ["c", "d"] * 20] * 10
    options = RUN | QUIET | {"selection": "none", "alpha": 0.1, "beta": 0.01, "tune": 20}
    topics = vs.fit(texts, 2, moves=[rotate], **options).topics
    assert sorted((topics["a"] + topics["b"]).round(1)) == [0, 1]


@pytest.mark.parametrize("call", [3, 9, 16, 23], ids=lambda n: f"draw {n} of 24")
def test_an_interrupted_run_resumes_to_the_same_draws(reference, tmp_path, call):
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=tmp_path, checkpoint_seconds=0, moves=[StopAt(call)])
    counter = StopAt()
    assert_same_draws(vs.resume(tmp_path, cores=1, moves=[counter], **QUIET), reference)
    assert -counter.left == 24 - (call - 1)


@POSIX
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_end_with_a_killed_parent_and_its_other_forks_do_not():
    def parent():
        fit()
        if not os.fork():  # The user's own child answers one message, and then ends.
            os.close(held), os.close(ask)
            os.write(answer, os.read(asked, 1))
            os._exit(0)
        pid = os.getpid()
        moves = [lambda *_: os.getppid() == pid and os.kill(pid, signal.SIGKILL)]
        fit(chains=3, cores=2, mp_ctx="fork", moves=moves)

    (released, held), (asked, ask), (answered, answer) = os.pipe(), os.pipe(), os.pipe()
    process = multiprocessing.get_context("fork").Process(target=parent)
    process.start()
    os.close(held), os.close(answer)
    # A pipe ends when the last process that inherited it does.
    ended = select.select([released], [], [], 120)[0]
    os.write(ask, b"?")
    assert ended
    assert os.read(answered, 1) == b"?"
    process.join()
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize("instead", [None, SystemError], ids=["swallowed", "SystemError"])
def test_ctrl_c_is_not_lost_in_a_library_that_catches_it(monkeypatch, instead):
    def careless(*arguments, **keywords):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        if instead:
            raise instead
        return usual(*arguments, **keywords)

    usual, counter = running.model_steps, StopAt()
    monkeypatch.setattr(running, "model_steps", careless)
    with pytest.raises(KeyboardInterrupt):
        fit(moves=[counter])
    assert counter.left >= -1
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(("presses", "finished"), [(1, [True]), (2, [])])
def test_ctrl_c_waits_for_the_draw_unless_pressed_twice(presses, finished):
    def move(chain, rng):
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        draws.append(True)

    draws = []
    with pytest.raises(KeyboardInterrupt):
        fit(moves=[move])
    assert draws == finished


def test_a_users_step_with_no_declared_state_keeps_its_random_numbers(tmp_path):
    class Independent(BlockedStep):
        stats_dtypes_shapes = {"acceptance": (float, [])}  # noqa: RUF012

        def __init__(self, vars, **_):
            self.vars, self.rng = [model.rvs_to_values[x] for x in vars], np.random.default_rng()

        def step(self, point):
            return point | {"extra": np.array(self.rng.normal())}, [{"acceptance": 1.0}]

    with vs.build_model(CORPUS, 4, word_cost=0) as model:
        keywords = RUN | QUIET | {"step": Independent([pm.Normal("extra")])}
        whole = vs.sample(**keywords)
        assert_same_draws(vs.sample(checkpoint=tmp_path, checkpoint_seconds=0, **keywords), whole)
    assert len(np.unique(whole.idata["posterior"]["extra"])) == 12
    assert whole.idata["sample_stats"]["acceptance"].shape == (2, 6, 2)


@pytest.mark.parametrize("saved", [{}, {"best": np.arange(3)}, {"a": np.ones(2), "round": 2}])
@pytest.mark.parametrize("fresh", [{}, {"other": np.zeros(1)}])
def test_a_dict_in_a_steps_state_is_restored_whatever_its_keys(saved, fresh):
    state = make_dataclass("StepState", ["arrays"])
    restored = unflatten(state(fresh), "0", flatten(state(saved), "0"))
    np.testing.assert_equal(restored.arrays, saved)


def test_one_long_word_does_not_make_every_word_long(tmp_path):
    corpus = vs.Corpus.from_tokens([["x" * 10_000], [f"w{j}" for j in range(2000)]])
    tracemalloc.start()
    try:
        vs.fit(corpus, 2, word_cost=0, **RUN | QUIET | {"tune": 0}).save(tmp_path / "fit.nc")
        loaded = vs.load(tmp_path / "fit.nc")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(loaded.idata["posterior"]["word"].values) == list(corpus.vocabulary)
    assert peak < 4 * 10_000 * 2000 / 2  # half of one array of fixed width


def test_a_saved_fit_takes_more_draws(reference, tmp_path):
    fit(draws=2).save(tmp_path / "fit.nc")
    assert_same_draws(vs.extend(vs.load(tmp_path / "fit.nc"), 4, cores=1, **QUIET), reference)


def test_nuts_continues_exactly_too(tmp_path):
    with pm.Model(coords=CORPUS.coords(4)) as model:
        z = vs.Labels("z", pm.LogNormal("alpha"), 0.6, CORPUS.lengths, n_topics=4)
        vs.Words("w", z, vs.Selector("s", 0.5, dims="word"), 0.1, 1.0, observed=CORPUS)
    whole = vs.sample(model, **RUN | QUIET)
    with pytest.raises(KeyboardInterrupt):
        keywords = {"checkpoint": tmp_path, "checkpoint_seconds": 0, "moves": [StopAt(4)]}
        vs.sample(model, **RUN | QUIET | keywords | {"draws": 3})
    with pytest.raises(ValueError, match="model of your own"):
        vs.resume(tmp_path, moves=[StopAt()])
    keywords = QUIET | {"model": model, "cores": 1, "moves": [StopAt()]}
    assert_same_draws(vs.extend(vs.resume(tmp_path, **keywords), 3, **keywords), whole)


@pytest.mark.parametrize("change", [{"random_seed": 6}, {"beta": 0.5}, {"tune": 7}, {"draws": 5}])
def test_another_run_cannot_take_over_a_checkpoint(tmp_path, change):
    fit(checkpoint=tmp_path, chains=1)
    with pytest.raises(FileExistsError, match="holds work that differs in"):
        fit(checkpoint=tmp_path, chains=1, **change)


@pytest.mark.parametrize("name", ["chain-0.npz", "run.json", "corpus.nc"])
def test_a_damaged_checkpoint_is_named(tmp_path, name):
    fit(checkpoint=tmp_path, chains=1)
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size - 100)
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        vs.resume(tmp_path, **QUIET)


def test_a_run_goes_on_only_with_its_own_model_and_settings(reference):
    with pytest.raises(ValueError, match="not the model"):
        vs.extend(reference, 1, vs.build_model(CORPUS, 4, word_cost=0, selection="paper"))
    with pytest.raises(ValueError, match="leave out sweeps"):
        vs.extend(reference, 1, sweeps=4)


def test_lda_with_fixed_priors_has_no_variable_to_store():
    result = fit(selection="none", alpha=0.1, beta=0.1)
    assert result.inclusion.eq(1).all()
    assert result.idata["posterior"]["s"].shape == (2, 6, 35)


def test_minka_holds_the_priors_after_tuning():
    posterior = fit(minka=True).idata["posterior"]
    assert np.ptp(posterior["beta"].values, axis=1) == pytest.approx(0, abs=1e-12)
    assert np.ptp(posterior["tau"].values, axis=1).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"chains": 0}, "chains must"),
        ({"draws": 0}, "draws must"),
        ({"tune": -1}, "tune must"),
        ({"sweeps": 1.5}, "sweeps must"),
        ({"particles": 0}, "particles must"),
        ({"random_seed": -1}, "random_seed must"),
        ({"start": "lda"}, "start must"),
        ({"draws": 10**12}, "GB of memory"),
        ({"start": "point", "initvals": {"z": np.full(CORPUS.n_tokens, 9)}}, "from 1 to K"),
    ],
)
def test_bad_arguments_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        fit(**keywords)


def test_plain_pm_sample_warns_of_a_large_trace_and_ours_does_not(monkeypatch, recwarn):
    monkeypatch.setattr(limits, "LARGE_TRACE", 1000)
    fit()
    assert not [w for w in recwarn if "stores z" in str(w.message)]
    with vs.build_model(CORPUS, 4), pytest.warns(UserWarning, match="stores z"):
        pm.sample(2, tune=2, chains=1, quiet=True, compute_convergence_checks=False)


def test_a_changed_prior_in_a_users_model_cannot_take_over_a_checkpoint(tmp_path):
    def run(scale):
        with pm.Model(coords=CORPUS.coords(4)) as model:
            extra = pm.Normal("extra", 0, scale)
            z = vs.Labels("z", 0.1, 0.6, CORPUS.lengths, n_topics=4)
            vs.Words("w", z, vs.Selector("s", 0.5, dims="word"), 0.1, 1.0, observed=CORPUS)
            return vs.sample(model, step=pm.Slice([extra]), checkpoint=tmp_path, **RUN | QUIET)

    assert_same_draws(run(1.0), run(1.0))
    with pytest.raises(FileExistsError):
        run(2.0)


def test_an_option_may_be_a_numpy_number():
    assert fit(chains=1, particles=np.int64(2)).settings["sampler"]["particles"] == 2


def test_means_of_every_third_draw_are_the_same_after_more_draws_as_in_one_run(monkeypatch):
    corpus = vs.paper_corpus(0).corpus
    run = {"chains": 1, "cores": 1, "tune": 0, "sweeps": 1, "random_seed": 1}
    quiet = {"progressbar": False, "verbose": False}
    each = vs.fit(corpus, 4, draws=8, **run, **quiet)
    monkeypatch.setattr("vslda_ppl.chains.runner.TOPICS_A_DRAW", 2)
    whole, seven, part = (vs.fit(corpus, 4, draws=n, **run, **quiet) for n in (8, 7, 5))
    extended = vs.extend(part, draws=3, cores=1, **quiet)
    for same in (extended, seven):
        np.testing.assert_allclose(
            np.sort(same.idata["estimates"]["phi"], axis=1),
            np.sort(whole.idata["estimates"]["phi"], axis=1),
            atol=1e-6,
        )
    np.testing.assert_allclose(extended.summary()["share"], whole.summary()["share"])
    np.testing.assert_allclose(whole.idata["estimates"]["phi"].sum("word"), 1, atol=1e-5)
    assert not np.allclose(each.topics, whole.topics, atol=1e-4)
