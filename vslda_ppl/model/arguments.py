"""Turning the arguments of the distributions into checked tensors.

Arrays become shared variables. Constants would be compiled into the machine code, and each new
corpus would need a new compilation.
"""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pytensor
import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from pytensor.tensor import TensorVariable

from custom_steps.graph.checks import AXES, check_covariates, check_values
from custom_steps.graph.expressions import current_value, random_parents
from custom_steps.graph.ops import FREE
from vslda_ppl.model.defaults import MAX_TOPICS


def as_parameter(role: str, value: Any) -> TensorVariable:
    """A number, an array or an expression, checked as far as is possible on its own."""
    if isinstance(value, Variable):
        tensor = pt.as_tensor_variable(value)
        check_covariates(role, tensor)
    else:
        values = as_numbers(role, value)
        tensor = pytensor.shared(values) if values.ndim else pt.constant(values)
    if tensor.ndim > len(AXES[role]):
        axes = " by ".join(AXES[role])
        raise ValueError(f"{role} has {tensor.ndim} dimensions. At most it can be {axes}.")
    return tensor


def as_numbers(role: str, value: Any) -> np.ndarray:
    """A number or an array in the parameter's range."""
    values = np.asarray(value)
    if values.dtype.kind not in "iuf":
        raise ValueError(f"{role} must be a number or an array of numbers, not {value!r:.60}.")
    check_values(role, values)
    return values.astype(np.float64)


def data_of(name: str, value: Any) -> np.ndarray:
    """The current content of an array or of `pm.Data`."""
    if not isinstance(value, Variable):
        return np.asarray(value)
    if random_parents([value]):
        raise ValueError(f"{name} must be data, not random.")
    return current_value(value)


def as_data(value: Any, dtype: str) -> TensorVariable:
    """An array as a shared variable. `pm.Data` stays as it is."""
    if isinstance(value, Variable):
        return pt.as_tensor_variable(value)
    frozen = isinstance(value, np.ndarray) and not value.flags.writeable
    values = np.array(value, dtype=dtype, order="C", copy=None if frozen else True)
    values.flags.writeable = False  # Lets each gradient skip comparing it with the last.
    return pytensor.shared(values, borrow=True)


def check_n_topics(n_topics: Any) -> int:
    """The number of topics, as an int."""
    if isinstance(n_topics, bool) or not isinstance(n_topics, Integral) or int(n_topics) < 1:
        raise ValueError(f"n_topics must be a positive integer, not {n_topics!r}.")
    if int(n_topics) > MAX_TOPICS:
        raise ValueError(f"n_topics is {n_topics:,}, past the limit of {MAX_TOPICS:,}.")
    return int(n_topics)


def forced_words(informative: Any, background: Any, vocabulary: Sequence[Any]) -> np.ndarray:
    """-1 for a free word, 0 for one forced out, 1 for one forced in. Takes words or masks."""
    inside = _as_mask("informative", informative, vocabulary)
    outside = _as_mask("background", background, vocabulary)
    if (both := np.flatnonzero(inside & outside)).size:
        words = _listed([vocabulary[j] for j in both.tolist()])
        raise ValueError(f"Both informative and background contain {words}. Choose one for each.")
    return np.select([inside, outside], [1, 0], FREE).astype(np.int8)


def _as_mask(name: str, words: Iterable[Any] | None, vocabulary: Sequence[Any]) -> np.ndarray:
    mask = np.zeros(len(vocabulary), dtype=bool)
    given = pd.Index([] if words is None else [words] if isinstance(words, str) else list(words))
    if given.empty:
        return mask
    if given.dtype == bool:
        if given.size != mask.size:
            raise ValueError(f"The {name} mask has {given.size} entries for {mask.size} words.")
        return given.to_numpy()
    positions = pd.Index(vocabulary).get_indexer(given)
    if (positions < 0).any():
        raise ValueError(
            f"{name} contains {_listed(given[positions < 0].tolist())}, not in the vocabulary. "
            "Check spelling, case and pruning, or keep only the words in corpus.vocabulary."
        )
    mask[positions] = True
    return mask


def _listed(words: list[Any]) -> str:
    more = f" and {len(words) - 5} more" if len(words) > 5 else ""
    return ", ".join(map(repr, words[:5])) + more
