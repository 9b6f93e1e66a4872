"""The order of tuning: start, vote on the words, search, cool, and adapt the visits."""

import numpy as np
from threadpoolctl import threadpool_limits

from custom_steps.moves.hyperparameters import update_concentrations
from custom_steps.sampler import Sampler
from custom_steps.state import Array
from custom_steps.tuning import vote
from custom_steps.tuning.search import Search
from custom_steps.tuning.start import begin

STARTS, STARTS_SWEEPS = 32, 1000  # the search's starts, when tuning has at least this many sweeps
MOST_TOPICS = 1600  # in all of the starts together
STARTS_A_RUN = 4  # of the vote
# Of the draws that follow the search: see `heated_draw`. Heat dissolves topics that are small, or
# that short documents do little to hold together. So it falls in proportion under `vote.LONG`
# informative tokens a document, and over FEW topics.
HEAT, FEW = 0.35, 20


def draw(
    sampler: Sampler, index: int, n_tune: int, found: dict[str, Array], rng: np.random.Generator
) -> None:
    """Make tuning draw ``index`` of ``n_tune``. The vote and the search keep state in ``found``."""
    chain, visits, plan = sampler.chain, sampler.visits, search_plan(sampler, n_tune)
    if runs := vote_plan(sampler, plan).count(index):
        for _ in range(runs):
            vote.add_run(sampler, found, rng)
        return
    if index == 0:
        begin(sampler, rng)
    if index == n_tune // 2:
        visits.forget()
    if due := plan.count(index):
        if "lead" in found:
            vote.finish(chain, found, rng)
        with threadpool_limits(1):  # BLAS's rounding, and so the draws, would follow its threads
            search = Search(sampler, found, rng)
            search.add_starts(due)
            if index < plan[-1]:
                return
            search.finish()
    if plan and plan[-1] <= index < n_tune // 2:
        left = (n_tune // 2 - index) / (n_tune // 2 - plan[-1])
        heat = HEAT * min(chain.counts.n_d.mean() / vote.LONG, FEW / chain.n_topics, 1)
        heated_draw(sampler, heat * min(2 * left, 1), rng)
    else:
        sampler.draw(rng, tuning=True)
    if index + 1 in (n_tune * 3 // 4, n_tune):
        most = 1 / max(sampler.rounds())
        visits.adapt(chain.free, chain.frequency, sampler.options.visiting, most)
    if index + 1 == n_tune:
        visits.forget()


def heated_draw(sampler: Sampler, heat: float, rng: np.random.Generator) -> None:
    """A draw whose sweeps add to beta this share of the mean count of a word in a topic.

    The search leaves topics of rather even size, and the posterior favours a few large, general
    ones. Those take thousands of sweeps to grow at the model's beta, and few at a higher one.
    """
    chain, beta = sampler.chain, sampler.chain.parameters["beta"]
    alpha = {name: prior for name, prior in sampler.learned.items() if name == "alpha"}
    for sweeps in sampler.rounds():
        mean_count = chain.counts.n_k.mean() / max(chain.counts.s.sum(), 1)
        chain.set_parameters(beta=np.add(beta, heat * mean_count))
        sampler.sweep(sweeps, rng)
        chain.set_parameters(beta=beta)
        update_concentrations(chain, alpha, rng, minka=sampler.minka)
        sampler.select(sweeps, rng)


def search_plan(sampler: Sampler, n_tune: int) -> list[int]:
    """The tuning draw in which each of the search's starts is made: all in the second tenth.

    There are none if the labels were given, for the paper's rule, or if no two topics are alike
    in the model, since then the first labels have said which is which.
    """
    options = sampler.options
    alike = len(np.unique(sampler.groups)) < sampler.chain.n_topics
    if options.start == "point" or sampler.settings.as_printed or not alike:
        return []
    usual = min(STARTS, max(MOST_TOPICS / sampler.chain.n_topics, 1))
    starts = int(options.search * min(STARTS * n_tune * options.sweeps / STARTS_SWEEPS, usual))
    return [n_tune // 10 + i * min(n_tune // 10, starts) // starts for i in range(starts)]


def vote_plan(sampler: Sampler, search: list[int]) -> list[int]:
    """The tuning draw in which each of the vote's runs is made: all before the search."""
    runs = len(search) // STARTS_A_RUN
    if runs < 2 or not (search[0] and sampler.options.reset and sampler.chain.free.any()):
        return []
    return [i * min(search[0], runs) // runs for i in range(runs)]
