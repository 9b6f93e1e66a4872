"""Put a verdict into words."""

import math
import textwrap
from collections.abc import Sequence
from html import escape
from itertools import groupby

import pandas as pd

from vslda_ppl.diagnostics.findings import Findings
from vslda_ppl.diagnostics.statistics import MAX_R_HAT, MIN_DRAWS, MIN_ESS
from vslda_ppl.results.display import counted, verbatim_html

_NAMES = {"log_joint": "log joint", "topic_share": "topic shares"}
_WIDTH, _INDENT = 96, 10
_MOST_RUNS, _MOST_WORDS, _MOST_CHAINS = 20, 5, 4


def as_text(verdict: Findings) -> str:
    """Lay the verdict out for a terminal."""
    paragraphs = [
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"  {heading}".ljust(_INDENT),
            subsequent_indent=" " * _INDENT,
            break_on_hyphens=False,
        )
        for heading, text in sections(verdict).items()
    ]
    return "\n".join([headline(verdict), *paragraphs])


def as_html(verdict: Findings) -> str:
    """Lay the verdict out for a notebook."""
    items = "".join(
        f"<dt>{heading}</dt><dd>{escape(text)}</dd>" for heading, text in sections(verdict).items()
    )
    return verbatim_html(f"<p><strong>{escape(headline(verdict))}</strong></p><dl>{items}</dl>")


def headline(verdict: Findings) -> str:
    """Say whether the run converged and, if not, the chief reason."""
    run = f"{counted(verdict.n_chains, 'chain')} of {counted(verdict.n_draws, 'draw')}"
    if verdict.converged:
        return f"Converged ({run})."
    if verdict.too_short:
        reason = "the run is too short"
    elif verdict.n_chains == 1:
        reason = "one chain cannot show convergence"
    elif verdict.different_modes:
        reason = "the chains sit in different modes"
    elif verdict.divergences:
        reason = "NUTS diverged"
    elif verdict.held:
        reason = f"each chain held its own {' and '.join(verdict.held)}"
    else:
        reason = "the chains need more draws"
    return f"Not converged: {reason} ({run})."


def sections(verdict: Findings) -> dict[str, str]:
    """Return the paragraphs under the headline, leaving out those with nothing to say."""
    sentences = {
        "Topics": _topics(verdict),
        "Words": _words(verdict),
        "Chains": _chains(verdict),
        "Checks": _checks(verdict),
        "Next": _advice(verdict),
    }
    return {heading: " ".join(parts) for heading, parts in sentences.items() if parts}


def _topics(verdict: Findings) -> list[str]:
    n_topics = verdict.found.shape[1]
    if len(verdict.empty_topics) == n_topics:
        return ["No word is informative, so there are no topics."]
    said = []
    if verdict.n_chains == 1:
        said.append("None is confirmed: there is no other chain to compare with.")
    elif verdict.too_short:
        agreed = n_topics - len(verdict.unstable_topics)
        said.append(f"All are provisional. So far every chain has {agreed} of the {n_topics}.")
    elif trusted := verdict.trusted_topics:
        said.append(
            f"{len(trusted)} of {n_topics} can be trusted, as every chain found them: "
            f"{_runs(trusted)}."
        )
    else:
        said.append("None was found by every chain.")
    if verdict.unstable_topics and not verdict.too_short:
        most = verdict.found.sum()[verdict.unstable_topics] > verdict.n_chains / 2
        if most.any():
            said.append(f"Most chains found {_runs(most.index[most])}.")
        if not most.all():
            said.append(f"Do not rely on {_runs(most.index[~most])}: at most half did.")
    if verdict.empty_topics:
        said.append(f"Empty: {_runs(verdict.empty_topics)}.")
    return said


def _words(verdict: Findings) -> list[str]:
    words, census = verdict.words, verdict.census
    if census["forced"] == len(words):
        return ["Every word's class was fixed in advance."]
    said = [", ".join(f"{n:,} {status}" for status, n in census.items() if n) + "."]
    if verdict.n_chains > 1:
        share = words["count"][words["agreed"]].sum() / max(words["count"].sum(), 1)
        said.append(
            f"The chains agree on the class of {words['agreed'].sum():,} of "
            f"{counted(len(words), 'word')} ({math.floor(1000 * share) / 10:g}% of the tokens)."
        )
    if census["stuck apart"]:
        stuck = words["count"][words["status"] == "stuck apart"].nlargest(_MOST_WORDS)
        more = ", ..." if census["stuck apart"] > _MOST_WORDS else "."
        said.append(f"Do not rely on those stuck apart: {', '.join(map(repr, stuck.index))}{more}")
    return said


def _chains(verdict: Findings) -> list[str]:
    said = []
    if verdict.drifting:
        said.append("The log joint was still rising after tuning.")
    if verdict.odd_chain is not None:
        said += _odd_chain(verdict, verdict.odd_chain)
    elif verdict.different_modes:
        said.append(
            "No one chain is the odd one."
            if verdict.n_chains > 2
            else "Two chains cannot show which is the odd one."
        )
        lacking = [
            f"chain {chain} on "
            + (_topic_list(topics) if len(topics) < 4 else counted(len(topics), "topic"))
            for chain, topics in verdict.missed.items()
        ]
        if 0 < len(lacking) <= _MOST_CHAINS:
            said.append(f"Differing from the reported topics: {'; '.join(lacking)}.")
        if verdict.levels_differ:
            span = verdict.log_joint.max() - verdict.log_joint.min()
            said.append(f"Their mean log joints span {span:,.0f}.")
    return said


def _odd_chain(verdict: Findings, chain: int) -> list[str]:
    lacks = (
        f": it differs on {_topic_list(verdict.missed[chain])}" if chain in verdict.missed else ""
    )
    said = [f"Chain {chain} is the odd one{lacks}."]
    if verdict.levels_differ:
        gap = verdict.log_joint[chain] - verdict.log_joint.drop(chain).median()
        side = (
            "above the others', so its mode may be the better" if gap > 0 else "below the others'"
        )
        said.append(f"Its log joint is {abs(gap):,.0f} {side}.")
    return said


def _checks(verdict: Findings) -> list[str]:
    if verdict.statistics.empty:
        return [f"R-hat and effective sample size (ESS) need {MIN_DRAWS} draws a chain."]
    passed: list[str] = []
    failed: list[str] = []
    for name, rows in verdict.statistics.groupby("variable", sort=False):
        if rows["passed"].all():
            passed.append(name)
        else:
            extent = f"{(~rows['passed']).sum()} of {len(rows)}; worst " if len(rows) > 1 else ""
            failed.append(f"{_NAMES.get(name, name)} ({extent}{_worst(rows)})")
    said = [f"R-hat must be under {MAX_R_HAT} and effective sample size (ESS) over {MIN_ESS}."]
    if passed:
        figures = _worst(verdict.statistics[verdict.statistics["variable"].isin(passed)])
        names = ", ".join(_NAMES.get(name, name) for name in passed)
        said.append(f"Passed: {names} (worst {figures}).")
    if failed:
        said.append(f"Failed: {', '.join(failed)}.")
    for name, size in verdict.screened.items():
        said.append(f"Only the worst-looking of the {size:,} entries of {name} were checked.")
    if verdict.divergences:
        said.append(f"NUTS had {counted(verdict.divergences, 'divergence')}.")
    return said


def _worst(rows: pd.DataFrame) -> str:
    r_hat = rows["r_hat"].max()
    shown = f"{r_hat:.{3 if r_hat < 1.1 else 1}f}" if math.isfinite(r_hat) else "infinite"
    return f"R-hat {shown}, ESS {rows['ess_bulk'].min():,.0f}"


def _advice(verdict: Findings) -> list[str]:
    said = []
    if len(verdict.empty_topics) == verdict.found.shape[1]:
        said.append("For topics, fit again with a lower word_cost or with more text.")
    if verdict.divergences:
        said.append("Raise target_accept, or reparametrise the variables that NUTS samples.")
    if verdict.n_chains == 1:
        return [*said, "Fit again with chains=4 (--chains 4)."]
    draws = _more_draws(verdict)
    extend = f"vs.extend(fit, {draws}) or vslda resume DIR --draws {draws}"
    if verdict.drifting:
        said.append(f"Fit again with a larger tune (--tune), or add draws: {extend}.")
    elif verdict.different_modes:
        said.append(
            "Different modes are different readings of the corpus, and usual on real text. "
            "Rely on what the chains share. Fewer topics or a larger tune (--tune) may bring "
            f"them together; more draws seldom do, but sharpen the estimates: {extend}."
        )
    elif verdict.held and not verdict.too_short:
        said.append(
            "More draws will not move a held variable. If Minka's updates hold it (minka=True, "
            'selection="paper"), pass minka=False to sample it, or fix it at one value.'
        )
    elif verdict.too_short or not verdict.statistics["passed"].all():
        said.append(f"Add draws: {extend}.")
    elif verdict.census["never tried"]:
        said.append(f"Add draws, so that every word is tried: {extend}.")
    return said


def _more_draws(verdict: Findings) -> int:
    """Suggest what the lowest ESS asks for, with a margin: one to ten times the run so far."""
    factor = 1.0
    if not verdict.statistics.empty and not verdict.disagree:
        lowest = max(verdict.statistics["ess_bulk"].min(), 1.0)
        factor = min(max(1.5 * MIN_ESS / lowest - 1, 1.0), 10.0)
    return 100 * math.ceil(max(factor * verdict.n_draws, MIN_ESS) / 100)


def _topic_list(topics: Sequence[int]) -> str:
    return f"{'topic' if len(topics) == 1 else 'topics'} {_runs(topics)}"


def _runs(numbers: Sequence[int]) -> str:
    """Write rising numbers as "1-4, 7, 8", cut short if the list is long."""
    pieces: list[tuple[str, int]] = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        pieces += (
            [(f"{run[0]}-{run[-1]}", len(run))] if len(run) > 2 else [(f"{n}", 1) for n in run]
        )
    hidden = sum(size for _, size in pieces[_MOST_RUNS:])
    shown = ", ".join(text for text, _ in pieces[:_MOST_RUNS])
    return f"{shown} and {hidden} more" if hidden else shown
