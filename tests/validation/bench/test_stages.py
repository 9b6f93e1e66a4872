import vslda_ppl as vs
from tests.command_line import write_texts
from validation.bench import stages


def test_a_file_goes_through_every_stage(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "N_TOPICS", 3)
    row = stages.time_stages(write_texts(tmp_path / "texts.csv"), tmp_path, seed=0)
    assert row["tokens"] == vs.load(tmp_path / "fit.nc").corpus.n_tokens
    assert {"tokenising", "pm.sample, a draw", "matching", "held-out scoring"} <= row.keys()
    assert (tmp_path / "report.html").exists()
