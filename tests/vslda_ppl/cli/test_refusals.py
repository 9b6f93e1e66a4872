"""Mistakes get one line, before any sampling, and cost nobody a file."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

import vslda_ppl as vs
from tests.command_line import contents, vslda
from vslda_ppl.cli import folder
from vslda_ppl.corpus import FORMATS


@pytest.fixture
def refusal(capsys, monkeypatch, finished):
    monkeypatch.setattr("pymc.sample", lambda **_: pytest.fail("It began to sample."))

    def run(*arguments):
        capsys.readouterr()
        assert vslda(*arguments) in (1, 2)
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def test_help_and_early_refusals_import_nothing_slow(tmp_path):
    (tmp_path / "fit.nc").touch()
    script = """
import contextlib, sys
from vslda_ppl.cli import main
for arguments in "--help", "fit --help", "fit x --topics 0", "fit x --topics 2 --out .", "resume x":
    with contextlib.suppress(SystemExit):
        main(arguments.split())
print({"pymc", "arviz", "matplotlib", "pandas", "numba", "numpy"} & set(sys.modules))
open("empty.txt", "w").close()
main("fit empty.txt --topics 2 --out new".split())
print({"pymc", "arviz", "matplotlib", "numba"} & set(sys.modules))
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert run.stdout.splitlines()[-2:] == ["set()", "set()"]
    assert len(run.stderr.splitlines()) == 4


def test_help_names_every_format(capsys):
    assert vslda("fit", "--help") == 0
    assert set(FORMATS) <= set(capsys.readouterr().out.replace(",", " ").split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--topics 0", "--topics"),
        ("--topics 2.5", "whole number"),
        ("--topics 20000", "limit of 10,000"),
        ("--draws -1", "--draws"),
        ("--seed -1", "--seed"),
        ("--word-cost nan", "--word-cost"),
        ("--selection all", "exact"),
        ("--format pdf", "jsonl"),
        ("--text-column body", "body"),
        ("--encoding klingon", "--encoding"),
        ("--min-count 9999", "--min-count"),
        ("--background zebra", "zebra"),
        ("--chain 2", "unrecognized"),
    ],
)
def test_bad_options(refusal, texts, tmp_path, options, cause):
    assert cause in refusal("fit", texts, "--topics", 2, "--out", tmp_path, *options.split())
    assert not contents(tmp_path)


@pytest.mark.parametrize(("text", "cause"), [(None, "no file"), ("", "empty"), ("1\n2", "empty")])
def test_a_missing_or_empty_corpus_leaves_no_folder(refusal, tmp_path, text, cause):
    if text is not None:
        (tmp_path / "in.txt").write_text(text)
    assert cause in refusal("fit", tmp_path / "in.txt", "--topics", 2, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_unwritable_folders(refusal, texts, tmp_path, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    assert "not a folder" in refusal("fit", texts, "--topics", 2, "--out", texts / "out")
    assert "empty string" in refusal("fit", texts, "--topics", 2, "--out", "")
    monkeypatch.setattr(Path, "touch", read_only)  # Permissions do not bind root.
    assert "Read-only" in refusal("fit", texts, "--topics", 2, "--out", tmp_path / "a" / "b")


def test_a_result_is_kept_unless_asked(refusal, texts, copy):
    before = contents(copy)
    assert "--overwrite" in refusal("fit", texts, "--topics", 2, "--out", copy)
    assert "--overwrite" in refusal("demo", "--out", copy)
    assert "--overwrite" in refusal("transform", copy, texts, "--out", copy / "words.csv")
    assert "an input" in refusal("heldout", copy, texts, "--out", copy / "fit.nc", "--overwrite")
    again = "fit", copy / "words.csv", "--topics", 2, "--out", copy, "--overwrite"
    assert "an input" in refusal(*again)
    assert contents(copy) == before


@pytest.mark.parametrize("name", ["words.csv", "report.html", "checkpoint", "checkpoint/model.pt"])
def test_overwrite_spares_files_that_only_share_a_name(refusal, texts, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert "not part of" in refusal("fit", texts, "--topics", 2, "--out", tmp_path, "--overwrite")
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_results_cannot_go_among_the_documents(refusal, tmp_path):
    assert "in the input" in refusal("fit", tmp_path, "--topics", 2, "--out", tmp_path / "out")


def test_one_command_at_a_time(refusal, texts, copy, monkeypatch):
    monkeypatch.setattr(folder, "_LOCK_SECONDS", 0)
    with FileLock(copy / ".vslda.lock"):
        assert "Another vslda" in refusal("resume", copy, "--draws", 2)
        assert "Another vslda" in refusal("fit", texts, "--topics", 2, "--out", copy, "--overwrite")


def test_missing_and_damaged_fits(refusal, texts, copy, tmp_path):
    assert "no fit to resume" in refusal("resume", tmp_path / "nowhere")
    assert "no fit at" in refusal("diagnose", tmp_path)
    (copy / "fit.nc").write_bytes((copy / "fit.nc").read_bytes()[:2000])
    for command in ("diagnose", copy), ("resume", copy), ("heldout", copy, texts):
        assert "truncated" in refusal(*command)


@pytest.mark.parametrize(
    ("options", "cause"),
    [("5 5", "two different"), ("2,20000", "limit"), ("2 3 --test-fraction 1", "between 0 and 1")],
)
def test_bad_grids(refusal, texts, tmp_path, options, cause):
    assert cause in refusal("choose-k", texts, "--out", tmp_path, "--topics", *options.split())


def test_a_fit_too_large_for_memory(refusal, texts, tmp_path):
    line = refusal("fit", texts, "--topics", 2, "--out", tmp_path, "--draws", 10**12)
    assert "GB of memory" in line


def test_a_full_disk_keeps_the_old_result_and_says_how_to_go_on(copy, monkeypatch, capsys):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(copy)
    monkeypatch.setattr(vs.Fit, "save", full)
    assert vslda("resume", copy, "--draws", 1, "--cores", 1) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "No space" in line
    assert line.endswith(f"vslda resume '{copy}'")
    assert before.items() <= contents(copy).items()
