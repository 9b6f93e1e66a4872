"""The verdict on a fit."""

import numpy as np
import pandas as pd

from vslda_ppl.diagnostics import chains, wording
from vslda_ppl.diagnostics.findings import Findings
from vslda_ppl.diagnostics.statistics import MIN_DRAWS, monitored, statistics
from vslda_ppl.diagnostics.words import word_table
from vslda_ppl.results import Tables
from vslda_ppl.results.alignment import is_held


class Verdict(Findings):
    """What converged, what can be trusted, and what to do next: `Findings` in words. Print it."""

    @property
    def headline(self) -> str:
        """The verdict in one sentence."""
        return wording.headline(self)

    @property
    def sections(self) -> dict[str, str]:
        """The rest of the printed verdict, as plain text under short headings."""
        return wording.sections(self)

    def __repr__(self) -> str:
        return wording.as_text(self)

    def _repr_html_(self) -> str:
        return wording.as_html(self)


def diagnose(fit: Tables) -> Verdict:
    """Judge the convergence of `fit`; `Fit.diagnose` calls this."""
    stats = fit.idata["sample_stats"].dataset
    log_joint = stats["log_joint"].values
    table = statistics(fit.idata)
    variables = monitored(fit.idata)
    apart = table["variable"][table["r_hat"] == np.inf].unique()
    sizes = {name: draws.size // log_joint.size for name, draws in variables.items()}
    checked = table["variable"].value_counts()
    enough = fit.n_draws >= MIN_DRAWS
    empty = (fit.shares == 0) | (not fit.informative.any())
    return Verdict(
        n_chains=fit.n_chains,
        n_draws=fit.n_draws,
        statistics=table,
        screened={name: sizes[name] for name, n in checked.items() if n < sizes[name]},
        held=[name for name in apart if is_held(variables[name].variable)],
        divergences=int(stats["diverging"].sum()) if "diverging" in stats else 0,
        words=word_table(fit),
        found=fit.found,
        empty_topics=empty.index[empty].tolist(),
        log_joint=pd.Series(log_joint.mean(axis=1), fit.found.index, name="log_joint"),
        odd_chain=chains.odd_chain(fit.found, log_joint) if enough else None,
        drifting=enough and chains.is_drifting(log_joint),
        levels_differ=enough and chains.levels_differ(log_joint),
    )
