"""The values of the parameters at a point of the chain."""

from collections.abc import Mapping

import numpy as np

from custom_steps.graph import checks
from custom_steps.graph.block import Block
from custom_steps.graph.expressions import current_value, interpret, random_parents
from custom_steps.graph.priors import Learned

_FIXED_SELECTOR = {"lam": np.array(0.5), "logit_offset": np.array(0.0)}


class Parameters:
    """Maps a point to alpha, beta, gamma, tau, lam and logit_offset, each in its compact shape.

    Making one checks the parameters and the data against each other.

    Attributes
    ----------
    fixed
        The values of the parameters that depend on no random variable.
    varying
        The roles that depend on variables which other steps move.
    """

    def __init__(self, block: Block, learned: dict[str, Learned]) -> None:
        checks.check_lengths(block.lengths)
        self.learned = learned
        self.fixed = {} if block.selects else dict(_FIXED_SELECTOR)
        expressions = {}
        for role, expression in block.roles.items():
            checks.check_covariates(role, expression)
            parents = random_parents([expression])
            if any(parent not in block.model.basic_RVs for parent in parents):
                raise ValueError(f"{role} depends on a random variable that is not in the model.")
            if not parents:
                self.fixed[role] = current_value(expression).astype(np.float64)
            elif role not in learned:
                expressions[role] = expression
        self.varying = tuple(expressions)
        if expressions:
            outputs = block.model.replace_rvs_by_values(list(expressions.values()))
            self._input_names, self._function = interpret(outputs)
            if block.z.name in self._input_names:
                raise ValueError(f"No parameter may depend on {block.z.name!r} or its counts.")
        self._check(block)
        if block.w in block.model.observed_RVs:
            checks.check_data(
                block.words, block.lengths, block.forced, self.fixed.get("tau", np.nan)
            )

    def __call__(self, point: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        learned = {role: x.from_value(point[x.value_name]) for role, x in self.learned.items()}
        return self.fixed | learned | self._varying_at(point)

    def _varying_at(self, point: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        if not self.varying:
            return {}
        values = self._function(*(point[name] for name in self._input_names))
        return {role: np.array(x, np.float64) for role, x in zip(self.varying, values, strict=True)}

    def _check(self, block: Block) -> None:
        sizes = {
            "documents": block.lengths.size,
            "topics": block.n_topics,
            "words": block.forced.size,
        }
        start = block.model.initial_point(random_seed=0) if self.varying else {}
        try:
            varying = self._varying_at(start)
        except (ValueError, IndexError, AssertionError) as error:
            cause = str(error).partition("\n")[0]
            raise ValueError(
                f"Computing {' and '.join(self.varying)} failed: {cause}. Check the shapes of the "
                f"covariates against the model's sizes, {sizes}."
            ) from error
        for role, values in (self.fixed | varying).items():
            checks.check_shape(role, values.shape, sizes)
            checks.check_values(role, values)
