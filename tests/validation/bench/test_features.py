import vslda_ppl as vs
from validation.bench import features


def test_the_readers_and_a_fit_are_timed(tmp_path):
    clock, table = features.Clock("tiny"), features.generated_table(20)
    features.time_reading(clock, table, tmp_path)
    fit = features.time_fit(clock, vs.Corpus.from_frame(table), 3, tmp_path)
    assert fit.corpus.n_tokens == 20 * features.LENGTH
    assert {"reading a zip", "phrases", "fit", "report"} <= {row["feature"] for row in clock.rows}
    assert (tmp_path / "report.html").exists()
