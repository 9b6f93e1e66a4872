from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from tests.command_line import vslda

QUIET = {"cores": 1, "progressbar": False, "verbose": False}
RUN = QUIET | {"tune": 20, "draws": 10, "sweeps": 2, "random_seed": 1}
SUBJECTS = {"sea": "wave tide reef", "farm": "barn plough hay", "sky": "cloud star moon"}


def documents(counts, extra="", seed=0):
    """So many documents on each subject. Those on the sky also use the `extra` words."""
    rng, subjects = np.random.default_rng(seed), np.repeat(list(SUBJECTS), counts)
    words = SUBJECTS | {"sky": f"{SUBJECTS['sky']} {extra}"}
    texts = [" ".join(["the"] * 4 + [*rng.choice(words[x].split(), 16)]) for x in subjects]
    return pd.DataFrame({"text": texts, "desk": subjects, "wet": subjects == "sea"})


OLD, MORE = documents([15, 10, 5]), documents([0, 2, 20], "comet", seed=1)


def subjects(fit):
    return [int(fit.topics[words.split()[0]].idxmax()) for words in SUBJECTS.values()]


@pytest.fixture(scope="module")
def fit():
    return vs.fit(OLD, 3, chains=2, word_cost=0, **RUN).rename({3: "Sky"})


def test_topics_keep_their_numbers_and_names_and_gain_new_words(fit):
    updated = vs.update(fit, MORE, **RUN)
    assert subjects(fit) == [1, 2, 3]
    for result in updated, vs.extend(updated.rename({1: "Sea"}), 2, **QUIET):
        assert subjects(result) == [1, 2, 3]
        assert result.names[3] == "Sky"
        assert result.shares.idxmax() == result.topics["comet"].idxmax() == 3
        assert list(result.corpus.metadata["desk"]) == [*OLD["desk"], *MORE["desk"]]


def test_an_interrupted_update_resumes_to_the_same_fit(fit, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("vslda_ppl.chains.Runner.advance", stop)
        vs.update(fit, MORE, checkpoint=tmp_path, **RUN)
    resumed, whole = vs.resume(tmp_path, **QUIET), vs.update(fit, MORE, **RUN)
    pd.testing.assert_frame_equal(resumed.topics, whole.topics, check_exact=True)
    assert resumed.names[3] == "Sky"


def test_an_update_samples_the_posterior_of_the_joined_corpus():
    old, more = [list("aabbc"), list("ccdd")], [list("aeeeeeeee"), list("bdfffffff")]
    run = QUIET | {"tune": 50, "draws": 1000, "sweeps": 1}
    first = vs.fit(old, 2, word_cost=0, chains=1, random_seed=1, **run)
    fresh = vs.fit(old + more, 2, word_cost=0, chains=1, random_seed=2, **run)

    def distance(fit):
        draws = [x.idata["sample_stats"]["informative_tokens"].values * 1.0 for x in (fit, fresh)]
        return abs(draws[0].mean() - draws[1].mean()) / np.hypot(*map(az.mcse, draws))

    assert distance(vs.update(first, more, random_seed=3, **run)) < 4 < distance(first)


def test_a_default_prior_is_read_afresh_and_a_chosen_one_is_kept():
    updated = vs.update(vs.fit(OLD, 3, chains=1, beta=0.05, **RUN), MORE, **RUN)
    fresh = vs.build_model(updated.corpus, 3, beta=0.05)
    assert updated.settings["model"] == vs.model.settings_of(fresh)


@pytest.mark.parametrize(
    "keywords", [{"keywords": {"Sky": ["star"]}}, {"selection": "none", "background": ["the"]}]
)
def test_other_models_update_too(keywords):
    first = vs.fit(OLD, 3, chains=1, word_cost=0, beta=0.05, **RUN | keywords)
    updated = vs.update(first, MORE, **RUN)
    assert subjects(updated) == subjects(first)
    assert updated.given_names == first.given_names


def test_a_prior_by_word_needs_a_function_that_builds_the_model():
    def model(corpus):
        return vs.build_model(corpus, 3, word_cost=np.zeros(corpus.n_words))

    first = vs.sample(model(vs.Corpus.from_frame(OLD)), chains=1, **RUN)
    with pytest.raises(ValueError, match="word_cost was given by word"):
        vs.update(first, MORE, **RUN)
    assert subjects(vs.update(first, MORE, model, **RUN)) == subjects(first)


@pytest.mark.parametrize(
    ("more", "keywords", "message"),
    [
        ([""], {}, "add no words"),
        (MORE, {"chains": 3}, "leave out chains"),
        (MORE, {"model": lambda _: vs.build_model(OLD, 3)}, "observe the joined corpus"),
    ],
)
def test_bad_updates_are_refused(fit, more, keywords, message):
    with pytest.raises(ValueError, match=message):
        vs.update(fit, more, **keywords)


def test_the_command_writes_the_joined_fit(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(vs, "write_report", lambda fit, path, **_: path.touch())
    monkeypatch.chdir(tmp_path)
    fit.save("old/fit.nc")
    assert vslda("report", "old", "--leave-out", "desk") == 0
    MORE.to_csv("more.csv", index=False)
    command = "update", "old", "more.csv", "--draws", 4, "--cores", 1, "--out"
    assert vslda(*command, "old") == 1
    assert vslda(*command, "new") == 0
    assert vs.load("new/fit.nc").names[3] == "Sky"
    assert len(pd.read_csv("new/documents.csv")) == len(OLD) + len(MORE)
    assert "desk" not in Path("new/prevalence.csv").read_text()
