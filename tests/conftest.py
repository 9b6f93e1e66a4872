import joblib
import pytest

MOST_WORKERS = 4  # Each takes about 1 GB, and compiles the kernels for itself on a cold run.


def pytest_xdist_auto_num_workers(config):
    """Share the whole suite among the processors. Tests named as arguments run in this process."""
    workers = min(joblib.cpu_count(), MOST_WORKERS)
    return 0 if workers == 1 or config.args_source == pytest.Config.ArgsSource.ARGS else workers
