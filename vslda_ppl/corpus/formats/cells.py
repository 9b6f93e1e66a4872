"""Metadata columns that were saved as text, typed for use as covariates."""

import re

import pandas as pd

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
# A leading zero, or more digits than a float holds, marks a code and not a quantity.
_NUMBER = (
    r"[-+]?(?:(?:0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,4}})"
    r"(?:[{point}][0-9]+)?|[{point}][0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?"
)


def typed_column(cells: list[str | None], comma: bool = False) -> pd.Series:
    """Return numbers if there is exactly one way to read all the cells as such, else the text.

    ``1,234`` alone is ambiguous. So is ``1.234`` where `comma` says that the file may
    come from a locale that writes a decimal comma.
    """
    texts = [cell or "" for cell in cells]
    present = {cell for cell in set(texts) if cell.strip().lower() not in _MISSING}
    numbers = _numbers(present, point=".", group=",")
    if comma or any("," in cell for cell in present):
        other = _numbers(present, point=",", group=".")
        numbers = None if numbers and other and numbers != other else numbers or other
    if numbers:
        return pd.Series([numbers.get(cell) for cell in texts])
    return pd.Series([cell if cell.strip() else None for cell in texts], dtype=object)


def _numbers(cells: set[str], point: str, group: str) -> dict[str, float] | None:
    group += " \u00a0\u202f"
    pattern = re.compile(_NUMBER.format(point=point, group=group))
    plain = str.maketrans(point, ".", group)
    numbers = {}
    for cell in cells:
        text = cell.strip().replace("\u2212", "-")
        if not pattern.fullmatch(text):
            return None
        text = text.translate(plain)
        numbers[cell] = int(text) if text.lstrip("+-").isdigit() else float(text)
    return numbers
