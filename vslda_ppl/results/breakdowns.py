"""Which metadata columns, and which of their levels, reach the report and prevalence.csv."""

import re
import warnings
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from vslda_ppl.results.levels import FEW, Levels, divide
from vslda_ppl.results.prevalence import Prevalence, estimate, find_column
from vslda_ppl.results.tables import Tables

Columns = str | Iterable[Hashable]

LEAST_TEXTS = 3
"""A level with fewer texts could point to a person, and is shown only if its column is named."""

_MOST_GROUPS, _MOST_NAMED_GROUPS, _LONGEST_LABEL, _YEARS = 20, 200, 60, (1500, 2100)
_IDENTIFIER = re.compile(r"(?<![A-Za-z])(?i:u?u?id|e-?mail|phone)(?![a-z])|[a-z]I[dD]\b")
_ADDRESS = re.compile(r"\w@\w|://")


def breakdowns(fit: Tables, by: Columns | None = None, leave_out: Columns = ()) -> list[Prevalence]:
    """Return the prevalence by the columns `by`, or else by those that are safe and of use."""
    unwanted = [cells.name for cells in _columns(fit, leave_out)]
    columns = _columns(fit, fit.corpus.metadata.columns.unique() if by is None else by)
    choose = _if_suited if by is None else _as_asked
    chosen = [choose(fit, cells) for cells in columns if cells.name not in unwanted]
    return [estimate(fit, levels) for levels in chosen if levels is not None]


def _columns(fit: Tables, names: Columns) -> list[pd.Series]:
    return [
        find_column(fit.corpus, name) for name in ([names] if isinstance(names, str) else names)
    ]


def _as_asked(fit: Tables, cells: pd.Series) -> Levels:
    levels = divide(cells, fit.corpus.clusters)
    if len(levels.labels) > _MOST_NAMED_GROUPS:
        raise ValueError(
            f"{cells.name!r} has {len(levels.labels):,} values, and a report shows at most "
            f"{_MOST_NAMED_GROUPS}. Merge some, or call fit.prevalence({cells.name!r}) in Python."
        )
    return levels


def _if_suited(fit: Tables, cells: pd.Series) -> Levels | None:
    """Return the larger levels of a column of dates, years or a few short values."""
    if _IDENTIFIER.search(str(cells.name)):
        return None
    try:
        levels = divide(cells, fit.corpus.clusters)
    except ValueError as error:
        warnings.warn(f"{error} Until then, topics are not shown by it.", stacklevel=1)
        return None
    counted = (levels.codes >= 0) & (fit.informative_tokens > 0)
    texts = pd.Series(fit.corpus.clusters[counted]).groupby(levels.codes[counted]).nunique()
    large = texts[texts >= LEAST_TEXTS]
    if len(large) < 2 or 2 * large.sum() <= texts.sum():
        return None
    if levels.kind == "group" and not _few_and_plain([levels.labels[i] for i in large.index]):
        return None
    if levels.kind == "number" and cells.nunique() > FEW and not _years(cells):
        return None
    return levels._replace(codes=np.where(np.isin(levels.codes, large.index), levels.codes, -1))


def _few_and_plain(labels: list[str]) -> bool:
    plain = (len(label) <= _LONGEST_LABEL and not _ADDRESS.search(label) for label in labels)
    return len(labels) <= _MOST_GROUPS and all(plain)


def _years(cells: pd.Series) -> bool:
    numbers = cells.dropna().astype(float)
    return bool((numbers.between(*_YEARS) & (numbers % 1 == 0)).mean() > 0.9)
