"""The test quantities. None depends on the labels of exchangeable topics."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm

from custom_steps.graph import ModelParts
from custom_steps.graph.block import find_block
from custom_steps.graph.expressions import function_of_draws
from vslda_ppl.corpus import Corpus
from vslda_ppl.model.collapsed import labels_density, selector_density, words_density

ENTRIES = 3
"""How many entries of a free array are ranked, evenly spaced from the first to the last."""


@dataclass(frozen=True, eq=False)
class Draw:
    """The truth or one posterior draw, as a test quantity sees it.

    Attributes
    ----------
    corpus
        The replicate's simulated corpus.
    s, z
        The selector, and each token's label: 0 for the background, 1..K for a topic.
    variables
        The model's free variables, by name.
    parameters
        alpha, beta, gamma, tau, lam and logit_offset, in the shapes that the model gave them.
    n_topics
        K.
    """

    corpus: Corpus
    s: np.ndarray
    z: np.ndarray
    variables: Mapping[str, np.ndarray]
    parameters: Mapping[str, np.ndarray]
    n_topics: int

    @cached_property
    def n_k(self) -> np.ndarray:
        """The tokens in each topic."""
        return np.bincount(self.z, minlength=self.n_topics + 1)[1:]

    def same_topic(self, first: int, second: int) -> bool:
        """Whether two tokens are informative and share a topic."""
        return bool(0 < self.z[first] == self.z[second])

    def predictive(self, document: int, word: int) -> float:
        """The probability that one more token of this document is this word."""
        corpus, given, n_topics = self.corpus, self.parameters, self.n_topics
        tau = np.broadcast_to(given["tau"], corpus.n_documents)[document]
        if not self.s[word]:
            weights = (corpus.word_counts + given["gamma"]) * (self.s == 0)
            return (1 - tau) * weights[word] / weights.sum()
        own = self.z[corpus.offsets[document] : corpus.offsets[document + 1]]
        n_dk, n_kj = (
            np.bincount(z, minlength=n_topics + 1)[1:] for z in (own, self.z[corpus.words == word])
        )
        theta = n_dk + np.broadcast_to(given["alpha"], (corpus.n_documents, n_topics))[document]
        beta = np.broadcast_to(given["beta"], (n_topics, corpus.n_words))
        phi = (n_kj + beta[:, word]) / (self.n_k + beta @ self.s)
        return tau * (theta @ phi) / theta.sum()


Quantity = Callable[[Draw], Any]


class Quantities:
    """Evaluates the standard quantities, the model's free variables and the user's own."""

    def __init__(self, model: pm.Model, parts: ModelParts, own: Mapping[str, Quantity]) -> None:
        self.parts, self.own = parts, own
        block = find_block(model)
        roles = block.roles
        self.direct = {r: str(x.name) for r, x in roles.items() if x in model.free_RVs}
        self.computed = sorted(parts.varying - self.direct.keys())
        self.inputs, self.compute = function_of_draws(model, [roles[r] for r in self.computed])
        self.responses = {}
        for rv in model.observed_RVs:
            if rv is not block.w:
                density = pm.logp(rv, model.rvs_to_values[rv], warn_rvs=False)
                self.responses[rv.name] = function_of_draws(model, [density.sum()])
        self.dims = {
            rv.name: model.named_vars_to_dims.get(rv.name, ())
            for rv in model.free_RVs
            if rv.name not in (parts.s_name, parts.z_name)
        }
        self.groups, self.free = parts.topic_groups(), np.flatnonzero(parts.forced < 0)

    def __call__(
        self,
        corpus: Corpus,
        values: Mapping[str, np.ndarray],
        rng: np.random.Generator,
        log_joint: float | None = None,
    ) -> dict[str, float]:
        """Every quantity, given the free variables' values. `rng` orders topics of equal size.

        The log joint costs more than all the others, and is computed unless it is given.
        """
        draw = self._draw(corpus, values)
        found = {
            "log joint": _log_joint(draw, self.parts.forced) if log_joint is None else log_joint
        }
        found |= dict([*self._standard(draw), *self._parameters(draw), *self._variables(draw, rng)])
        for name, (inputs, function) in self.responses.items():
            found[f"log-likelihood of {name}"] = float(function(*(values[x] for x in inputs))[0])
        for name, quantity in self.own.items():
            if name in found:
                raise ValueError(f"There is already a quantity named {name!r}: rename yours.")
            found[name] = quantity(draw)
            if np.ndim(found[name]):
                raise ValueError(f"The quantity {name!r} must return one number, not an array.")
        return {name: float(value) for name, value in found.items()}

    def _draw(self, corpus: Corpus, values: Mapping[str, np.ndarray]) -> Draw:
        parts = self.parts
        parameters = parts.parameters.fixed | {r: values[name] for r, name in self.direct.items()}
        if self.computed:
            outputs = self.compute(*(values[name] for name in self.inputs))
            parameters |= zip(self.computed, outputs, strict=True)
        s = values[parts.s_name] if parts.s_name else parts.forced
        return Draw(corpus, s, values[parts.z_name], values, parameters, parts.n_topics)

    def _standard(self, draw: Draw) -> Iterator[tuple[str, Any]]:
        corpus, free = draw.corpus, self.free
        counts, last = corpus.word_counts, corpus.n_tokens - 1
        if free.size:
            seen = np.where(counts, counts, np.inf)
            yield "informative words", np.count_nonzero(draw.s)
            yield "informative tokens", draw.n_k.sum()
            yield "s of the first word", draw.s[free[0]]
            yield "s of the commonest word", draw.s[free[counts[free].argmax()]]
            yield "s of the rarest word", draw.s[free[seen[free].argmin()]]
        yield "tokens in the largest topic", draw.n_k.max()
        commonest = int(counts.argmax())
        its_tokens = np.flatnonzero(corpus.words == commonest)
        yield "same topic: first two tokens", draw.same_topic(0, min(1, last))
        yield "same topic: first and last token", draw.same_topic(0, last)
        yield "same topic: one word twice", draw.same_topic(its_tokens[0], its_tokens[-1])
        yield "predictive: first word", draw.predictive(0, corpus.words[0])
        yield "predictive: last word", draw.predictive(0, corpus.words[last])
        yield "predictive: commonest word", draw.predictive(corpus.n_documents - 1, commonest)

    def _parameters(self, draw: Draw) -> Iterator[tuple[str, Any]]:
        """Summaries of the parameters that vary, unless they are ranked as free variables."""
        for role in (*self.direct, *self.computed):
            value = draw.parameters[role]
            if role == "alpha":
                yield "sum of alpha", np.mean(value) * draw.n_topics
            elif np.ndim(value) or role in self.computed:
                yield f"mean of {role}", np.mean(value)

    def _variables(self, draw: Draw, rng: np.random.Generator) -> Iterator[tuple[str, Any]]:
        """Entries of the free variables, with exchangeable topics in order of falling size."""
        order = np.empty(draw.n_topics, int)
        by_size = np.lexsort((rng.random(draw.n_topics), -draw.n_k, self.groups))
        order[np.argsort(self.groups, kind="stable")] = by_size
        for name, dims in self.dims.items():
            value = np.asarray(draw.variables[name])
            for axis in (axis for axis, dim in enumerate(dims) if dim == "topic"):
                value = value.take(order, axis)
            for entry in sorted({i * (value.size - 1) // (ENTRIES - 1) for i in range(ENTRIES)}):
                yield _entry_name(name, dims, value.shape, entry), value.flat[entry]


def _entry_name(name: str, dims: tuple[Any, ...], shape: tuple[int, ...], entry: int) -> str:
    if not shape:
        return name
    labels = [
        f"topic {i + 1}" if dims and dims[axis] == "topic" else str(i)
        for axis, i in enumerate(np.unravel_index(entry, shape))
    ]
    return f"{name}[{', '.join(labels)}]"


def _log_joint(draw: Draw, forced: np.ndarray) -> float:
    """Equation 4, by the distributions' arithmetic and not the sampler's."""
    corpus, given = draw.corpus, draw.parameters
    selector = selector_density(draw.s, forced, *np.atleast_1d(given["lam"], given["logit_offset"]))
    alpha, beta = np.atleast_2d(given["alpha"], given["beta"])
    tau, gamma = np.atleast_1d(given["tau"], given["gamma"])
    labels = labels_density(draw.z, corpus.lengths, np.array(draw.n_topics), alpha, tau)
    return selector[0] + labels[0] + words_density(corpus.words, draw.z, draw.s, beta, gamma)[0]
