"""How long a run is by default."""

from custom_steps.options import check_count

# By the most tokens in the corpus: tuning draws, kept draws, and sweeps in a draw.
DEFAULTS = {30_000: (100, 500, 20), 500_000: (100, 100, 10), 2**31: (50, 50, 10)}


def run_length(
    n_tokens: int, tune: int | None, draws: int | None, sweeps: int | None
) -> dict[str, int]:
    """Fill in and check ``tune``, ``draws`` and ``sweeps``."""
    defaults = next(length for most, length in DEFAULTS.items() if n_tokens <= most)
    length = {}
    given = {"tune": tune, "draws": draws, "sweeps": sweeps}
    for (name, value), default in zip(given.items(), defaults, strict=True):
        check_count(name, default if value is None else value, least=0 if name == "tune" else 1)
        length[name] = default if value is None else int(value)
    return length
