"""What to do next about a fit."""

import math

from vslda_ppl.diagnostics.answer import LEAST_COVERAGE
from vslda_ppl.diagnostics.findings import Findings
from vslda_ppl.diagnostics.statistics import MIN_ESS


def next_steps(verdict: Findings) -> list[str]:
    """Advise only what is likely to help."""
    if verdict.topics["empty"].all() or verdict.coverage < LEAST_COVERAGE:
        return ["Fit again with the default word_cost or a lower one (--word-cost), or more text."]
    if verdict.no_topics:
        return ["Topics need words that recur together in many documents: use more documents."]
    said = []
    if verdict.divergences:
        said.append("Raise target_accept, or reparametrise the variables that NUTS samples.")
    if verdict.n_chains == 1:
        said.append("Fit again with chains=4 (--chains 4).")
    elif verdict.drifting:
        said.append("To let the chains settle, fit again with a larger tune (--tune).")
    elif verdict.needs_draws and (verdict.too_short or not verdict.held):
        draws = _more_draws(verdict)
        said.append(f"Add draws: vs.extend(fit, {draws}) or vslda resume DIR --draws {draws}.")
    elif verdict.unstable_topics:
        search = 2 * max(verdict.settings["sampler"].get("search") or 1, 1)
        said.append(
            "Rely on what the chains share. To bring them together, fit again with more search "
            f"(search={search:g}, --search {search:g}) or with fewer topics. More draws are "
            "unlikely to help."
        )
    elif verdict.held:
        said.append(
            "More draws will not move a held variable. If Minka's updates hold it (minka=True, "
            'selection="paper"), pass minka=False to sample it, or fix it at one value.'
        )
    elif verdict.disagree or len(verdict.failures):
        said.append(
            "Use the topics as they are: the chains found the same ones, and the intervals include "
            "their differences. These last throughout the run, so more draws are unlikely to help."
        )
    if verdict.settled and not verdict.topics["distinct"].all():
        said.append("Some topics are empty or copies of others: fit fewer.")
    return said


def _more_draws(verdict: Findings) -> int:
    """Suggest what the lowest ESS asks for, with a margin, and at least as many draws again."""
    factor = 1.0
    if len(verdict.failures) and not verdict.too_short:
        factor = max(1.5 * MIN_ESS / verdict.failures["ess_bulk"].min() - 1, 1.0)
    return 100 * math.ceil(max(factor * verdict.n_draws, MIN_ESS) / 100)
