"""Bugs that show that the checks can fail. Each puts a wrong function in place of a right one."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from numba.extending import is_jitted

from custom_steps import joint, term
from custom_steps.fast import (
    allocation,
    batches,
    categorical,
    cells,
    dense,
    forecast,
    sparse,
    stirling,
)
from custom_steps.moves import hyperparameters, jump, merge_split

type Function = Callable[..., Any]

BUGS: dict[str, tuple[Any, Function]] = {}


@contextmanager
def planted(name: str) -> Iterator[None]:
    """Run the package with this bug. Only the kernels that reach it are compiled, and not kept."""
    right, make_wrong = BUGS[name]
    wrong = make_wrong(right)
    spaces = [vars(x) for n, x in list(sys.modules.items()) if n.startswith("custom_steps")]
    kernels = {x for space in spaces for x in space.values() if is_jitted(x)} - {right}
    allocating: Any = {"_nrt": True}  # or it would follow a caller that allocates nothing
    changes = [(right, numba.njit(wrong, **allocating) if is_jitted(right) else wrong)]
    with ExitStack() as stack:
        for old, new in changes:
            for space in spaces:
                names = {n for n, x in space.items() if x is old}
                stack.enter_context(patch.dict(space, dict.fromkeys(names, new)))
                callers = {x for x in kernels if names & set(x.py_func.__code__.co_names)}
                changes += [(x, numba.jit(**x.targetoptions)(x.py_func)) for x in callers]
                kernels -= callers
        yield


def _bug(name: str, right: Function) -> Callable[[Function], None]:
    return lambda make_wrong: BUGS.update({name: (right, make_wrong)})


@_bug("V in place of S in equation 5", dense._resample)
def _(right: Function) -> Function:
    def wrong(plan: Any, counts: Any, term: Any, work: Any, state: Any) -> Any:
        B = work.B.copy()
        work.B[:] = B * len(counts.s) / max(counts.s.sum(), 1)
        state = right(plan, counts, term, work, state)
        work.B[:] = B
        return state

    return wrong


@_bug("A token's own count left in its proposal", dense._propose)
def _(right: Function) -> Function:
    def wrong(counts: Any, work: Any, entries: Any) -> None:
        j, k = entries[batches.WORD], work.batch[0]
        counts.n_kj[j, k] += 1
        right(counts, work, entries)
        counts.n_kj[j, k] -= 1

    return wrong


@_bug("Rejection bound not lowered as a topic shrinks", dense._set_floor)
def _(right: Function) -> Function:
    def wrong(n_k: Any, work: Any, k: int) -> None:
        if work.floor[k] == 0 or n_k[k] > work.floor[k] + 2 * batches.BATCH:
            right(n_k, work, k)

    return wrong


@_bug("Tokens of one word or document share a batch", batches.plan)
def _(right: Function) -> Function:
    def wrong(*arguments: Any) -> Any:
        plan = right(*arguments)
        size = plan.sizes[: plan.sizes.argmin()].sum(dtype=int)
        left = size - batches.BATCH * np.arange(len(plan.sizes))
        plan.sizes[:] = left.clip(0, batches.BATCH)
        return plan

    return wrong


@_bug("Masses of the word blocks set to their means, not drawn", cells.draw_masses)
def _(right: Function) -> Function:
    def wrong(grid: Any, rng: Any) -> None:
        for block in grid.blocks:
            block.mass[:] = (block.n_k + block.B) / sum(x.n_k + x.B for x in grid.blocks)

    return wrong


@_bug("A token left in its topic's size, in the sparse sweep", sparse._scale)
def _(right: Function) -> Function:
    return lambda block, k, less: right(block, k, 0)


@_bug("A word's own topics passed over in the sparse sweep", sparse._draw_by_prior)
def _(right: Function) -> Function:
    return lambda work, K, listed, target, u: right(work, K, 0, target, u)


@_bug("Topics past the first vector searched without the lane's offset", categorical.choose_lane)
def _(right: Function) -> Function:
    def wrong(ends: Any, u: float) -> tuple[int, float]:
        lane, rest = right(ends, u)
        return lane, rest + ends[lane - 1]

    return wrong


@_bug("Current labels left out of the particles", forecast.propose)
def _(right: Function) -> Function:
    return lambda *x: right(x[0], x[1], False, *x[3:])


@_bug("Topics' normalisers dropped from a flip", stirling.log_widening)
def _(right: Function) -> Function:
    return lambda *x: 0.0


@_bug("Topics weighed with one another's B_k", joint.log_topics)
def _(right: Function) -> Function:
    return lambda counts, alpha, beta, B, topics: right(counts, alpha, beta, B[::-1].copy(), topics)


@_bug("Present division not replayed in merge-split", allocation.allocate)
def _(right: Function) -> Function:
    return lambda *x: right(x[0], x[1].copy(), False, *x[3:]) if x[2] else right(*x)


@_bug("Pair to merge not chosen as its ratio says", allocation.choose_pair)
def _(right: Function) -> Function:
    return lambda rho, u: right(np.sign(rho) / (rho.size - len(rho)), u)


@_bug("Jacobian dropped from merge-split's move of alpha", merge_split.move_alpha)
def _(right: Function) -> Function:
    def wrong(alpha: Any, prior: Any, a: int, b: int, c: int, share: float) -> float:
        merged = alpha[b] + alpha[c]
        log_ratio = right(alpha, prior, a, b, c, share)
        return log_ratio - np.log((alpha[a] + alpha[c]) / merged)

    return wrong


@_bug("Density of alpha's share dropped from merge-split", allocation.log_share)
def _(right: Function) -> Function:
    return lambda tables, first, second: 0.0


@_bug("Choice of word dropped from the jump", jump.log_proposal)
def _(right: Function) -> Function:
    return lambda s, source, chances, rarest: right(s, source, np.ones_like(chances), rarest)


@_bug("The jump's sets weighed as if the commonest words came first", jump.log_proposal)
def _(right: Function) -> Function:
    return lambda s, source, chances, rarest: right(s, source, chances, rarest[::-1])


@_bug("Response left out of the sweep", term.accepts_label)
def _(right: Function) -> Function:
    return lambda *x: True


@_bug("Response left out of the move of s", term.log_terms_with_word)
def _(right: Function) -> Function:
    return lambda *x: 0.0


@_bug("Response left out of merge-split and the jump", term.log_terms)
def _(right: Function) -> Function:
    return lambda *x: 0.0


@_bug("Table counts off by one customer", hyperparameters.count_tables)
def _(right: Function) -> Function:
    return lambda counts, x, expected, state: right(counts + np.sign(counts), x, expected, state)


@_bug("Forced words counted in lambda's update", hyperparameters.outcomes)
def _(right: Function) -> Function:
    def wrong(chain: Any, priors: Any) -> Any:
        found = right(chain, priors)
        if "lam" in found:
            found["lam"] = found["lam"][0], chain.n_words - found["lam"][0]
        return found

    return wrong
