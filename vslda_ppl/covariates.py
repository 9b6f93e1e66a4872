"""A corpus's metadata as numbers: the design matrix of a formula, and a response.

Formula libraries evaluate Python, and a formula may come from someone else's saved fit. So the
library never sees the user's text. It gets a translation, made of a short list of tokens and of
stand-ins for the columns' names, in which no string, attribute or other function can be written.
"""

import math
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, model_matrix
from formulaic.errors import FormulaicError
from formulaic.transforms import basis_spline, stateful_transform

from vslda_ppl.corpus import Corpus
from vslda_ppl.corpus.columns import as_label, listing

MAX_COLUMNS = 500

_FUNCTIONS = ("bs", "cr", "cc", "poly", "log", "log1p", "sqrt", "center", "scale", "I")
_NAME = r"`[^`]+`|[^\W\d][\w.]*+"
_TOKEN = re.compile(
    rf"""\s*(?:
        C\(\s*(?P<category>{_NAME})\s*\)
      | (?:np\.)?(?P<function>(?:{"|".join(_FUNCTIONS)})\s*\()
      | (?P<column>{_NAME})(?!\s*\()(?P<power>\s*\*\*\s*[2-9]\b)?
      | (?P<plain>,\s*(?:(?:df|degree)\s*=\s*)?\d\d?(?=\s*[,)])|\d+(?:\.\d+)?|\*(?!\s*\*)|[-+:/()])
    )""",
    re.VERBOSE,
)


@stateful_transform
def _clipped_spline(x: Any, df: int | None = None, degree: int = 3, _state: Any = None) -> Any:
    """A B-spline basis that stays level beyond the range of the training documents."""
    return basis_spline(x, df=df, degree=degree, extrapolation="clip", _state=_state)


_CONTEXT = {"bs": _clipped_spline, "log1p": np.log1p, "sqrt": np.sqrt}


class Design:
    """The covariates of a formula, with the levels, knots and centres of one corpus.

    Attributes
    ----------
    names
        A name for each covariate. A column of categories has one for each level but the first.
    scale
        Each covariate's standard deviation. One that takes two values gets half their difference,
        as if they were equally common: a rare level is no reason for a wide prior.
    """

    def __init__(self, formula: str, corpus: Corpus) -> None:
        translation, self._uses = _translate(formula)
        self._levels = [_levels(corpus, name, forced) for name, forced in self._uses]
        frame = self._frame(corpus)
        try:
            _check_size(formula, sum(map(self._width, Formula(translation))))
            with np.errstate(all="ignore"):
                matrix = model_matrix(translation, frame, context=_CONTEXT, na_action="ignore")
        except (FormulaicError, SyntaxError) as error:
            cause = self._named(str(error).partition("\n")[0])
            raise ValueError(f"The formula {formula!r} cannot be computed: {cause}") from error
        self._spec = matrix.model_spec
        self._kept = matrix.columns != "Intercept"
        self.names = [self._named(name) for name in matrix.columns[self._kept]]
        _check_size(formula, len(self.names))
        values = self._finite(matrix, corpus)
        low, high = values.min(axis=0), values.max(axis=0)
        two_values = ((values == low) | (values == high)).all(axis=0)
        self._centre = values.mean(axis=0)
        spread = np.where(two_values, (high - low) / 2, values.std(axis=0))
        self.scale = np.where(low == high, 1, spread)

    def __call__(self, corpus: Corpus) -> np.ndarray:
        """Documents x covariates, each less its mean in the training documents."""
        frame = self._frame(corpus)
        with np.errstate(all="ignore"):
            matrix = self._spec.get_model_matrix(frame, context=_CONTEXT)
        return self._finite(matrix, corpus) - self._centre

    def _width(self, term: Any) -> int:
        """About how many covariates a term gives, before any memory is spent on them."""
        text = str(term)
        levels = [self._levels[int(i)] for i in re.findall(r"_(\d+)_", text)]
        bases = re.findall(r"(?:df=|_, )(\d+)", text)
        sizes = [max(len(x) - 1, 1) for x in levels if x] + [int(x) for x in bases]
        return math.prod(sizes) if levels else 0

    def _frame(self, corpus: Corpus) -> pd.DataFrame:
        columns = {}
        for i, ((name, _), levels) in enumerate(zip(self._uses, self._levels, strict=True)):
            values = _column(corpus, name)
            _refuse(values.isna(), corpus, f"The column {name!r} has no value")
            if levels is None:
                columns[f"_{i}_"] = _numbers(values, corpus)
                continue
            labels = _labels(values)
            unseen = ~labels.isin(levels)
            if unseen.any():
                problem = f"The column {name!r} has a level that the fit never saw, "
                _refuse(unseen, corpus, f"{problem}{labels[unseen].iloc[0]!r},")
            columns[f"_{i}_"] = pd.Categorical(labels, levels)
        return pd.DataFrame(columns, pd.RangeIndex(corpus.n_documents))

    def _finite(self, matrix: pd.DataFrame, corpus: Corpus) -> np.ndarray:
        values = np.asarray(matrix, np.float64)[:, self._kept]
        for name, covariate in zip(self.names, values.T, strict=True):
            _refuse(~np.isfinite(covariate), corpus, f"The covariate {name!r} is not finite")
        return values

    def _named(self, text: str) -> str:
        """Put the columns' names back, except within the brackets that hold a level."""
        return re.sub(r"\b_(\d+)_\b(?![^\[]*\])", lambda x: self._uses[int(x[1])][0], text)


def response_values(corpus: Corpus, name: Hashable) -> tuple[np.ndarray, list[Any] | None]:
    """A response, NaN where a document has none, and its classes if it has two: then 0 and 1."""
    values = _column(corpus, name)
    if not _is_text(values):
        values = pd.Series(_numbers(values, corpus))
    classes = values.dropna().drop_duplicates().sort_values().tolist()
    if len(classes) == 2:
        return np.where(values.isna(), np.nan, values.isin(classes[1:])), classes
    if len(classes) < 2 or _is_text(values):
        raise ValueError(
            f"A response has two classes or is a number, but the column {name!r} holds "
            f"{listing(classes) or 'nothing'}. Documents of any other class can be left blank."
        )
    return values.to_numpy(), None


def _check_size(formula: str, n: int) -> None:
    if not 0 < n <= MAX_COLUMNS:
        raise ValueError(
            f"The formula {formula!r} gives {n:,} covariates, and it may give from 1 to "
            f"{MAX_COLUMNS}."
        )


def _translate(formula: str) -> tuple[str, list[tuple[str, bool]]]:
    """The formula with _0_, _1_, ... for columns; and their names, with whether C() wraps them."""
    if not isinstance(formula, str):
        raise ValueError(f'prevalence is a formula, such as "desk + year", not {formula!r:.60}.')
    uses: dict[tuple[str, bool], int] = {}
    text, tokens, at = formula.strip().removeprefix("~"), [], 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)):
            raise ValueError(
                f"The formula {formula!r:.200} cannot be read from {text[at:].strip()!r:.40} on. "
                f"It may hold columns, numbers, + - * : / and the functions C, "
                f"{', '.join(_FUNCTIONS)}. Put a name with spaces between backticks, and compute "
                "anything else as a column of its own."
            )
        if name := token["category"] or token["column"]:
            number = uses.setdefault((name.strip("`"), bool(token["category"])), len(uses))
            tokens.append(f"_{number}_{token['power'] or ''}")
        else:
            tokens.append(token["function"] or token["plain"])
        at = token.end()
    return " ".join(tokens), list(uses)


def _column(corpus: Corpus, name: Hashable) -> pd.Series:
    """A column of the metadata, with blank cells as missing."""
    names = list(corpus.metadata.columns)
    if names.count(name) != 1:
        others = f"Their columns are {listing(names)}." if names else "They have no metadata."
        raise ValueError(f"The documents need one column called {name!r}. {others}")
    values = corpus.metadata[name].reset_index(drop=True)
    if not pd.api.types.is_numeric_dtype(values):
        values = values.mask(values.astype(str).str.strip() == "")
    return values.infer_objects()


def _is_text(values: pd.Series) -> bool:
    """Whether a column holds categories. Numbers with a stray "n/a" among them do not."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return True
    return pd.to_numeric(values.dropna(), errors="coerce").isna().mean() > 0.5


def _numbers(values: pd.Series, corpus: Corpus) -> np.ndarray:
    """A column as floats, NaN where it is missing. Dates count in years."""
    if pd.api.types.is_datetime64_any_dtype(values):
        values = values.dt.year + (values.dt.day_of_year - 1) / 365.25
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (wrong := values.notna() & ~np.isfinite(numbers)).any():
        stray = str(values[wrong].iloc[0])
        _refuse(wrong, corpus, f"The column {values.name!r} holds numbers, but {stray!r:.40}")
    return numbers


def _levels(corpus: Corpus, name: str, forced: bool) -> list[str] | None:
    """The levels that occur in a column, in order, or None if it holds numbers."""
    values = _column(corpus, name).dropna()
    if not (forced or _is_text(values)):
        return None
    ordered = _labels(values) if values.dtype == object else values
    levels = _labels(ordered.drop_duplicates().sort_values()).unique().tolist()
    if len(levels) > MAX_COLUMNS:
        raise ValueError(
            f"The column {name!r} has {len(levels):,} levels, past the limit of {MAX_COLUMNS}. "
            "Group them, or if they are dates, turn them into numbers."
        )
    return levels


def _labels(values: pd.Series) -> pd.Series:
    return values.astype(object).map(as_label)


def _refuse(wrong: Any, corpus: Corpus, problem: str) -> None:
    if (positions := np.flatnonzero(wrong)).size:
        others = f" and {positions.size - 1:,} more" if positions.size > 1 else ""
        raise ValueError(
            f"{problem} in document {corpus.ids[positions[0]]!r}{others}. "
            "Correct the value, or leave such documents out."
        )
