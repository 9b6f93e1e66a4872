"""A small vsLDA model as arrays, batches of its states, and the way to and from a `Sampler`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from custom_steps.chain import Chain
from custom_steps.options import Options
from custom_steps.sampler import Sampler
from custom_steps.state import Array
from validation.exactness.responses import Response

ROLES = ("alpha", "beta", "gamma", "tau", "lam")


class Prior(NamedTuple):
    """Gamma(a, rate b) for alpha, beta and gamma, and Beta(a, b) for lam and tau."""

    a: Any
    b: Any
    shape: tuple[int, ...] = ()


class States(NamedTuple):
    """R states: words and labels (R, N), selectors (R, V), and more values by name.

    Those are the learned hyperparameters, and any simulated responses "y".
    """

    w: Array
    s: Array
    z: Array
    values: Mapping[str, Array]

    def take(self, rows: Any) -> States:
        """These rows."""
        values = {role: x[rows] for role, x in self.values.items()}
        return States(self.w[rows], self.s[rows], self.z[rows], values)

    @staticmethod
    def stack(rows: Sequence[States]) -> States:
        """One batch from single states."""
        w, s, z, values = zip(*rows, strict=True)
        learned = {role: np.array([x[role] for x in values], float) for role in values[0]}
        return States(np.array(w), np.array(s), np.array(z), learned)


@dataclass(frozen=True, eq=False)
class Model:
    """Everything but the words. A hyperparameter is a number, an array or a `Prior`."""

    lengths: Sequence[int]
    n_words: int
    n_topics: int
    alpha: Any = 0.5
    beta: Any = 0.3
    gamma: Any = 1.0
    tau: Any = 0.6
    lam: Any = 0.5
    logit_offset: Any = 0.0
    forced_words: Mapping[int, int] = field(default_factory=dict)
    response: Response | None = None

    @property
    def forced(self) -> Array:
        """For each word: -1 if free, 0 if always background, 1 if always informative."""
        return np.array([self.forced_words.get(j, -1) for j in range(self.n_words)], np.int8)

    @property
    def documents(self) -> Array:
        """Each token's document."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def learned(self) -> dict[str, Prior]:
        """The hyperparameters that have priors."""
        return {role: x for role in ROLES if isinstance(x := getattr(self, role), Prior)}

    def prior(self, role: str) -> Any:
        """The SciPy distribution of a learned hyperparameter."""
        a, b, _ = getattr(self, role)
        return stats.beta(a, b) if role in ("tau", "lam") else stats.gamma(a, scale=1 / b)

    def table(self, role: str, values: Mapping[str, Array]) -> Array:
        """A hyperparameter at its full shape, after an axis for the batch."""
        D, K, V = len(self.lengths), self.n_topics, self.n_words
        shape = {"alpha": (D, K), "beta": (K, V), "gamma": (V,), "tau": (D,), "lam": (V,)}[role]
        x = values[role] if role in self.learned else np.array([getattr(self, role)], float)
        x = np.expand_dims(x, tuple(range(1, len(shape) + 2 - x.ndim)))
        return np.broadcast_to(x, (len(x), *shape))

    def sampler(self, state: States, as_printed: bool = False, **options: Any) -> Sampler:
        """The package's sampler, at a single state."""
        chain = Chain(state.w, np.array(self.lengths), self.forced, self.n_topics)
        fixed = {role: getattr(self, role) for role in (*ROLES, "logit_offset")}
        chain.set_parameters(**{**fixed, **state.values})
        if self.response:
            chain.set_term(self.response.term(state.values.get("y", self.response.y)))
        chain.set_position(state.s, state.z)
        return Sampler(chain, self.learned, Options(**options), as_printed)


def position(sampler: Sampler) -> States:
    """The single state that a sampler is at."""
    chain = sampler.chain
    values = {name: x for name, x in chain.parameters.items() if name in (*sampler.learned, "y")}
    return States(chain.words, chain.counts.s.copy(), chain.labels(), values)
