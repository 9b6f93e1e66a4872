import shutil

import pytest

import vslda_ppl as vs
from tests.command_line import SHORT, vslda, write_texts


def write_outline(fit, path, **_):
    path.write_text(f"{fit.n_topics} topics, {fit.n_draws} draws")


@pytest.fixture(scope="module", autouse=True)
def quick_report():
    """The real report takes most of a small fit's time. The demo's test writes it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vs, "write_report", write_outline)
        yield


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return write_texts(tmp_path_factory.mktemp("input") / "texts.csv")


@pytest.fixture(scope="module")
def finished(texts, tmp_path_factory, quick_report):
    """The folder of an uninterrupted fit. Do not change it."""
    folder = tmp_path_factory.mktemp("finished") / "out"
    assert vslda("fit", texts, "--topics", 3, "--out", folder, *SHORT) == 0
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "my copy")
