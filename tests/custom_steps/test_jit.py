"""What `kernel` assumes of numba."""

import numpy as np
import pytest
from numba import config, jit
from numba.core.errors import NumbaError

from custom_steps.jit import kernel


def longer(a, b):
    return a if len(a) > len(b) else b


def new_array():
    return np.zeros(2)


@pytest.mark.parametrize("allocates", [True, False])
def test_the_private_option_still_turns_reference_counting_off(allocates):
    uncached = jit(**kernel(longer, allocates=allocates).targetoptions)(longer)
    uncached.compile("(float64[::1], float64[::1])")
    assert ("@NRT_incref" in uncached.inspect_llvm(uncached.signatures[0])) == allocates


def test_a_kernel_that_is_said_not_to_allocate_cannot():
    with pytest.raises((NumbaError, RuntimeError), match=r"NRT|array passed"):
        kernel(new_array, allocates=False)()


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch, tmp_path):
    source = tmp_path / "module.py"
    source.write_text("def twice(x):\n    return 2 * x\n")
    (tmp_path / "__pycache__").touch()  # files, in which not even root can make a folder
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(source))
    monkeypatch.setattr(config, "CACHE_DIR", "")
    space = {"__name__": __name__}
    exec(compile(source.read_text(), source, "exec"), space)
    twice = kernel(space["twice"])
    assert twice(2) == 4
    assert twice.stats.cache_path is None
