import pytest

from validation import power
from validation.exactness.battery import first_failure
from validation.exactness.bugs import planted


def test_a_planted_bug_reaches_the_kernels_that_call_it_and_then_leaves():
    with planted("Response left out of the move of s"):
        assert first_failure("Enumeration") == "normal"
    assert first_failure("Ratios") is None


@pytest.mark.parametrize(
    ("control", "bug", "code"), [(None, "trial", 0), (None, None, 1), ("trial", "trial", 1)]
)
def test_an_escaped_bug_or_a_failed_control_fails_the_study(monkeypatch, control, bug, code):
    found = {power.CONTROL: control, power.PAPER: bug}
    rows = [
        (name, {"caught": {"Ratios": x} if x else {}, "cpu_seconds": 0})
        for name, x in found.items()
    ]
    monkeypatch.setattr(power, "rows", lambda *_: rows)
    assert power.main(["--quick"]) == code
