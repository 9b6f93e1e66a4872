"""The shapes and values that the parameters and the data may take."""

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant, Variable

from custom_steps.graph.expressions import current_value, sources

AXES = {
    "alpha": ("documents", "topics"),
    "beta": ("topics", "words"),
    "gamma": ("words",),
    "tau": ("documents",),
    "lam": ("words",),
    "logit_offset": ("words",),
}
"""The axes of each parameter at its most general. Leading axes may be left out."""


def check_values(role: str, values: np.ndarray) -> None:
    """Refuse values outside the parameter's range, NaN included."""
    if role == "tau":
        valid, rule = (values >= 0) & (values <= 1), "between 0 and 1"
    elif role == "lam":
        valid, rule = (values > 0) & (values < 1), "strictly between 0 and 1"
    elif role == "logit_offset":
        valid, rule = np.isfinite(values), "finite"
    else:
        valid, rule = (values > 0) & np.isfinite(values), "positive and finite"
    if not valid.all():
        where = f" at index {np.argwhere(~valid)[0].tolist()}" if values.ndim else ""
        mend = " To force a word, use informative= or background=." if role == "lam" else ""
        raise ValueError(f"{role} must be {rule}, but is {values[~valid][0]}{where}.{mend}")


def check_shape(role: str, shape: tuple[int, ...], sizes: dict[str, int]) -> None:
    """Refuse a shape that is not the parameter's. Only a matrix may have axes of length 1."""
    axes = AXES[role]
    full = tuple(sizes[axis] for axis in axes)
    allowed = [full[i:] for i in range(len(full) + 1)]
    if len(full) == 2:
        allowed += [(1, full[1]), (full[0], 1), (1, 1)]
    if shape not in allowed:
        options = [f"{full[i:]} for {' by '.join(axes[i:])}" for i in reversed(range(len(full)))]
        raise ValueError(f"{role} has shape {shape}. Give a scalar, or {', or '.join(options)}.")


def check_covariates(role: str, expression: Variable) -> None:
    """Refuse a missing value in the data from which a parameter is computed."""
    for source in sources([expression]):
        if not isinstance(source, Constant | SharedVariable) or source is expression:
            continue
        values = current_value(source)
        if values.dtype.kind == "f" and values.ndim and np.isnan(values).any():
            name = repr(source.name) if source.name else f"an array of shape {values.shape}"
            raise ValueError(
                f"{role} is computed from {name}, which has a missing value (NaN) at index "
                f"{np.argwhere(np.isnan(values))[0].tolist()}. Fill it in or drop that row."
            )


def check_lengths(lengths: np.ndarray) -> None:
    """Refuse anything but a count of tokens for each document, with at least one token in all."""
    if lengths.ndim == 1 and not lengths.any():
        raise ValueError("The corpus is empty: no document has any words.")
    if lengths.ndim != 1 or lengths.dtype.kind not in "iu" or lengths.min() < 0:
        raise ValueError("lengths must be a vector of integers: the tokens in each document.")


def check_data(
    words: np.ndarray, lengths: np.ndarray, forced: np.ndarray, tau: np.ndarray | float
) -> None:
    """Refuse anything but one vocabulary index a token, and words that a tau of 0 or 1 forbids."""
    n_tokens, n_words = int(lengths.sum()), forced.size
    if words.shape != (n_tokens,):
        raise ValueError(
            f"The observed words have shape {words.shape}, but lengths add up to {n_tokens} tokens."
        )
    if words.dtype.kind not in "iu" or words.min() < 0 or words.max() >= n_words:
        raise ValueError(
            f"The observed words must be integers from 0 to {n_words - 1}, as the selector has "
            f"{n_words} words. (-1 marks an invalid prior predictive draw: use vs.simulate.)"
        )
    for certain, kind in ((0, "background"), (1, "informative")):
        documents = np.broadcast_to(tau == certain, lengths.shape)
        if not documents.any() or (forced == certain).all():
            continue
        if (forced[words[np.repeat(documents, lengths)]] != certain).any():
            raise ValueError(
                f"tau is {certain}, so every token must be {kind}, but not every word is forced "
                f'{kind}. Give a tau strictly between 0 and 1, or selection="none" for plain LDA.'
            )
