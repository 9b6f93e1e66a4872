"""The order of tuning: start, let the selector settle, search, and adapt the visits to words."""

import numpy as np

from custom_steps.sampler import Sampler
from custom_steps.state import Array
from custom_steps.tuning.search import Search
from custom_steps.tuning.start import begin

STARTS, STARTS_SWEEPS = 8, 1000  # the search's starts, when tuning has at least this many sweeps


def draw(
    sampler: Sampler, index: int, n_tune: int, found: dict[str, Array], rng: np.random.Generator
) -> None:
    """Make tuning draw ``index`` of ``n_tune``. The search keeps what it has found in ``found``."""
    chain, visits = sampler.chain, sampler.visits
    if index == 0:
        begin(sampler, rng)
    if index == n_tune // 2:
        visits.forget()
    if due := (plan := search_plan(sampler, n_tune)).count(index):
        search = Search(sampler, found, rng)
        for _ in range(due):
            search.add_start()
        if index < plan[-1]:
            return
        search.finish()
    sampler.draw(rng, tuning=True)
    if index + 1 in (n_tune * 3 // 4, n_tune):
        most = 1 / max(sampler.rounds())
        visits.adapt(chain.free, chain.frequency, sampler.options.visiting, most)
    if index + 1 == n_tune:
        visits.forget()


def search_plan(sampler: Sampler, n_tune: int) -> list[int]:
    """The tuning draw in which each of the search's starts is made: all in the second tenth.

    There are none if the labels were given, for the paper's rule, or if no two topics are alike
    in the model, since then the first labels have said which is which.
    """
    options = sampler.options
    alike = len(np.unique(sampler.groups)) < sampler.chain.n_topics
    if options.start == "point" or sampler.settings.as_printed or not alike:
        return []
    starts = int(options.search * STARTS * min(n_tune * options.sweeps / STARTS_SWEEPS, 1))
    return [n_tune // 10 + i * min(n_tune // 10, starts) // starts for i in range(starts)]
