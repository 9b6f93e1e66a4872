"""One replicate: draw from the prior, simulate, fit from an independent start, and rank."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from custom_steps.graph import read_model
from custom_steps.graph.expressions import current_value
from vslda_ppl.calibration.quantities import Quantities, Quantity
from vslda_ppl.calibration.ranks import autocorrelation_times, rank
from vslda_ppl.chains import model_steps
from vslda_ppl.corpus import Corpus
from vslda_ppl.model import corpus_of, simulate
from vslda_ppl.sampling.running import sample

BATCH = 200  # prior draws for each compilation of the simulator
PILOT_DRAWS = 100
MEASURABLE = 8  # the longest autocorrelation time, in its own draws, that a pilot is trusted with
GROWTH = 4  # each pilot is this many times as long as the last
SETTLING = 400  # sweeps of tuning, at the new spacing, with which a chain continues

Values = dict[str, np.ndarray]
Outcome = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """All that decides a replicate's outcome, beside the model and its number: see `calibrate`."""

    random_seed: int
    draws: int
    tune: int
    sweeps: int
    max_spacing: int
    sampler: dict[str, Any]


class Simulator:
    """A private copy of a model, whose words and responses are replaced for each replicate."""

    def __init__(self, model: pm.Model, own: Mapping[str, Quantity]) -> None:
        shared = {}
        for rv in model.observed_RVs:
            data = current_value(model.rvs_to_values[rv]).astype(rv.dtype)
            shared[rv] = pytensor.shared(data, shape=rv.type.shape)
        self.model = pm.observe(model, shared)
        self.parts = read_model(self.model)
        self.quantities = Quantities(self.model, self.parts, own)
        self.names = [rv.name for rv in self.model.free_RVs]

    def observe_prior_draw(self, rng: np.random.Generator) -> tuple[Corpus, Values]:
        """Draw from the prior, and make the model observe what was drawn."""
        return next(self.observe_prior_draws(1, rng))

    def observe_prior_draws(
        self, count: int, rng: np.random.Generator
    ) -> Iterator[tuple[Corpus, Values]]:
        """The same, for one draw after another."""
        for done in range(0, count, BATCH):
            batch = simulate(self.model, rng, draws=(size := min(BATCH, count - done)))
            for draw in range(size):
                for rv in self.model.observed_RVs:
                    self.model.rvs_to_values[rv].set_value(batch[rv.name][draw])
                yield corpus_of(self.model), {x: np.array(batch[x][draw]) for x in self.names}


class Replicator:
    """Runs replicates of one model. Steps such as NUTS are compiled once, and reset for each."""

    def __init__(self, model: pm.Model, own: Mapping[str, Quantity], plan: Plan) -> None:
        self.simulator, self.plan = Simulator(model, own), plan
        self.steps = model_steps(self.simulator.model, (), plan.sampler.get("nuts"))[:-1]
        self.fresh = [step.sampling_state for step in self.steps]

    def __call__(self, number: int) -> Outcome:
        """Rank the truth among draws whose spacing was fixed before any of them was made."""
        started = time.process_time()
        rng = np.random.default_rng([self.plan.random_seed, number])
        corpus, values = self.simulator.observe_prior_draw(rng)
        names, (truth,) = self._evaluate(corpus, [values], rng)
        if self.plan.max_spacing > self.plan.sweeps:
            times, start = self._pilots(corpus, rng)
            spacing = self._spacing(times.max())
        else:
            times, start, spacing = np.full(len(names), np.nan), None, self.plan.sweeps
        chain, _ = self._run(self.plan.draws, spacing, start, rng)
        _, draws = self._evaluate(corpus, chain, rng)
        columns = {
            "rank": rank(truth, draws, rng),
            "truth": truth,
            "mean": draws.mean(axis=0),
            "variance": draws.var(axis=0, ddof=1),
            "pilot_time": times,
            "ranked_time": autocorrelation_times(draws),
        }
        return {
            "spacing": spacing,
            "capped": bool(times.max() > spacing),
            "seconds": time.process_time() - started,
            "quantities": {"quantity": names} | {key: x.tolist() for key, x in columns.items()},
        }

    def _spacing(self, wanted: float) -> int:
        """The next multiple of `sweeps`, up to the cap."""
        sweeps = self.plan.sweeps
        return sweeps * min(max(math.ceil(wanted / sweeps), 1), self.plan.max_spacing // sweeps)

    def _pilots(self, corpus: Corpus, rng: np.random.Generator) -> tuple[np.ndarray, Values]:
        """Each quantity's autocorrelation time in sweeps, and where the chain then stands."""
        spacing, start = self.plan.sweeps, None
        while True:
            chain, log_joints = self._run(PILOT_DRAWS, spacing, start, rng)
            # Nothing here is ranked, so the sampler's own log joint will do, and it costs nothing.
            _, table = self._evaluate(corpus, chain, rng, log_joints)
            times = spacing * autocorrelation_times(table)
            # Past what a pilot can measure, its estimate is often several times too long.
            if min(times.max(), self.plan.max_spacing) <= MEASURABLE * spacing:
                return times, chain[-1]
            spacing, start = GROWTH * spacing, chain[-1]

    def _run(
        self, draws: int, spacing: int, start: Values | None, rng: np.random.Generator
    ) -> tuple[list[Values], list[float]]:
        """Draws `spacing` sweeps apart and their log joints, from a new chain or from `start`."""
        # Other steps move once a draw, so with them, thinning has to discard draws.
        stride = spacing // self.plan.sweeps if self.steps else 1
        keywords = {"tune": self.plan.tune, **self.plan.sampler}
        if start is not None:
            keywords |= {"initvals": start, "start": "point", "reset": False}
            keywords |= {} if self.steps else {"tune": math.ceil(SETTLING / spacing)}
        for step, state in zip(self.steps, self.fresh, strict=True):
            step.sampling_state = state
        fit = sample(
            self.simulator.model,
            chains=1,
            cores=1,
            draws=draws * stride,
            sweeps=spacing // stride,
            random_seed=rng,
            step=self.steps,
            keep_z=True,
            progressbar=False,
            verbose=False,
            **keywords,
        )
        parts, posterior = self.simulator.parts, fit.idata["posterior"].variables
        stored = {parts.s_name: "s", parts.z_name: "z"}
        arrays = {x: posterior[stored.get(x, x)].values[0] for x in self.simulator.names}
        kept = range(stride - 1, draws * stride, stride)
        chain = [{name: np.array(x[draw]) for name, x in arrays.items()} for draw in kept]
        return chain, fit.idata["sample_stats"].variables["log_joint"].values[0, kept].tolist()

    def _evaluate(
        self,
        corpus: Corpus,
        chain: list[Values],
        rng: np.random.Generator,
        log_joints: Sequence[float] = (),
    ) -> tuple[list[str], np.ndarray]:
        """The quantities' names, and their values by draw."""
        rows = [
            self.simulator.quantities(corpus, values, rng, log_joint)
            for values, log_joint in zip_longest(chain, log_joints)
        ]
        names, table = list(rows[0]), np.array([list(row.values()) for row in rows])
        if not (finite := np.isfinite(table).all(axis=0)).all():
            raise ValueError(f"The quantity {names[finite.argmin()]!r} is not finite.")
        return names, table
