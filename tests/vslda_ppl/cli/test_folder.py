"""What a command may not destroy in the folder of a fit."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

import vslda_ppl as vs
from tests.command_line import RESULT, contents, start, visible, vslda
from vslda_ppl.chains import Runner
from vslda_ppl.cli.folder import Folder

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
MORE = "--draws", 1, "--cores", 1


def test_a_refused_overwrite_keeps_the_checkpoint(texts, tmp_path, capsys):
    shutil.copytree(Path(__file__).parents[2] / "data/format-1-checkpoint", tmp_path / "checkpoint")
    before = contents(tmp_path)
    command = "fit", texts, "--topics", 2, "--out", tmp_path, "--overwrite"
    assert vslda(*command, "--draws", 10**12) == 1
    assert "GB of memory" in capsys.readouterr().err
    assert contents(tmp_path) == before
    assert vslda(*command, *MORE, "--tune", 1) == 0
    assert visible(tmp_path) == RESULT


def test_more_draws_keep_a_table_that_was_edited(copy, capsys):
    for edit, kept in ("first", "topics-old.csv"), ("second", "topics-old-2.csv"):
        (copy / "topics.csv").write_text(edit)
        assert vslda("resume", copy, *MORE) == 0
        assert kept in capsys.readouterr().out
        assert (copy / kept).read_text() == edit
        assert "probability" in (copy / "topics.csv").read_text()
    assert visible(copy) == RESULT | {"topics-old.csv", "topics-old-2.csv"}


@POSIX
def test_more_draws_keep_private_files_private(copy):
    modes = dict.fromkeys(RESULT, 0o600) | {"report.html": 0o644, "words.csv": 0o660}
    for name, mode in modes.items():
        (copy / name).chmod(mode)
    (copy / "documents.csv").unlink()
    assert vslda("resume", copy, *MORE) == 0
    assert {name: stat.S_IMODE((copy / name).stat().st_mode) for name in RESULT} == modes


def test_a_failed_extension_does_not_block_the_folder(copy, monkeypatch):
    def fail(*_):
        raise ValueError("This chain cannot go on.")

    before = contents(copy)
    with monkeypatch.context() as patch:
        patch.setattr(Runner, "restore", fail)
        assert vslda("resume", copy, *MORE) == 1
    assert contents(copy) == before
    assert vslda("resume", copy, *MORE) == 0
    assert vs.load(copy / "fit.nc").n_draws == 7


def test_advice_is_quoted_for_the_shell_of_windows(monkeypatch):
    path = Path("R&D results")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        command = Folder(path).resume_command
    assert command == 'vslda resume "R&D results"'


def test_an_unwritable_folder_is_tried_once(texts, tmp_path, monkeypatch, capsys):
    def refuse(path, *_, **__):
        tried.append(path)
        assert len(tried) == 1
        raise PermissionError(13, "Access is denied")

    tried = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        assert vslda("fit", texts, "--topics", 2, "--out", tmp_path / "out") == 1
    assert f"Cannot write in {tmp_path}" in capsys.readouterr().err


@POSIX
def test_a_command_needs_no_writable_home(finished, texts, tmp_path):
    unset = "PYTENSOR_FLAGS", "MPLCONFIGDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"
    variables = {name: x for name, x in os.environ.items() if name not in unset}
    variables |= {
        "HOME": str(texts / "home"),
        "TMPDIR": str(tmp_path),
    }  # Not even root can make it.
    command = start("diagnose", finished, env=variables)
    assert command.communicate()[1] == ""
    assert command.returncode == 0
    assert not list(tmp_path.iterdir())
