import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from validation import corpora
from validation.paper import claims, command, evidence, fitting, page, rivals, sources, tables
from validation.paper.folder import Folder
from validation.paper.protocol import QUICK, Protocol
from validation.paper.results import Results
from vslda_ppl.corpus import Corpus

FEATURES = ["--quick", "--cores", "1", "--models", "tfidf", "lsi"]


def test_the_quick_study_runs_whole_and_in_part(tmp_path, capsys):
    work = tmp_path / "work"
    arguments = ["--quick", "--cores", "1", "--work", str(work)]
    assert command.main(arguments) == 0, capsys.readouterr().out
    text = (work / command.PAGE).read_text("utf-8")
    assert text == page.text(Results.read(work / command.RESULTS))
    assert not any(gap in text for gap in ("not run", "incomplete", "nan"))
    images = sorted(path.name for path in (work / "docs" / "images").iterdir())
    assert len(images) == 5
    assert all(f"(images/{name})" in text for name in images)

    lost = work / "NIPS-printed-k50-run2.npz"
    before = Folder(work).record(lost.stem)
    shutil.move(lost, tmp_path)
    assert command.main(["summarise", *arguments]) == 1
    text = page.text(Results.read(work / command.RESULTS))
    assert all(gap in text for gap in ("incomplete", "(1 run)", "under 2 runs"))

    assert command.main(["fit", *arguments]) == 0
    assert "\n1 of " in capsys.readouterr().out
    np.testing.assert_array_equal(Folder(work).record(lost.stem)["topics"], before["topics"])


def test_a_failed_job_fails_the_study_and_is_tried_again(tmp_path, monkeypatch, capsys):
    arguments = [*FEATURES, "--work", str(tmp_path)]
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "perform", lambda *_: 1 / 0)
        assert command.main(arguments) == 1
    assert "ZeroDivisionError" in capsys.readouterr().out
    assert "not run" in (tmp_path / command.PAGE).read_text("utf-8")
    assert command.main(["fit", *arguments]) == 0


def test_a_folder_refuses_another_study(tmp_path):
    folder, protocol = Folder(tmp_path / "work"), Protocol(**QUICK)
    folder.claim_for(protocol, {"NIPS": "a"})
    assert folder.protocol() == protocol
    with pytest.raises(SystemExit, match="differs in: runs, topics"):
        folder.claim_for(Protocol(), {"NIPS": "a"})
    with pytest.raises(SystemExit, match="differs in: corpora"):
        folder.claim_for(protocol, {"NIPS": "b"})
    with pytest.raises(SystemExit, match="other files"):
        Folder(tmp_path).claim_for(protocol, {})
    with pytest.raises(SystemExit, match="holds a trial"):
        command.main(["summarise", "--work", str(folder.path)])


def test_the_full_study_needs_its_corpora(capsys):
    with pytest.raises(SystemExit):
        command.main([])
    assert "needs --data" in capsys.readouterr().err


def test_only_the_full_study_reads_the_reserved_documents(tmp_path, monkeypatch):
    whole = Corpus.from_counts(np.ones((200, 2), int), ["a", "b"])
    monkeypatch.setattr(corpora, "load", lambda *_: whole)
    train, test = sources.load("NIPS", Protocol(), tmp_path)
    assert corpora.is_reserved(test.ids).all()
    assert len(train) + len(test) == len(whole)
    trial = sources.load("NIPS", Protocol(**QUICK), tmp_path)
    assert not any(corpora.is_reserved(part.ids).any() for part in (train, *trial))


def test_jobs_come_run_by_run_with_seeds_of_their_own():
    protocol = Protocol()
    jobs = protocol.jobs()
    assert [job.run for job in jobs] == sorted(job.run for job in jobs)
    seeds = {p.seed_of(job.name) for job in jobs for p in (protocol, replace(protocol, seed=2))}
    assert len(seeds) == 2 * len(jobs)


@pytest.mark.parametrize("name", ["unigram", "mixture", "plsi", "fold-in"])
def test_scores_are_probabilities_except_the_fold_in(name):
    counts = [[9, 1, 0], [0, 2, 9], [0, 0, 0], [7, 3, 1]] * 3
    train = Corpus.from_counts(counts, list("abc")).to_counts().astype(float)
    score, _ = rivals.FITS["plsi" if name == "fold-in" else name](train, 2, 20, 0)[name]
    every_pair = Corpus.from_tokens([[a, b] for a in "abc" for b in "abc"])
    total = np.exp(score(every_pair, pseudo_count=0.1)).sum()
    assert total > 1.1 if name == "fold-in" else total == pytest.approx(1)


def test_the_intervals_are_students_and_welchs():
    a, b = np.array([1.0, 2.0, 4.0, 4.5]), np.array([0.1, 0.3, 0.2])
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert evidence.interval(a, b) == pytest.approx(tuple(welch))
    assert evidence.interval(a) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())


def test_the_jackknife_recovers_each_runs_part_in_its_pairs():
    own = np.array([1.0, 2.0, 4.0, 8.0])
    pairs = pd.Series({(i, j): own[i] + own[j] for i, j in combinations(range(4), 2)})
    np.testing.assert_allclose(evidence.jackknife(pairs), 2 * own)


@pytest.mark.parametrize(
    ("at_25", "at_50", "expected"),
    [
        ([0.80, 0.81, 0.82], [0.80, 0.81, 0.82], "**held** (2/0/0)"),
        ([0.80, 0.81, 0.82], [0.60, 0.61, 0.62], "**did not hold** (1/1/0)"),
        ([0.80, 0.81, 0.82], [0.60, 0.80, 0.90], "**undecided** (1/0/1)"),
        ([0.99], [], "**undecided** (0/0/2)"),
    ],
)
def test_a_verdict_follows_the_spread_over_runs(at_25, at_50, expected):
    lda = [0.70, 0.71, 0.72]
    found = {("flat", 25): at_25, ("flat", 50): at_50, ("symLDA", 25): lda, ("symLDA", 50): lda}
    fits = [
        {"corpus": "20NG", "model": model, "k": k, "run": run, "accuracy": accuracy}
        for (model, k), runs in found.items()
        for run, accuracy in enumerate(runs, 1)
    ]
    results = Results({"protocol": vars(Protocol(**QUICK)), "fits": fits})
    [claim] = (c for c in claims.OF_VSLDA if c.text == "It classifies better than symLDA")
    assert evidence.verdict(claim.cases(results, "flat")) == expected


def test_a_cell_names_its_runs_when_some_are_missing():
    assert tables.spread(np.array([1.0, 3.0]), 1, 2) == "2.0 ± 1.4"
    assert tables.spread(np.array([1.0, 3.0]), 1, 5) == "2.0 ± 1.4 (2 runs)"


def test_the_committed_page_is_what_the_committed_results_generate():
    results = Results.read(command.ROOT / command.RESULTS)
    assert results.protocol == Protocol()
    assert not results.missing
    assert (command.ROOT / command.PAGE).read_text("utf-8") == page.text(results)
