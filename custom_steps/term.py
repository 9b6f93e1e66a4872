"""A term that depends on z: a factor t_d of the joint for each document, given its topic counts.

Each function here gives its move the term's share of a Metropolis ratio.
"""

from math import exp
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from custom_steps.fast.lanes import operation, pointer
from custom_steps.jit import kernel
from custom_steps.state import Array, Counts, Term, Tokens

SIGNATURE = types.float64(types.int64, types.CPointer(types.int32), types.CPointer(types.float64))


@operation(lambda address, d, cells, parameters: types.float64(types.intp, *SIGNATURE.args))
def _call(code: Any, address: Any, *arguments: Any) -> Any:
    """Call the C function at an address. As a mere number, it lets one kernel serve any model."""
    kind = ir.FunctionType(ir.DoubleType(), [x.type for x in arguments])
    return code.call(code.inttoptr(address, kind.as_pointer()), arguments)


@kernel(inline="always")
def log_term(term: Term, counts: Counts, d: int) -> float:
    """log t_d at the present counts."""
    cells = pointer(counts.n_dk, d * counts.n_dk.shape[1])
    return _call(term.address, d, cells, pointer(term.parameters, 0))


def by_document(term: Term, counts: Counts) -> Array:
    """log t_d for each document, or nothing if there is no term."""
    values = np.empty(len(counts.n_d) if term.address else 0)
    _fill(term, counts, values)
    return values


@kernel(allocates=False)
def _fill(term: Term, counts: Counts, values: Array) -> None:
    for d in range(len(values)):
        values[d] = log_term(term, counts, d)


@kernel(allocates=False)
def log_terms(term: Term, counts: Counts) -> float:
    """The term's whole factor in the log joint."""
    total = 0.0
    for d in range(len(counts.n_d) if term.address else 0):
        total += log_term(term, counts, d)
    return total


@kernel(inner=True)
def log_terms_with_word(term: Term, tokens: Tokens, counts: Counts, j: int) -> float:
    """The sum of log t_d over the documents that hold word j."""
    total, last = 0.0, -1
    for i in range(tokens.start[j], tokens.start[j + 1] if term.address else 0):
        if tokens.doc[i] != last:
            last = tokens.doc[i]
            total += log_term(term, counts, last)
    return total


@kernel(inline="always")
def accepts_label(term: Term, counts: Counts, current: Array, d: int, k: int, u: float) -> bool:
    """Whether a token that is out of n_dk takes the new label k, which equation 5 proposed.

    The chance is min(1, new t_d / old t_d). ``current`` is `by_document`, and is kept so.
    """
    counts.n_dk[d, k] += 1
    proposed = log_term(term, counts, d)
    counts.n_dk[d, k] -= 1
    gain = proposed - current[d]  # not a number between impossible states, which lets a start move
    if u >= 1 + gain and u >= exp(gain):  # the first test only saves the exponential
        return False
    current[d] = proposed
    return True
