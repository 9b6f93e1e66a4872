"""The step that `vs.sample` gives to PyMC: the model's own steps, and a record of the chain."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from pymc.blocking import PointType, StatsType
from pymc.step_methods.compound import CompoundStep

from custom_steps.estimates import Estimates
from custom_steps.step import VsLDAStep
from vslda_ppl.sampling.processes import end_with_parent
from vslda_ppl.sampling.records import Record, Records, iterations, section
from vslda_ppl.sampling.states import flatten, unflatten

CHECKPOINT_COST = 0.05  # the largest share of a chain's time that checkpoints may take


def spacing(interval: float, spent: float) -> float:
    """The seconds until the next checkpoint, when the last one took `spent` to save."""
    return interval and max(interval, spent / CHECKPOINT_COST)


class Recorder(CompoundStep):
    """Runs in each worker, and leaves the chain's record in `records`.

    The record holds the kept draws, the running means, and the state from which the chain goes on.
    If there is one already, its draws are handed to PyMC again without sampling, and the
    chain then continues exactly as if it had never stopped.

    Parameters
    ----------
    methods
        The model's steps, one of them a `VsLDAStep`.
    seed
        With the chain's number, decides all of its random numbers.
    traced
        The value variables that PyMC's trace needs.
    interval
        Seconds between checkpoints. A record is always written at the end.
    """

    def __init__(
        self,
        methods: Sequence[Any],
        records: Records,
        seed: int,
        traced: Collection[str],
        interval: float,
    ) -> None:
        super().__init__(methods)
        (self.vslda,) = (method for method in methods if isinstance(method, VsLDAStep))
        self.records, self.seed, self.traced = records, seed, traced
        self.interval = interval
        self.owner = os.getpid()
        self.due = 0.0  # when the next checkpoint is

    def setup_chain(self, rng: Any, tune: int, draws: int) -> None:
        """Learn which chain this is, from the generator that PyMC spawned for it."""
        if os.getpid() != self.owner:
            end_with_parent()
        self.begin(rng.bit_generator.seed_seq.spawn_key[-1], tune, draws)

    def begin(self, chain: int, tune: int, draws: int) -> None:
        """Become the chain of this number, before its first draw."""
        self.chain = chain
        seeds = np.random.SeedSequence(self.seed, spawn_key=(self.chain,))
        super().setup_chain(np.random.default_rng(seeds), tune, draws)
        self.n_tune, self.n_total, self.iteration = tune, tune + draws, 0

    def step(self, point: PointType) -> tuple[PointType, StatsType]:
        """Make one draw, or repeat a recorded one."""
        if self.iteration == 0:
            self._open()
        self.iteration += 1
        if self.iteration <= self.done:
            return self._repeat(point)

        point, stats = super().step(point)
        if self.iteration > self.n_tune:
            self._keep(point, stats)
        if self.iteration == self.n_total or time.monotonic() > self.due:
            started = time.monotonic()
            self.records.write(self.chain, self._record(point))
            self.due = time.monotonic() + spacing(self.interval, time.monotonic() - started)
        return point, stats

    def _open(self) -> None:
        self.estimates = Estimates(self.vslda.chain, self.vslda.parts.topic_groups())
        self.history: dict[str, list[Any]] = defaultdict(list)
        self.saved = self.records.read(self.chain)
        self.done = iterations(self.saved)
        self.due = time.monotonic() + self.interval
        for name, draws in section(self.saved, "history").items():
            self.history[name] = list(draws)
        self.estimates.restore(section(self.saved, "means"), len(self.history["label"]))

    def _keep(self, point: PointType, stats: StatsType) -> None:
        history, n_k = self.history, self.vslda.chain.counts.n_k
        history["label"].append(self.estimates.add())
        history["topic_share"].append(
            n_k / n_k.sum() if n_k.any() else np.ones(len(n_k)) / len(n_k)
        )
        for name in self.traced:
            history[f"point.{name}"].append(point[name].copy())
        for method, (values, dtypes) in enumerate(zip(stats, self.stats_dtypes, strict=True)):
            for name, value in values.items():
                if np.dtype(dtypes[name]) != object:
                    history[f"stats.{method}.{name}"].append(value)

    def _repeat(self, point: PointType) -> tuple[PointType, StatsType]:
        stats = [
            {n: np.zeros((), t)[()] for n, t in dtypes.items() if n != "warning"}
            for dtypes in self.stats_dtypes
        ]
        if (draw := self.iteration - 1 - self.n_tune) >= 0:
            kept = {name: draws[draw] for name, draws in self.history.items()}
            point = point | {name: np.asarray(x) for name, x in section(kept, "point").items()}
            stats = [section(kept, f"stats.{method}") for method in range(len(stats))]
        if self.iteration == self.done:
            point = point | section(self.saved, "point")
            for number, method in enumerate(self.methods):
                method.sampling_state = unflatten(
                    method.sampling_state, f"step.{number}", self.saved
                )
                if "divergences" in stats[number]:  # a running count that NUTS's state leaves out
                    method.divergences = int(stats[number]["divergences"])
            self.saved = {}
        return point, stats

    def _record(self, point: PointType) -> Record:
        visits = self.vslda.sampler.visits
        means = self.estimates.means() | {"attempts": visits.attempts, "flips": visits.flips}
        record = {"iterations": np.array(self.iteration)}
        for prefix, arrays in {"point": point, "history": self.history, "means": means}.items():
            record |= {f"{prefix}.{name}": np.asarray(x) for name, x in arrays.items()}
        for number, method in enumerate(self.methods):
            record |= flatten(method.sampling_state, f"step.{number}")
        return record
