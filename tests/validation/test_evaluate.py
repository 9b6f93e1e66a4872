import json

import pytest

from validation import evaluate, study


@pytest.mark.parametrize("held", [True, False])
def test_a_failed_claim_is_printed_saved_and_returned(held, monkeypatch, tmp_path, capsys):
    outcome = evaluate.Outcome([{"chosen": 4}], {"picks five": held})
    monkeypatch.setitem(evaluate.PARTS, "choose-k", lambda options: outcome)
    monkeypatch.setattr(study, "RESULTS", tmp_path)
    assert evaluate.main(["choose-k"]) == (0 if held else 1)
    assert ("FAIL  picks five" in capsys.readouterr().out) != held
    saved = json.loads((tmp_path / "evaluate-choose-k.json").read_text())
    assert (saved["rows"], saved["checks"]) == (outcome.rows, outcome.checks)


def test_real_corpora_need_a_folder(capsys):
    with pytest.raises(SystemExit):
        evaluate.main(["lda"])
    assert "needs --data" in capsys.readouterr().err
