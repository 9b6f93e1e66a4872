import io
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import vslda_ppl as vs
from tests.command_line import RESULT, SHORT, contents, read_rows, visible, vslda
from vslda_ppl.cli.destinations import unused
from vslda_ppl.report import write_report


def test_fit_gives_the_draws_of_the_library(finished, texts):
    assert visible(finished) == RESULT
    length = {"chains": 2, "cores": 1, "tune": 6, "draws": 6, "sweeps": 2}
    expected = vs.fit(vs.read_corpus(texts), 3, random_seed=3, progressbar=False, **length)
    pd.testing.assert_frame_equal(vs.load(finished / "fit.nc").topics, expected.topics)


def test_overwrite_with_reader_and_model_options(copy, tmp_path, capsys):
    (copy / "notes.txt").write_text("mine")
    source = tmp_path / "in.data"
    source.write_bytes("007;Thé B2B Thé of once\n008;\n009;B2B of Thé of\n".encode("cp1252"))
    reading = "--format csv --no-header --text-column 2 --id-column 1 --encoding cp1252"
    model = "--pretokenized --min-count 2 --word-cost 0.1 --informative Thé B2B --background of"
    options = [*reading.split(), *model.split(), *SHORT]
    assert vslda("fit", source, "--topics", 2, "--out", copy, "--overwrite", *options) == 0

    printed = capsys.readouterr().out
    for part in "1 empty document", "pruned: 1 word", "Thé", f"vslda resume '{copy}' --draws":
        assert part in " ".join(printed.split())
    assert visible(copy) == {*RESULT, "notes.txt"}
    assert (copy / "background_words.txt").read_text() == "of\n"
    rows = read_rows(copy / "documents.csv")
    assert [row["id"] for row in rows] == ["007", "008", "009"]
    assert [row["empty"] for row in rows] == ["False", "True", "False"]
    assert vs.load(copy / "fit.nc").settings["model"]["word_cost"] == 0.1


TWENTY = "\n".join(f"tea {'cake' if d % 2 else 'scone'} {'abcde'[d % 5]}" for d in range(20))


@pytest.mark.parametrize(
    ("text", "n_topics"),
    [(TWENTY, 200), (TWENTY, 1), ("tea and cake and tea", 2), ("tea\ntea tea", 2)],
    ids=["200 topics", "one topic", "one document", "one word"],
)
def test_extreme_shapes_give_finite_results(tmp_path, monkeypatch, capsys, text, n_topics):
    monkeypatch.setattr(vs, "write_report", write_report)
    (tmp_path / "in.txt").write_text(text)
    assert vslda("fit", tmp_path / "in.txt", "--topics", n_topics, "--out", tmp_path, *SHORT) == 0
    assert capsys.readouterr().err == ""
    check_finite(tmp_path, n_topics)


def test_tiny_priors_give_finite_results(texts, tmp_path):
    priors = dict.fromkeys(["alpha", "beta", "gamma", "lam", "tau"], 1e-6)
    length = {"chains": 2, "cores": 1, "tune": 6, "draws": 6, "progressbar": False}
    vs.fit(vs.read_corpus(texts), 3, random_seed=0, **priors, **length).save(tmp_path / "fit.nc")
    assert vslda("resume", tmp_path) == 0
    check_finite(tmp_path, 3)


def check_finite(folder, n_topics):
    assert visible(folder) >= RESULT
    proportions = pd.read_csv(folder / "documents.csv").filter(regex="^topic_")
    assert proportions.shape[1] == n_topics
    np.testing.assert_allclose(proportions.sum(axis=1, skipna=False), 1, atol=1e-5)
    assert pd.read_csv(folder / "words.csv")["p_informative"].between(0, 1).all()
    assert pd.read_csv(folder / "topics.csv")["probability"].between(0, 1).all()
    assert pd.read_csv(folder / "topic_summary.csv")["share"].sum() == pytest.approx(1)
    assert "nan%" not in (folder / "report.html").read_text(encoding="utf-8")


def test_the_quick_start_leads_to_a_named_report(tmp_path, monkeypatch):
    monkeypatch.setattr(vs, "write_report", write_report)
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[3] / "docs" / "quickstart.md").read_text(encoding="utf-8")
    exec(page.split("```python\n")[1].partition("```")[0], {})
    fitting, naming, _ = page.split("```sh\n")[1].partition("```")[0].splitlines()
    assert vslda(*shlex.split(fitting)[1:], *SHORT) == vslda(*shlex.split(naming)[1:]) == 0
    report = Path("results/report.html").read_text(encoding="utf-8")
    for part in "What guests write about", "Getting there", "Harbour", "Topics by <bdi>date":
        assert part in report
    table = pd.read_csv("results/prevalence.csv")
    assert set(table["column"]) == {"hotel", "date"}
    assert set(table["name"]) == {"Food", "Rooms", "Getting there"}


def test_names_and_left_out_columns_outlast_later_commands(copy):
    assert read_rows(copy / "prevalence.csv")
    assert vslda("report", copy, "--name", "2=Tea = cake", "--leave-out", "YEAR") == 0
    assert vslda("report", copy, "--name", "3=Rooms") == 0
    assert vslda("resume", copy, "--draws", 2, "--cores", 1) == 0
    assert [row["name"] for row in read_rows(copy / "topic_summary.csv")][1:] == [
        "Tea = cake",
        "Rooms",
    ]
    assert not read_rows(copy / "prevalence.csv")
    assert vslda("report", copy, "--by", "year") == 0
    assert read_rows(copy / "prevalence.csv")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--name Tea", "a number and a name"),
        ("--name 4=Tea", "no topic 4"),
        ("--name 1=Tea --leave-out yaer", "no metadata column 'yaer'"),
    ],
)
def test_a_mistaken_report_changes_nothing(copy, capsys, options, cause):
    before = contents(copy)
    assert vslda("report", copy, *options.split()) != 0
    assert cause in capsys.readouterr().err
    assert contents(copy) == before


def test_diagnose_takes_a_folder_or_a_file(finished, capsys):
    for place in finished, finished / "fit.nc":
        assert vslda("diagnose", place) == 0
        printed = capsys.readouterr().out
        assert "Not converged: the run is too short (2 chains of 6 draws)." in printed
        assert f"vslda resume {finished}" in printed


def test_transform(finished, tmp_path, capsys):
    fit = vs.load(finished / "fit.nc")
    word = fit.top_words(1)["word"][0]
    new = tmp_path / "new.csv"
    new.write_text(f"id,text\n007,{word} {word} zebra\n=8,zebra\n9,\n")
    assert vslda("transform", finished, new) == 0
    printed = capsys.readouterr()
    assert "vocabulary: 2 of 4" in printed.err
    assert vslda("transform", finished, new, "--out", tmp_path / "out.csv") == 0
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig") == printed.out

    table = pd.read_csv(io.StringIO(printed.out), dtype={"id": str})
    assert table["id"].tolist() == ["007", "'=8", "9"]
    assert table["n_unknown"].tolist() == [1, 1, 0]
    assert table["no_informative_word"].tolist() == [False, True, True]
    expected = fit.transform(vs.read_corpus(new), details=True)[[1, 2, 3]]
    np.testing.assert_allclose(table.filter(regex="^topic_"), expected, atol=1e-7)


def test_heldout(finished, texts, tmp_path, capsys):
    options = "--method", "left-to-right", "--particles", 16, "--out", tmp_path / "scores.csv"
    assert vslda("heldout", finished, texts, *options) == 0
    fit = vs.load(finished / "fit.nc")
    expected = fit.heldout(vs.read_corpus(texts), method="left-to-right", particles=16)
    assert str(expected) in capsys.readouterr().out
    total = pd.read_csv(tmp_path / "scores.csv")["log_likelihood"].sum()
    assert total == pytest.approx(expected.total)


def test_choose_k(texts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert vslda("choose-k", texts, "--topics", "4,1", "--selection", "none", *SHORT) == 0
    assert "Chosen: K = " in capsys.readouterr().out
    table = pd.read_csv("vslda-choose-k/choose_k.csv")
    assert table["n_topics"].tolist() == [1, 4]
    assert table["informative_words"].tolist() == [35, 35]
    assert imread("vslda-choose-k/choose_k.png").std() > 0


def test_demo_recovers_the_truth_and_spares_an_earlier_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(vs, "write_report", write_report)
    monkeypatch.setattr(vs, "fit", partial(vs.fit, chains=2, draws=30))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vslda-demo").mkdir()
    (tmp_path / "vslda-demo" / "fit.nc").touch()
    assert vslda("demo", "--cores", 1) == 0
    printed, folder = capsys.readouterr().out, tmp_path / "vslda-demo-2"
    assert "found 10 of the 10 planted, and 0 others" in printed
    assert printed.count("5 of 5") == 10
    assert visible(folder) == {*RESULT, "figure1.png"}
    stop_list = (folder / "background_words.txt").read_text().split()
    assert sorted(stop_list) == vs.paper_corpus().background
    assert imread(folder / "figure1.png").std() > 0
    assert unused("vslda-demo").name == "vslda-demo-3"
