"""`check_invariance`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
from pymc.blocking import PointType, StatsType
from pymc.step_methods.compound import BlockedStep, CompoundStep, flatten_steps

from custom_steps.chain import Chain
from custom_steps.graph.expressions import function_of_draws, interpret
from custom_steps.options import check_count
from custom_steps.step import VsLDAStep
from vslda_ppl.calibration.changes import change_p_values
from vslda_ppl.calibration.quantities import Draw, Quantity
from vslda_ppl.calibration.replicate import Simulator, Values
from vslda_ppl.calibration.study import built, check_false_alarm, check_sampler
from vslda_ppl.chains import model_steps
from vslda_ppl.corpus import Corpus
from vslda_ppl.progress import progress_bar
from vslda_ppl.sampling.running import seed_of

_BY_LABEL: dict[str, Callable[[Draw], Any]] = {
    "tokens in the first topic": lambda draw: draw.n_k[0],
    "tokens in the last topic": lambda draw: draw.n_k[-1],
}


@dataclass(frozen=True, eq=False, repr=False)
class Invariance:
    """What `check_invariance` found. Print it, or read `passed`.

    Attributes
    ----------
    p_values : pandas.Series
        For the level and for the spread of each quantity that changed, least first.
    moved : float
        The share of replicates in which any quantity changed.
    replicates, false_alarm, random_seed
        As in `check_invariance`.
    """

    p_values: pd.Series
    moved: float
    replicates: int
    false_alarm: float
    random_seed: int

    @property
    def adjusted_p(self) -> float:
        """The least p-value times their number (Bonferroni), or NaN if nothing changed."""
        return float(np.minimum(self.p_values.min() * len(self.p_values), 1))

    @property
    def passed(self) -> bool:
        """Whether something changed, and `adjusted_p` exceeds `false_alarm`."""
        return self.adjusted_p > self.false_alarm

    def __repr__(self) -> str:
        verdict = (
            f"Invariance {'passed' if self.passed else 'FAILED'} on {self.replicates:,} replicates"
        )
        if self.p_values.empty:
            return f"{verdict}: no quantity ever changed, so nothing was tested."
        return (
            f"{verdict}, of which {self.moved:.0%} moved.\nThe adjusted p-value is "
            f"{self.adjusted_p:.2g}, and must exceed {self.false_alarm:g}. The least p-values:\n\n"
            + self.p_values.head().to_string(float_format="{:.2g}".format)
        )


def check_invariance(
    model: pm.Model | Callable[[], pm.Model] | None = None,
    replicates: int = 1000,
    *,
    moves: Sequence[Callable[[Chain, np.random.Generator], None]] = (),
    step: Callable[[pm.Model], Any] | None = None,
    repeats: int = 10,
    quantities: Mapping[str, Quantity] | None = None,
    false_alarm: float = 0.01,
    random_seed: int | None = None,
    progressbar: bool = True,
    **sampler: Any,
) -> Invariance:
    """Check that your moves or steps, or else all of a model's, leave its posterior invariant.

    Variables drawn from the prior are an exact posterior draw given the corpus simulated with
    them. A correct update of that draw keeps the distribution of every quantity, however slowly it
    mixes (Gandy and Scott's test). Your updates run alone, so that ours cannot hide their faults.

    Parameters
    ----------
    model
        As in `calibrate`. A few short documents make the quickest test.
    replicates
        The number of simulated corpora.
    moves
        Your own updates, as in `sample`.
    step
        A function from a model to your PyMC step for it, or to a list of steps. It is given a copy
        of the model, whose data are replaced for each replicate.
    repeats
        How many times the updates are made in each replicate. Nothing is tuned.
    quantities
        Your own, by name: functions from a `Draw` to a number.
    false_alarm
        The most that the chance may be, over all quantities, that correct updates fail.
    random_seed
        By default, one is made up and recorded in the result.
    progressbar
        Whether to show progress.
    **sampler
        Without `moves` and `step`: `nuts`, and the keywords of `custom_steps.Options`.

    Examples
    --------
    >>> def all_in_one_topic(chain, rng):
    ...     chain.set_position(chain.counts.s, chain.labels().clip(max=1))
    >>> model = vs.build_model([["a", "b", "c", "a"]] * 5, 3, word_cost=0)
    >>> run = {"replicates": 100, "random_seed": 0, "progressbar": False}
    >>> check_invariance(model, moves=[all_in_one_topic], **run).passed
    False
    """
    check_count("replicates", replicates, 30)  # fewer could not fail
    check_count("repeats", repeats)
    check_false_alarm(false_alarm)
    check_sampler("check_invariance", sampler)
    if sampler and (moves or step):
        raise ValueError(f"Your moves and steps run alone: leave out {', '.join(sampler)}.")
    seed = seed_of(random_seed, None)
    rng = np.random.default_rng(seed)
    simulator = Simulator(built(model), {**_BY_LABEL, **(quantities or {})})
    updates = _Updates(simulator.model, moves, step, sampler)

    rows = []
    with progress_bar(progressbar) as bar:
        draws = simulator.observe_prior_draws(replicates, rng)
        for corpus, truth in bar.track(draws, replicates, description="Checking invariance"):
            ends = truth, updates.apply(corpus, truth, repeats, rng)
            ties = rng.integers(2**63)  # topics of equal size take one order at both ends
            rows.append(
                [simulator.quantities(corpus, x, np.random.default_rng(ties)) for x in ends]
            )
    before, after = (pd.DataFrame(list(end)) for end in zip(*rows, strict=True))
    p_values = pd.Series(change_p_values(dict(before), dict(after)), dtype=float).sort_values()
    moved = (before.round(9) != after.round(9)).any(axis=1).mean()
    return Invariance(p_values, float(moved), replicates, false_alarm, seed)


class _Step(VsLDAStep):
    """Our step, for one corpus after another. Given moves, it makes only those."""

    def take_up(self, corpus: Corpus) -> None:
        self.parts = parts = replace(self.parts, words=corpus.words)
        self.chain = Chain(parts.words, parts.lengths, parts.forced, parts.n_topics)

    def step(self, point: PointType) -> tuple[PointType, StatsType]:
        if not self.options.moves:
            return super().step(point)
        self._read(point)
        for move in self.options.moves:
            move(self.chain, self.rng)
        return {**point, **self._write()}, [{}]


class _Updates:
    """The steps to test, as a function of the free variables' untransformed values."""

    def __init__(self, model: pm.Model, moves: Any, step: Any, sampler: dict[str, Any]) -> None:
        options = {name: value for name, value in sampler.items() if name != "nuts"}
        options.update(moves=moves, start="point")
        self.ours = _Step(model=model, **options)
        if step is not None:
            methods = _own_steps(model, step) + [self.ours] * bool(moves)
        else:
            methods = [
                *(() if moves else model_steps(model, (), sampler.get("nuts"))[:-1]),
                self.ours,
            ]
        self.steps = CompoundStep(methods)

        self.names = [rv.name for rv in model.free_RVs]
        self.value_names = [model.rvs_to_values[rv].name for rv in model.free_RVs]
        transformed = [
            rv if (to := model.rvs_to_transforms[rv]) is None else to.forward(rv, *rv.owner.inputs)
            for rv in model.free_RVs
        ]
        self.to_point = function_of_draws(model, transformed)
        self.to_values = interpret(model.replace_rvs_by_values(model.free_RVs))

    def apply(
        self, corpus: Corpus, start: Values, repeats: int, rng: np.random.Generator
    ) -> Values:
        self.ours.take_up(corpus)
        self.steps.setup_chain(rng, 0, repeats)
        self.steps.stop_tuning()
        point = _call(*self.to_point, start, self.value_names)
        for _ in range(repeats):
            point, _ = self.steps.step(point)
        return _call(*self.to_values, point, self.names)


def _call(inputs: list[str], function: Any, values: Values, outputs: list[str]) -> Values:
    return dict(zip(outputs, function(*(values[name] for name in inputs)), strict=True))


def _own_steps(model: pm.Model, make: Any) -> list[Any]:
    if isinstance(make, BlockedStep | CompoundStep | Sequence):
        raise ValueError(
            "A step that is already made would not see the simulated data. Pass a function that "
            'makes it, such as step=lambda model: pm.Slice([model["x"]]).'
        )
    with model:
        made = make(model)
    steps = [
        x for each in (made if isinstance(made, Sequence) else [made]) for x in flatten_steps(each)
    ]
    if any(variable not in model.value_vars for x in steps for variable in x.vars):
        raise ValueError("The step must take its variables from the model that it is given.")
    return steps
