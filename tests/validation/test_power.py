import pytest

from validation import power
from validation.exactness.bugs import BUGS, PACKAGE, Bug, forget_compiled


@pytest.mark.parametrize("name", BUGS)
def test_each_bug_can_still_be_planted(name):
    bug = BUGS[name]
    text = bug.applied(PACKAGE)
    assert text != (PACKAGE / bug.file).read_text(encoding="utf-8")
    compile(text, bug.file, "exec")


def test_a_bug_whose_text_is_gone_is_an_error():
    with pytest.raises(ValueError, match="0 times"):
        Bug("kernels/gibbs.py", {"no such text": ""}).applied(PACKAGE)


def test_a_bug_recompiles_its_module_and_those_that_inline_it(tmp_path):
    (cache := tmp_path / "kernels" / "__pycache__").mkdir(parents=True)
    for path in (PACKAGE / "kernels").glob("*.py"):
        (cache.parent / path.name).write_bytes(path.read_bytes())
        (cache / f"{path.stem}.function.nbi").touch()
    forget_compiled("categorical", tmp_path)
    left = {path.name.split(".")[0] for path in cache.iterdir()}
    assert not left & {"categorical", "gibbs", "particles", "selection"}
    assert "concentration" in left


@pytest.mark.parametrize(
    ("control", "bug", "code"), [(None, "trial", 0), (None, None, 1), ("trial", "trial", 1)]
)
def test_an_escaped_bug_or_a_failed_control_fails_the_study(monkeypatch, control, bug, code):
    found = {power.CONTROL: control, power.PAPER: bug}
    rows = [(name, {"caught": {"Ratios": x}, "cpu_seconds": 0}) for name, x in found.items()]
    monkeypatch.setattr(power, "rows", lambda *_: rows)
    assert power.main(["--quick"]) == code
