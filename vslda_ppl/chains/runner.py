"""The loop that advances a chain: here or on a worker, from its start or from a checkpoint."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
from pymc.blocking import PointType, StatsType
from pymc.sampling.mcmc import assign_step_methods, instantiate_steppers
from pymc.step_methods.compound import CompoundStep, flatten_steps
from pymc.util import get_state_from_generator, random_generator_from_state

from custom_steps.estimates import TOPICS_A_DRAW, Estimates
from custom_steps.graph.expressions import interpret
from custom_steps.step import VsLDAStep
from vslda_ppl.chains.state import Record, State, flatten, unflatten
from vslda_ppl.interrupts import interruptible

_ARVIZ_NAMES = {
    "mean_tree_accept": "acceptance_rate",
    "depth": "tree_depth",
    "tree_size": "n_steps",
}


def model_steps(model: pm.Model, given: Any = (), nuts: Any = None, **options: Any) -> list[Any]:
    """The steps that `pm.sample` would choose, with ours last so that its counts are current."""
    given = list(given) if isinstance(given, Sequence) else [given]
    taken = {variable for method in given for variable in method.vars}
    ours = VsLDAStep(model=model, **options)
    if taken & set(ours.vars):
        ours = VsLDAStep([v for v in ours.vars if v not in taken], model=model, **options)
    _, selected = assign_step_methods(model, [*given, ours])
    point = model.initial_point(random_seed=0) if selected else None
    chosen = instantiate_steppers(
        model, given, selected, step_kwargs=nuts and {"nuts": nuts}, initial_point=point
    )
    others = chosen if isinstance(chosen, list) else [chosen]
    return [*(method for other in others for method in flatten_steps(other)), ours]


class Runner:
    """Advances any chain of a run. What comes out depends on the `State` put in, and nothing else.

    Parameters
    ----------
    methods
        The result of `model_steps`.
    seed
        With a chain's number, decides all of its random numbers.
    tune, draws, keep_z
        As in `sample`.
    """

    def __init__(
        self, model: pm.Model, methods: list[Any], seed: int, tune: int, draws: int, keep_z: bool
    ) -> None:
        self.step, self.vslda, self.parts = CompoundStep(methods), methods[-1], methods[-1].parts
        self.seed, self.tune, self.draws = seed, tune, draws
        self.fresh = self.step.sampling_state
        standard = {self.parts.s_name: "s", self.parts.z_name: "z"}
        stored = [v for v in model.unobserved_RVs if keep_z or v.name != self.parts.z_name]
        for name in {v.name for v in stored} & ({"s", "z", "topic_share"} - standard.keys()):
            raise ValueError(f"Results use the name {name!r}: rename that variable.")
        self.names = [standard.get(v.name, v.name) for v in stored]
        self.inputs, self.evaluate = interpret(model.replace_rvs_by_values(stored))

    def advance(
        self, state: State, seconds: float, tell: Callable[[Any], None] | None = None
    ) -> State:
        """Make draws until the chain ends or the time is up.

        After each draw, `tell` gets the chain's number, its iterations and our step's statistics.
        """
        self.restore(state)
        self.vslda.overwrites_labels = True
        every = 1 + self.parts.n_topics // TOPICS_A_DRAW
        estimates = Estimates(self.vslda.chain, self.parts.topic_groups(), every)
        estimates.restore(state.means, kept := max(state.iterations - self.tune, 0))
        if kept:
            estimates.label = state.draws["estimates.label"][-1]
        point, iterations, rows = state.point, state.iterations, list[Record]()
        deadline = time.monotonic() + seconds
        while iterations < self.tune + self.draws:
            if iterations == self.tune:
                self.step.stop_tuning()
            with interruptible(patient=True):
                point, stats = self.draw(point, estimates, rows, iterations >= self.tune)
            iterations += 1
            if tell:
                tell((state.chain, iterations, stats[-1]))
            if time.monotonic() >= deadline:
                break
        visits = self.vslda.sampler.visits
        means = estimates.means() | {"attempts": visits.attempts, "flips": visits.flips}
        draws = {}
        for name, x in rows[0].items() if rows else ():
            before = state.draws.get(name, [np.zeros_like(x)] * kept)  # A statistic may be new.
            draws[name] = np.stack([*before, *(row[name] for row in rows)])
        return State(state.chain, point, iterations, self._saved(), means if rows else {}, draws)

    def draw(
        self, point: PointType, estimates: Estimates, rows: list[Record], kept: bool
    ) -> tuple[PointType, StatsType]:
        """Let each step move once. A kept draw joins the means and the rows."""
        point, stats = self.step.step(point)
        if kept:
            n_k = self.vslda.chain.counts.n_k
            share = n_k / n_k.sum() if n_k.any() else np.full(len(n_k), 1 / len(n_k))
            rows.append(self.row(point, stats, estimates.add(), share))
        return point, stats

    def row(self, point: PointType, stats: StatsType, label: np.ndarray, share: Any) -> Record:
        """What a fit keeps of a draw, named by group and variable."""
        values = self.evaluate(*(point[name] for name in self.inputs))
        row = {f"posterior.{name}": x.copy() for name, x in zip(self.names, values, strict=True)}
        by_name: dict[str, Any] = defaultdict(list)  # Several steps may report the same name.
        for reported, dtypes in zip(stats, self.step.stats_dtypes, strict=True):
            for name, value in reported.items():
                if name != "tune" and np.dtype(dtypes[name]) != object:
                    by_name[_ARVIZ_NAMES.get(name, name)].append(np.asarray(value, dtypes[name]))
        row |= {f"sample_stats.{name}": x if len(x) > 1 else x[0] for name, x in by_name.items()}
        return row | {"posterior.topic_share": share, "estimates.label": label}

    def restore(self, state: State) -> None:
        """Make the steps forget their last chain, and take up this one."""
        seeds = np.random.SeedSequence(self.seed, spawn_key=(state.chain,))
        self.step.sampling_state = self.fresh
        self.step.setup_chain(np.random.default_rng(seeds), self.tune, self.draws)
        self.step.reset_tuning()
        if state.iterations > self.tune:
            self.step.stop_tuning()
        for number, method in enumerate(self.step.methods if state.step else ()):
            rng = unflatten(get_state_from_generator(method.rng), f"{number}.rng", state.step)
            method.rng = random_generator_from_state(rng)
            method.sampling_state = unflatten(method.sampling_state, str(number), state.step)

    def _saved(self) -> Record:
        """The steps' states. A user's step may declare none, and still has a generator."""
        saved: Record = {}
        for number, method in enumerate(self.step.methods):
            saved |= flatten(get_state_from_generator(method.rng), f"{number}.rng")
            saved |= flatten(method.sampling_state, str(number))
        return saved
