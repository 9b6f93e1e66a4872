"""The technical part of a verdict, in words."""

import math
from collections.abc import Sequence
from itertools import groupby

import pandas as pd

from vslda_ppl.diagnostics.findings import Findings
from vslda_ppl.diagnostics.statistics import MAX_R_HAT, MIN_DRAWS, MIN_ESS
from vslda_ppl.results.display import counted

_NAMES = {"log_joint": "log joint", "topic_share": "topic shares"}
_MOST_RUNS, _MOST_WORDS, _MOST_DOCUMENTS, _MOST_CHAINS = 20, 5, 5, 4


def headline(verdict: Findings) -> str:
    """Say whether the run converged and, if not, the chief reason."""
    run = f"{counted(verdict.n_chains, 'chain')} of {counted(verdict.n_draws, 'draw')}"
    if verdict.converged:
        return f"Converged ({run})."
    if verdict.too_short:
        reason = "the run is too short"
    elif verdict.n_chains == 1:
        reason = "one chain cannot show convergence"
    elif verdict.drifting:
        reason = "the chains were still improving"
    elif verdict.different_modes:
        reason = "the chains sit in different modes"
    elif verdict.divergences:
        reason = "NUTS diverged"
    elif verdict.held:
        reason = f"each chain held its own {' and '.join(verdict.held)}"
    elif verdict.needs_draws:
        reason = "the chains need more draws"
    elif len(verdict.failures):
        reason = "the chains differ slightly throughout the run"
    else:
        reason = "some variables cannot be compared between chains"
    return f"Not converged: {reason} ({run})."


def documents(verdict: Findings) -> list[str]:
    """Name the documents on which the chains disagree."""
    if verdict.documents.empty:
        return []
    listed = "; ".join(
        f"{row.Index!r} is {row.lowest:.0%} to {row.highest:.0%} topic {row.topic}"
        for row in verdict.documents.head(_MOST_DOCUMENTS).itertuples()
    )
    more = "; ..." if len(verdict.documents) > _MOST_DOCUMENTS else "."
    return [
        f"The chains disagree on {len(verdict.documents):,} of "
        f"{counted(verdict.n_documents, 'document')}. Depending on the chain, {listed}{more}"
    ]


def words(verdict: Findings) -> list[str]:
    """Say how far the chains agree on which words are informative."""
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


def chains(verdict: Findings) -> list[str]:
    """Say which chains differ from the rest, and how."""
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


def checks(verdict: Findings) -> list[str]:
    """Report R-hat, effective sample size and divergences."""
    if verdict.statistics.empty:
        return [f"R-hat and effective sample size (ESS) need {MIN_DRAWS} draws a chain."]
    passed: list[str] = []
    failed: list[str] = []
    for name, rows in verdict.statistics.groupby("variable", sort=False):
        if rows["passed"].all():
            passed.append(name)
        else:
            extent = f"{(~rows['passed']).sum()} of {len(rows)}; worst " if len(rows) > 1 else ""
            failed.append(f"{_NAMES.get(name, name)} ({extent}{worst(rows)})")
    said = [f"R-hat must be under {MAX_R_HAT} and effective sample size (ESS) over {MIN_ESS}."]
    if passed:
        figures = worst(verdict.statistics[verdict.statistics["variable"].isin(passed)])
        names = ", ".join(_NAMES.get(name, name) for name in passed)
        said.append(f"Passed: {names} (worst {figures}).")
    if failed:
        said.append(f"Failed: {', '.join(failed)}.")
    for name, size in verdict.screened.items():
        said.append(f"Only the worst-looking of the {size:,} entries of {name} were checked.")
    if verdict.not_renumbered:
        said.append(
            f"Could not be renumbered: {', '.join(verdict.not_renumbered)}. In their draws each "
            "chain keeps its own topic numbers, so read them chain by chain, and not by R-hat."
        )
    if verdict.divergences:
        said.append(f"NUTS had {counted(verdict.divergences, 'divergence')}.")
    return said


def worst(rows: pd.DataFrame) -> str:
    """Write the highest R-hat and the lowest ESS of some statistics."""
    r_hat = rows["r_hat"].max()
    shown = f"{r_hat:.{3 if r_hat < 1.1 else 1}f}" if math.isfinite(r_hat) else "infinite"
    return f"R-hat {shown}, ESS {rows['ess_bulk'].min():,.0f}"


def _topic_list(topics: Sequence[int]) -> str:
    return f"{'topic' if len(topics) == 1 else 'topics'} {runs(topics)}"


def runs(numbers: Sequence[int]) -> str:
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
