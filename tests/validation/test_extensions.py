import pytest

from validation import extensions


def test_the_exit_status_follows_the_checks(monkeypatch):
    for passed in (True, False):
        outcome = extensions.Outcome([{"ratio": 1}], {"fast": passed})
        monkeypatch.setitem(extensions.PARTS, "stock", lambda _, x=outcome: x)
        assert extensions.main(["stock", "--quick"]) == int(not passed)


def test_the_full_timing_needs_its_corpus(capsys):
    with pytest.raises(SystemExit):
        extensions.main(["nuts"])
    assert "--data" in capsys.readouterr().err
