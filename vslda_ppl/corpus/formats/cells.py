"""Metadata columns that were saved as text, typed for use as covariates."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd

_MISSING = {"", "-", "na", "n/a", "nan", "null", "none", "#n/a", "#div/0!", "#value!", "#num!"}
# A leading zero, or more digits than a float holds, marks a code and not a quantity.
_NUMBER = (
    r"[-+]?(?:(?:0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{group} ][0-9]{{3}}){{1,4}})"
    r"(?:[{point}][0-9]+)?|[{point}][0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?"
)
_PATTERNS = {p: re.compile(_NUMBER.format(point=p, group=g)) for p, g in (".,", ",.")}


def typed_column(cells: list[str | None], comma: bool = False) -> pd.Series:
    """Return numbers if there is exactly one way to read all the cells as such, else the text.

    ``1,234`` alone is ambiguous. So is ``1.234`` where `comma` says that the file may come from a
    locale that writes a decimal comma.
    """
    texts = [(cell or "").strip() for cell in cells]
    present = {text for text in set(texts) if text.lower() not in _MISSING}
    numbers = _numbers(present, point=".")
    if comma or any("," in text for text in present):
        other = _numbers(present, point=",")
        numbers = None if numbers and other and numbers != other else numbers or other
    if numbers:
        return pd.Series([numbers.get(text) for text in texts])
    return pd.Series([text or None for text in texts], dtype=object)


def _numbers(texts: set[str], point: str) -> dict[str, float] | None:
    numbers = {}
    for text in texts:
        plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
        if not _PATTERNS[point].fullmatch(plain):
            return None
        plain = re.sub(f"[^-+0-9eE{point}]", "", plain).replace(point, ".")
        numbers[text] = int(plain) if plain.lstrip("+-").isdigit() else float(plain)
    return numbers


def nearly_numeric(cells: Iterable[Any]) -> bool:
    """Tell whether most of the cells are numbers or read as such."""
    texts = [str(cell) for cell in cells if isinstance(cell, str | int | float)]
    return sum(bool(re.fullmatch(r"-?[0-9][0-9.,]*", text)) for text in texts) > len(texts) / 2
