"""The verdict on a fit."""

import textwrap
from html import escape

import numpy as np
import pandas as pd

from vslda_ppl.diagnostics import advice, answer, chains, wording
from vslda_ppl.diagnostics.findings import Findings
from vslda_ppl.diagnostics.statistics import MIN_DRAWS, monitored, statistics
from vslda_ppl.diagnostics.words import word_table
from vslda_ppl.results import Tables
from vslda_ppl.results.alignment import is_held, not_renumbered
from vslda_ppl.results.display import verbatim_html

_WIDTH, _INDENT = 96, 13


class Verdict(Findings):
    """What converged, what can be trusted, and what to do next: `Findings` in words. Print it."""

    @property
    def answer(self) -> str:
        """Which topics are reliable and how precisely their shares are known, in plain words."""
        return answer.opening(self)

    @property
    def headline(self) -> str:
        """Whether the run converged and, if not, the chief reason."""
        return wording.headline(self)

    @property
    def methods(self) -> str:
        """Two sentences for a paper's methods section."""
        return answer.methods(self)

    @property
    def sections(self) -> dict[str, str]:
        """The rest of the printed verdict, as plain text under short headings."""
        sentences = {
            "Topics": answer.topics(self),
            "Documents": wording.documents(self),
            "Words": wording.words(self),
            "Chains": wording.chains(self),
            "Checks": wording.checks(self),
            "Next": advice.next_steps(self),
            "Methods": [self.methods],
        }
        return {heading: " ".join(parts) for heading, parts in sentences.items() if parts}

    def __repr__(self) -> str:
        paragraphs = [
            textwrap.fill(
                text,
                _WIDTH,
                initial_indent=f"  {heading}".ljust(_INDENT),
                subsequent_indent=" " * _INDENT,
                break_on_hyphens=False,
            )
            for heading, text in self.sections.items()
        ]
        opening = textwrap.fill(self.answer, _WIDTH, break_on_hyphens=False)
        return "\n".join([opening, self.headline, *paragraphs])

    def _repr_html_(self) -> str:
        items = "".join(f"<dt>{key}</dt><dd>{escape(x)}</dd>" for key, x in self.sections.items())
        opening = f"<p><strong>{escape(self.answer)}</strong></p><p>{escape(self.headline)}</p>"
        return verbatim_html(f"{opening}<dl>{items}</dl>")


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
    label = fit.idata["estimates"].variables["label"].values
    relabelled = (label != np.arange(fit.n_topics)).any()
    return Verdict(
        n_chains=fit.n_chains,
        n_draws=fit.n_draws,
        settings=fit.settings,
        topics=fit.summary().assign(empty=fit.empty, distinct=fit.distinct),
        n_documents=fit.corpus.n_documents,
        coverage=float((fit.informative_tokens[fit.corpus.lengths > 0] > 0).mean()),
        documents=chains.disputed_documents(fit),
        statistics=table,
        screened={name: sizes[name] for name, n in checked.items() if n < sizes[name]},
        held=[name for name in apart if is_held(variables[name].variable)],
        not_renumbered=not_renumbered(fit.idata["posterior"].dataset) if relabelled else [],
        divergences=int(stats["diverging"].sum()) if "diverging" in stats else 0,
        words=word_table(fit),
        found=fit.found,
        log_joint=pd.Series(log_joint.mean(axis=1), fit.found.index, name="log_joint"),
        odd_chain=chains.odd_chain(fit.found, log_joint) if enough else None,
        drifting=enough and chains.is_drifting(log_joint),
        levels_differ=enough and chains.levels_differ(log_joint),
    )
