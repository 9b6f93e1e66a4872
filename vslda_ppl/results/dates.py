"""Recognise a column of dates, in the forms in which spreadsheets save them."""

import re

import pandas as pd

# A date is cut down to its parts, such as "4 mar 2024", before it is matched with these.
_FORMATS = (
    *("%Y %m %d", "%Y %m", "%m %Y", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b '%y", "%Y"),
)
_TO_PARTS = {
    r"[\st,]+\d\d?:\d\d.*?(?=$| \d{4}$)": "",  # The time, which may stand before the year.
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*": "",
    r"^([a-z]+)-(\d\d)$": r"\1 '\2",  # "Mar-24" is a month, but "Mar 24" may be a day.
    r"(?<=\d)(st|nd|rd|th)\b|(?<=[a-z]{3})[a-z]+": "",
    r"^(\d{4})(\d\d)(\d\d)$": r"\1 \2 \3",
    r"[-/.,\s]+": " ",
}
_DATE_LIKE = r"\d|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_YEARS = 1000, 2100  # Others are codes, or stand for "unknown".
_SERIALS, _DAY_ZERO = (20_000, 60_000), "1899-12-30"  # How spreadsheets number 1954 to 2064.
_READ = 0.9  # The share of the cells that must be dates. The others count as missing.


def as_dates(column: pd.Series) -> pd.Series | None:
    """Return the day of each cell, or None if the column does not hold dates.

    Raises
    ------
    ValueError
        If nothing in the column shows whether the day or the month comes first.
    """
    cells = column.dropna()
    if cells.dtype.kind in "iuf":
        named = re.search(r"(?<![a-z])date|Date|DATE", str(column.name))
        if named and cells.between(*_SERIALS).all():
            return pd.to_datetime(column.astype(float) // 1, unit="D", origin=_DAY_ZERO)
        if not (cells.between(1e7, 1e8) & (cells % 1 == 0)).all():
            return None
        cells = cells.astype(int)
    codes, distinct = pd.factorize(cells)
    parts = pd.Series(distinct).astype(str).astype(object).str.strip().str.lower()
    if not parts.str.match(_DATE_LIKE).any():  # Spares a long column of ids or prose the rest.
        return None
    dotted = parts.str.match(r"\d\d?\.").any()  # 4.3.2024 always has the day first.
    for pattern, replacement in _TO_PARTS.items():
        parts = parts.str.replace(pattern, replacement, regex=True).str.strip()
    readings = [
        _read(parts, form).take(codes).set_axis(cells.index)
        for form in _FORMATS
        if not (dotted and form.startswith("%m %d"))
    ]
    best, second = sorted(readings, key=lambda days: -days.count())[:2]
    if best.count() < max(_READ * len(cells), 1):
        return None
    if second.count() == best.count() and not second.equals(best):
        raise ValueError(
            f"The dates in {column.name!r} could have the day or the month first. "
            "Write them as year-month-day, such as 2024-03-04."
        )
    return best.reindex(column.index)


def _read(parts: pd.Series, form: str) -> pd.Series:
    days = pd.to_datetime(parts, format=form, errors="coerce")
    return days.where(days.dt.year.between(*_YEARS))
