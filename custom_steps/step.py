"""The PyMC step method. Importing this module lets `pm.sample` choose it."""

from dataclasses import field
from typing import Any

import numpy as np
import pymc as pm
from pymc.blocking import PointType, StatsType
from pymc.step_methods import STEP_METHODS
from pymc.step_methods.compound import BlockedStep, Competence, StepMethodState
from pymc.step_methods.state import dataclass_state
from pymc.util import get_random_generator, get_value_vars_from_user_vars
from rich.progress import TextColumn
from rich.table import Column

from custom_steps import graph, tuning
from custom_steps.chain import Chain
from custom_steps.compiling import compile_kernels
from custom_steps.limits import check_memory, warn_of_large_trace
from custom_steps.options import Options
from custom_steps.sampler import Sampler
from custom_steps.state import Array, Term
from custom_steps.visits import Visits

_COLUMNS = {
    "log_joint": ("Log joint", ",.0f"),
    "informative_words": ("Informative", ","),
    "searching": ("Search start", ","),
}


@dataclass_state
class VsLDAState(StepMethodState):
    """With the point, all that a chain needs to continue exactly. Counts follow from the point."""

    tune: bool = True
    n_tune: int = 0
    iteration: int = 0
    visit_state: dict[str, Array] = field(default_factory=dict)
    found: dict[str, Array] = field(default_factory=dict)  # by the search, while it lasts


class VsLDAStep(BlockedStep):
    """Samples the selector s, the labels z, and hyperparameters whose priors it recognises.

    Parameters
    ----------
    vars
        The variables to sample. By default, all that the step can own.
    **options
        See `custom_steps.Options`.

    Attributes
    ----------
    chain
        The `Chain`, whose counts describe the point last returned.
    overwrites_labels
        A caller that keeps no earlier point of this chain may set it, to save a copy of z.
    """

    name = "vslda"
    default_tune_steps = 200
    _state_class = VsLDAState
    stats_dtypes_shapes: dict[str, Any] = {  # noqa: RUF012
        "log_joint": (np.float64, []),
        "informative_words": (np.int64, []),
        "informative_tokens": (np.int64, []),
        "attempts": (np.int64, []),
        "flips": (np.int64, []),
        "acceptance": (np.float64, []),
        "merge_splits": (np.int64, []),
        "searching": (np.int64, []),
    }

    def __init__(
        self,
        vars: Any = None,
        *,
        model: pm.Model | None = None,
        initial_point: PointType | None = None,
        compile_kwargs: dict[str, Any] | None = None,
        blocked: bool = True,
        rng: Any = None,
        **options: Any,
    ) -> None:
        model = pm.modelcontext(model)
        self.options = Options(**options)
        given = vars and [v.name for v in get_value_vars_from_user_vars(vars, model)]
        self.parts = parts = graph.read_model(model, given or None)
        self.vars = parts.value_vars
        check_memory(len(parts.words), len(parts.lengths), parts.n_words, parts.n_topics, 1)
        self.chain = Chain(parts.words, parts.lengths, parts.forced, parts.n_topics)
        self._chosen_by_pymc = initial_point is not None
        self.setup_chain(get_random_generator(rng), 0, 0)
        compile_kernels(bool(self.chain.free.any()), self.sampler.small)

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        """Ideal for s, z and the hyperparameters that nothing else reads."""
        return Competence.IDEAL if graph.owns(var) else Competence.INCOMPATIBLE

    def setup_chain(self, rng: Any, tune: int, draws: int) -> None:
        """Forget the last chain."""
        super().setup_chain(rng, tune, draws)
        as_printed, groups = self.parts.selection == "paper", self.parts.topic_groups()
        self.sampler = Sampler(self.chain, self.parts.learned, self.options, as_printed, groups)
        self.tune, self.n_tune, self.iteration = tune > 0, tune, 0
        self._position: list[Array] = []
        self.overwrites_labels = False
        self.found: dict[str, Array] = {}
        if self._chosen_by_pymc:
            labels = len(self.parts.words) * np.dtype(self.parts.z_dtype).itemsize
            warn_of_large_trace(labels * (tune + draws))

    @property
    def visit_state(self) -> dict[str, Array]:
        """The arrays of the visiting schedule."""
        return vars(self.sampler.visits)

    @visit_state.setter
    def visit_state(self, arrays: dict[str, Array]) -> None:
        self.sampler.visits = Visits(**arrays)

    def step(self, point: PointType) -> tuple[PointType, StatsType]:
        """Make one draw."""
        self._read(point)
        self.sampler.tally.clear()
        if self.tune and self.iteration < self.n_tune:
            tuning.draw(self.sampler, self.iteration, self.n_tune, self.found, self.rng)
        else:
            self.sampler.draw(self.rng)
            if self.parts.term and not np.isfinite(self.chain.log_joint()):
                raise ValueError(
                    "After tuning, the chain is still where a term that reads the topic counts has "
                    "no finite value, so its draws would mean nothing. Replace a hard constraint "
                    "by a finite penalty, or by a tiny alpha for the topics that a document lacks."
                )
        for move in self.options.moves:
            move(self.chain, self.rng)
        self.iteration += 1
        return {**point, **self._write()}, [self._statistics()]

    def _read(self, point: PointType) -> None:
        parts, chain, start = self.parts, self.chain, self.options.start
        values = parts.parameters(point)
        moving = (parts.varying | parts.learned.keys()) if self._position else values.keys()
        chain.set_parameters(**{role: values[role] for role in moving})
        if parts.term:
            chain.set_term(Term(parts.term.address, parts.term.parameters(point)))
        position = [point[parts.s_name] if parts.s_name else parts.forced, point[parts.z_name]]
        if self.iteration == 0 and start != "point":
            chance = {"random": 0.5, "informative": 1.0, "background": 0.0}[start]
            chain.scatter(self.rng.random(parts.n_words) < chance, self.rng)
        elif not (self._position and all(map(_same, position, self._position, strict=True))):
            chain.check_position(*position)
            chain.set_position(*position)

    def _write(self) -> PointType:
        parts, chain = self.parts, self.chain
        out = self._position[1] if self._position and self.overwrites_labels else None
        self._position = s, z = [chain.counts.s.astype(np.int8), chain.labels(parts.z_dtype, out)]
        values = {x.value_name: x.to_value(chain.parameters[r]) for r, x in parts.learned.items()}
        return values | {parts.z_name: z} | ({parts.s_name: s} if parts.s_name else {})

    def _statistics(self) -> dict[str, Any]:
        counts, tally = self.chain.counts, self.sampler.tally
        return {
            "log_joint": self.chain.log_joint(),
            "informative_words": np.count_nonzero(counts.s),
            "informative_tokens": counts.n_k.sum(),
            "attempts": tally["attempts"],
            "flips": tally["flips"],
            "acceptance": tally["acceptance"] / max(tally["attempts"], 1),
            "merge_splits": tally["merge_splits"],
            "searching": int(self.found.get("starts", 0)),
        }

    @staticmethod
    def _progressbar_config(n_chains: int = 1) -> tuple[list[TextColumn], dict[str, list[int]]]:
        columns = [
            TextColumn(f"{{task.fields[{name}]:{spec}}}", table_column=Column(title, ratio=1))
            for name, (title, spec) in _COLUMNS.items()
        ]
        return columns, {name: [0] * n_chains for name in _COLUMNS}

    @staticmethod
    def _make_progressbar_update_functions() -> tuple[Any, ...]:
        return (lambda stats: {name: stats[name] for name in _COLUMNS},)


def _same(first: Array, second: Array) -> bool:
    return first is second or np.array_equal(first, second)


STEP_METHODS.append(VsLDAStep)
