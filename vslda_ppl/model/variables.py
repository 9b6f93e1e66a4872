"""The random variables beneath the three distributions: draws, log densities, starting values."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.distribution import _support_point
from pymc.initial_point import make_initial_point_fn
from pymc.logprob.abstract import _logprob
from pytensor.link.numba.dispatch.basic import numba_njit
from pytensor.link.numba.dispatch.random import numba_core_rv_funcify

from custom_steps.graph.block import Block
from custom_steps.graph.caller import inside, model_given_to
from custom_steps.graph.expressions import current_value, made_by
from custom_steps.graph.ops import LabelsOp, SelectorOp, WordsOp
from vslda_ppl.model.density_op import CollapsedDensity
from vslda_ppl.model.generative import draw_labels, draw_selector, draw_words


class SelectorRV(SelectorOp):
    name = "selector"
    _print_name = ("Selector", r"\operatorname{Selector}")

    def _supp_shape_from_params(self, dist_params: Any, param_shapes: Any = None) -> Any:
        return (dist_params[2].shape[0],)

    def rng_fn(self, rng: np.random.Generator, *args: Any) -> Any:
        return draw_selector(rng, *args[:-1])


class LabelsRV(LabelsOp):
    name = "labels"
    _print_name = ("Labels", r"\operatorname{Labels}")

    def _supp_shape_from_params(self, dist_params: Any, param_shapes: Any = None) -> Any:
        return (dist_params[2].sum(),)

    def rng_fn(self, rng: np.random.Generator, *args: Any) -> Any:
        return draw_labels(rng, *args[:-1])


class WordsRV(WordsOp):
    name = "words"
    _print_name = ("Words", r"\operatorname{Words}")

    def _supp_shape_from_params(self, dist_params: Any, param_shapes: Any = None) -> Any:
        return (dist_params[0].shape[0],)

    def rng_fn(self, rng: np.random.Generator, *args: Any) -> Any:
        if inside(pm.sample_posterior_predictive):
            raise ValueError(
                "pm.sample_posterior_predictive would draw new topics from their prior, because the"
                " fitted ones are integrated out. Use vs.posterior_predictive(fit, model)."
            )
        return draw_words(rng, *args[:-1])


@numba_core_rv_funcify.register(SelectorRV)
@numba_core_rv_funcify.register(LabelsRV)
@numba_core_rv_funcify.register(WordsRV)
def _draw_from_numba(op: Any, node: Any) -> tuple[Any, int]:
    """Call `rng_fn` as PyTensor's own fallback does, but without its warning."""
    vector = numba.types.Array(numba.from_dtype(np.dtype(op.dtype)), 1, "C")

    def in_python(rng: np.random.Generator, inputs: Any) -> np.ndarray:
        return np.ascontiguousarray(op.rng_fn(rng, *map(np.asarray, inputs), None), op.dtype)

    @numba_njit
    def draw(rng: np.random.Generator, *inputs: Any) -> np.ndarray:
        with numba.objmode(values=vector):
            values = in_python(rng, inputs)
        return values

    return draw, 1  # The version in PyTensor's cache key: raise it when `draw` changes.


def make_variable(kind: type, inputs: Sequence[Any], **properties: Any) -> Any:
    """One random vector. Its signature follows the inputs, so they stay in their compact shapes."""
    axes = (",".join(f"d{i}{axis}" for axis in range(x.ndim)) for i, x in enumerate(inputs))
    op = kind(signature=",".join(f"({names})" for names in axes) + "->(n)", **properties)
    return op(*inputs, rng=pt.random.shared_rng(seed=None), return_next_rng=True)[1]


@_logprob.register(SelectorRV)
def _selector_logp(op: SelectorRV, values: Any, rng: Any, size: Any, *inputs: Any, **_: Any) -> Any:
    lam, logit_offset, forced = inputs
    return CollapsedDensity("selector_density")(*values, forced, lam, logit_offset)


@_logprob.register(LabelsRV)
def _labels_logp(op: LabelsRV, values: Any, rng: Any, size: Any, *inputs: Any, **_: Any) -> Any:
    alpha, tau, lengths, n_topics = inputs
    return CollapsedDensity("labels_density")(*values, lengths, n_topics, alpha, tau)


@_logprob.register(WordsRV)
def _words_logp(op: WordsRV, values: Any, rng: Any, size: Any, *inputs: Any, **_: Any) -> Any:
    return CollapsedDensity("words_density")(*values, *inputs)


@_support_point.register(SelectorRV)
def _selector_start(op: SelectorRV, rv: Any, rng: Any, size: Any, *inputs: Any) -> Any:
    """Every word is informative unless it is forced out."""
    return pt.neq(inputs[2], 0)


@_support_point.register(LabelsRV)
def _labels_start(op: LabelsRV, rv: Any, rng: Any, size: Any, *inputs: Any) -> Any:
    """One topic for each document, and 0 where the word is forced out.

    The words are a child of z, so they have to be looked up in the model.
    """
    if inside(pm.find_MAP):
        raise ValueError(
            "pm.find_MAP would hold s and z at an arbitrary start, and what it found would mean "
            "nothing. Sample the model with vs.sample, and summarise the draws."
        )
    lengths, n_topics = map(current_value, inputs[2:])
    z = np.repeat((np.arange(lengths.size) % n_topics + 1).astype(rv.dtype), lengths)
    model = model_given_to(make_initial_point_fn)
    for w in [] if model is None else model.observed_RVs:
        if made_by(w, WordsOp) and (block := Block(model, w)).z.name == rv.name:
            allowed = block.forced != 0
            if not allowed.all() and block.words.shape == z.shape:
                z *= allowed.take(block.words, mode="clip")
    return pytensor.shared(z, borrow=True)


@_support_point.register(WordsRV)
def _words_start(op: WordsRV, rv: Any, rng: Any, size: Any, *inputs: Any) -> Any:
    z, s = inputs[:2]
    return pt.switch(z > 0, pt.argmax(s), pt.argmin(s))
