"""R-hat and effective sample size from ArviZ, with the cases that it cannot judge set apart."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import fdtri

MAX_R_HAT = 1.01
MIN_ESS = 400
MIN_DRAWS = 8
"""R-hat needs four draws in each half of a lone chain."""
MAX_ENTRIES = 200
"""Of a variable with more entries than this and than there are topics, the worst are checked."""

_COLUMNS = ["variable", "entry", "position", "r_hat", "ess_bulk", "persists"]
_PARTS, _BY_CHANCE = 4, 1e-4  # The test of whether chains differ throughout the run.
_LEAST_ESS_A_CHAIN = 5  # Below this, the ESS reflects the number of chains and not their length.
_ROUNDING_R_HAT = 1e6  # Only a variance of zero, lost to rounding, gives more.


def monitored(idata: xr.DataTree) -> dict[str, xr.DataArray]:
    """Return the log joint and every variable of the posterior but ``s`` and ``z``."""
    posterior = (
        idata["posterior"].to_dataset().reset_coords().drop_vars(["s", "z"], errors="ignore")
    )
    variables = {str(name): draws for name, draws in posterior.items() if "draw" in draws.dims}
    return {"log_joint": idata["sample_stats"].to_dataset()["log_joint"], **variables}


def statistics(idata: xr.DataTree) -> pd.DataFrame:
    """Tabulate ``r_hat``, ``ess_bulk`` and ``passed`` for each entry of each monitored variable.

    ``entry`` names the coordinates, and ``position`` is their place in the flattened variable.
    ``persists`` says that more draws are unlikely to help, as the chains differ throughout the run.
    The table is empty if the chains have under `MIN_DRAWS` draws.
    """
    limit = max(MAX_ENTRIES, idata["estimates"].sizes["topic"])
    variables = monitored(idata) if idata["posterior"].sizes["draw"] >= MIN_DRAWS else {}
    rows = []
    for name, variable in variables.items():
        ordered = variable.transpose("chain", "draw", ...)
        draws = ordered.values.reshape(*ordered.shape[:2], -1)
        entries = np.arange(draws.shape[2]) if draws.shape[2] <= limit else _suspects(draws, limit)
        rows += [(name, _label(ordered, int(i)), i, *_judge(draws[:, :, i])) for i in entries]
    types = {"r_hat": float, "ess_bulk": float, "persists": bool}
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(types)
    return table.assign(passed=(table["r_hat"] < MAX_R_HAT) & (table["ess_bulk"] > MIN_ESS))


def _judge(draws: np.ndarray) -> tuple[float, float, bool]:
    """Return R-hat, bulk ESS and `_persists` of (chain, draw) values; R-hat is inf if stuck."""
    from arviz_stats.base import array_stats

    draws = draws.astype(float)
    if not np.isfinite(draws).all():
        return np.inf, 0.0, True
    if (draws == draws[0, 0]).all():
        return 1.0, float(draws.size), False
    half = draws.shape[1] // 2
    compared = draws if len(draws) > 1 else draws[0, : 2 * half].reshape(2, half)
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat = float(array_stats.rhat(compared))
    ess = float(array_stats.ess(draws))
    return r_hat if r_hat < _ROUNDING_R_HAT else np.inf, ess, _persists(draws, ess)


def _persists(draws: np.ndarray, ess: float) -> bool:
    """Whether chains hardly move, or differ far more than one chain's quarters do (an F test)."""
    n_chains = len(draws)
    if n_chains == 1:
        return False
    parts = np.array([part.mean(axis=1) for part in np.array_split(draws, _PARTS, axis=1)])
    between, within = _PARTS * parts.mean(axis=0).var(ddof=1), parts.var(axis=0, ddof=1).mean()
    critical = fdtri(n_chains - 1, n_chains * (_PARTS - 1), 1 - _BY_CHANCE)
    return bool(between > critical * within or ess < _LEAST_ESS_A_CHAIN * n_chains)


def _suspects(draws: np.ndarray, limit: int) -> np.ndarray:
    """Pick the entries whose batch means vary most, as drift, slow mixing and modes make them."""
    scores = []
    for block in np.array_split(draws, -(-draws.shape[2] // limit), axis=2):
        with np.errstate(invalid="ignore"):
            batches = [part.mean(axis=1) for part in np.array_split(block, MIN_DRAWS, axis=1)]
            variance = block.var(axis=(0, 1))
            scores.append(np.var(batches, axis=(0, 1)) / np.where(variance > 0, variance, 1.0))
    return np.sort(np.argsort(np.concatenate(scores))[-limit:])  # NaN sorts last, so it is picked.


def _label(variable: xr.DataArray, entry: int) -> str:
    """Name an entry by its coordinates, as ArviZ does between brackets."""
    position = np.unravel_index(entry, variable.shape[2:])
    return ", ".join(
        str(variable.get_index(dim)[i]) for dim, i in zip(variable.dims[2:], position, strict=True)
    )
