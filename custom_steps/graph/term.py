"""The terms of the log density that read the topic counts, as machine code for the kernels."""

from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from typing import Any

import numba
import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from pytensor.graph.replace import graph_replace
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import ancestors
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_funcify_and_cache_key

from custom_steps.graph.block import Block, counts_in
from custom_steps.graph.checks import check_covariates
from custom_steps.graph.codegen import Program
from custom_steps.graph.expressions import interpret
from custom_steps.graph.separation import Unsupported, summands, trace_documents
from custom_steps.term import SIGNATURE


class Term:
    """The likelihoods and Potentials that read the topic counts, as one function of a document.

    `log_term(d, row, parameters)` is the log of document d's factor, up to a constant, when its
    informative tokens are `row[0], ..., row[K - 1]` by topic.
    """

    def __init__(self, block: Block) -> None:
        model, terms = block.model, block.other_terms()
        counts = pytensor.shared(np.ones((block.lengths.size, block.n_topics)))
        densities: Any = model.logp(terms, sum=False)
        densities = graph_replace(densities, dict.fromkeys(counts_in(densities), counts))
        point, parts = model.initial_point(random_seed=0), []
        values: dict[Variable, np.ndarray] = {counts: counts.get_value(borrow=True)}
        documents: dict[Variable, np.ndarray] = {}
        for name, density in zip((x.name for x in terms), densities, strict=True):
            if counts not in ancestors([density]):
                continue
            check_covariates(repr(name), density)
            try:
                own, measured = summands(_stable(density), counts)
                values |= _evaluate(list(ancestors(own + measured)), point)
                documents |= trace_documents(own + measured, counts, values)
            except Unsupported as cause:
                raise ValueError(
                    f"{name!r} must be a sum over documents, each part reading the topic counts "
                    f"of one document, but {cause}. The guide to extending lists what is possible."
                ) from None
            parts += [x for x in own if values[x].size]
        program = Program(parts, counts, documents, values)
        self.source, self._operations = program.source, program.operations
        self._names, self._arrays = interpret([pt.as_tensor(x) for x in program.offsets])

    def parameters(self, point: Mapping[str, np.ndarray]) -> np.ndarray:
        """All that the function reads besides the counts, at a point of the chain."""
        arrays = self._arrays(*(point[name] for name in self._names))
        return np.concatenate([[], *(x.ravel() for x in arrays)], dtype=np.float64)

    @property
    def address(self) -> int:
        """Where the function's machine code is, in this process."""
        return self.function.address

    @cached_property
    def function(self) -> Any:
        """`log_term` as a numba cfunc. It is kept in PyTensor's cache on disk."""
        scalars = [numba_funcify_and_cache_key(x.op, node=x) for x in self._operations]
        key = sha256(repr([self.source, *(key for _, key in scalars)]).encode()).hexdigest()
        names: dict[str, Any] = {"np": np, "__name__": __name__}
        names |= {f"op{i}": function for i, (function, _) in enumerate(scalars)}
        function = compile_numba_function_src(self.source, "log_term", names, cache_key=key)
        return numba.cfunc(SIGNATURE, cache=all(key for _, key in scalars))(function)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "function"}


def _stable(density: Variable) -> Any:
    """The density as NUTS computes it: with log(sigmoid(x)) as -softplus(-x), and so on."""
    return rewrite_graph(density, include=("canonicalize", "stabilize"), clone=True)


def _evaluate(variables: list[Any], point: Mapping[str, np.ndarray]) -> dict[Variable, np.ndarray]:
    names, function = interpret(variables)
    with np.errstate(all="ignore"):
        values = function(*(point[name] for name in names))
    return dict(zip(variables, values, strict=True))
