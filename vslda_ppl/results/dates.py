"""Recognise a column of dates, in the forms in which spreadsheets save them."""

import pandas as pd

# A date is cut down to its parts, such as "4 mar 2024", before it is matched with these.
_FORMATS = (
    *("%Y %m %d", "%Y %m", "%m %Y", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y"),
)
_TO_PARTS = {
    r"[\st,]+\d\d?:\d\d.*$|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*": "",  # the time and the weekday
    r"(?<=\d)(st|nd|rd|th)\b|(?<=[a-z]{3})[a-z]+": "",
    r"^(\d{4})(\d\d)(\d\d)$": r"\1 \2 \3",
    r"[-/.,\s]+": " ",
}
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
    if pd.api.types.is_numeric_dtype(cells):
        if "date" in str(column.name).lower() and cells.between(*_SERIALS).all():
            return pd.to_datetime(column.astype(float) // 1, unit="D", origin=_DAY_ZERO)
        if not (cells.between(1e7, 1e8) & (cells % 1 == 0)).all():
            return None
        cells = cells.astype(int)
    codes, distinct = pd.factorize(cells.map(str).astype(object))
    parts = pd.Series(distinct, dtype=object).str.strip().str.lower()
    dotted = parts.str.match(r"\d\d?\.").any()  # 4.3.2024 always has the day first.
    for pattern, replacement in _TO_PARTS.items():
        parts = parts.str.replace(pattern, replacement, regex=True).str.strip()
    readings = [
        pd.to_datetime(parts, format=form, errors="coerce").take(codes).set_axis(cells.index)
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
