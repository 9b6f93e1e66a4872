"""Divide documents by a metadata column: into its groups, or into bins of numbers or dates."""

import itertools
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from vslda_ppl.results.dates import as_dates

FEW = 12
"""Numbers and dates with no more values than this are never binned by default."""

_MOST_BINS, _TEXTS_A_BIN = 30, 10
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_PERIODS = {"D": "%Y-%m-%d", "W": "week of %Y-%m-%d", "M": "%Y-%m", "Q": "%Y Q%q"}


class Levels(NamedTuple):
    """The levels of a column, in order.

    Attributes
    ----------
    column : hashable
        The column's name.
    kind : {"group", "number", "date"}
    codes : ndarray
        Each row's level, or -1 if its cell is empty.
    values : Index
        Each level's value; for a bin, its start.
    labels : list of str
        Each level as a reader sees it, such as "1990 to 1994".
    """

    column: Hashable
    kind: Literal["group", "number", "date"]
    codes: np.ndarray
    values: pd.Index
    labels: list[str]


def divide(column: pd.Series, clusters: np.ndarray, bins: int | None = None) -> Levels:
    """Return a column's groups, or the narrowest round bins of which it fills at most `bins`.

    By default, `bins` suits the number of texts, which `clusters` numbers from 0.
    """
    most = bins or np.clip((clusters.max() + 1) // _TEXTS_A_BIN, FEW, _MOST_BINS)
    if column.dtype == object and pd.api.types.infer_dtype(column) in _NUMBERS:
        column = column.map(lambda cell: float(str(cell)), na_action="ignore").astype(float)
    elif pd.api.types.is_string_dtype(column.dtype):
        column = column.map(_as_text, na_action="ignore")
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column):
        return _groups(column)
    if (days := as_dates(column)) is not None:
        candidates = _date_bins(days.rename(column.name))
    elif column.dtype.kind in "iuf":
        candidates = _number_bins(column)
    else:
        return _groups(column)
    return next(levels for levels in candidates if len(levels.values) <= most)


def _as_text(cell: object) -> str | None:
    """Return a cell as text, or None if it is blank. pandas would refuse a lone surrogate."""
    return str(cell).strip().encode(errors="backslashreplace").decode() or None


def _groups(column: pd.Series) -> Levels:
    codes, values = pd.factorize(column, sort=True)
    return Levels(column.name, "group", codes, values, list(map(str, values)))


def _date_bins(days: pd.Series) -> Iterator[Levels]:
    known = days.dropna().dt  # "Mar 2024" is read as the 1st, and should not show a day.
    too_fine = 4 if known.is_year_start.all() else 2 if known.is_month_start.all() else 0
    for frequency, form in list(_PERIODS.items())[too_fine:]:
        codes, periods = pd.factorize(days.dt.to_period(frequency), sort=True)
        named = periods.start_time if frequency == "W" else periods
        yield Levels(days.name, "date", codes, periods.start_time, list(named.strftime(form)))
    for years in _number_bins(days.dt.year):
        starts = (years.values.to_numpy(int) - 1970).astype("datetime64[Y]")
        yield years._replace(kind="date", values=pd.DatetimeIndex(starts.astype("datetime64[s]")))


def _number_bins(column: pd.Series) -> Iterator[Levels]:
    numbers = column.astype(float).replace([-np.inf, np.inf], np.nan)
    whole = bool((numbers.dropna() % 1 == 0).all()) and numbers.abs().max() < 2**53
    codes, values = pd.factorize(numbers, sort=True)
    dtype = int if whole else float
    yield Levels(column.name, "number", codes, values.astype(dtype), [f"{x:.12g}" for x in values])
    finest = max(np.median(np.diff(values)), np.ptp(values) * 1e-9)
    for power in itertools.count(int(np.floor(np.log10(finest)))):
        for width in np.array([1, 2, 5]) * 10.0**power:
            codes, steps = pd.factorize(np.floor((numbers / width).round(9)), sort=True)
            starts = pd.Index(np.round(steps * width, max(-power, 0)) + 0.0)
            labels = [f"{x:.12g} to {x + width - whole:.12g}" for x in starts]
            yield Levels(column.name, "number", codes, starts.astype(dtype), labels)
