from types import SimpleNamespace

import pytest

from validation.bench import startup


def test_imports_are_seen_in_a_new_process():
    assert startup.libraries_imported("-c", "import matplotlib.colors") == {"matplotlib"}
    assert startup.libraries_imported("-m", "vslda_ppl", "--help") == set()


def test_a_command_that_fails_is_not_timed():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        startup.run_python("-c", "1 / 0")


def test_a_clock_counts_calls_and_is_then_removed():
    owner = SimpleNamespace(function=abs)
    with startup.clocked(owner, "function") as seconds:
        assert [owner.function(-1), owner.function(2)] == [1, 2]
    assert len(seconds) == 2
    assert owner.function is abs
