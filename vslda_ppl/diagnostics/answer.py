"""The part of a verdict that needs no statistics: which topics to rely on, and what to report."""

import pandas as pd

from vslda_ppl.diagnostics.findings import Findings
from vslda_ppl.diagnostics.wording import runs, worst
from vslda_ppl.results.display import counted
from vslda_ppl.results.intervals import INTERVAL
from vslda_ppl.results.matching import SAME_TOPIC

LEAST_COVERAGE = 0.5
"""Informative words are too few if a smaller share of the documents than this has one."""

_MOST_NAMES = 20
_STANDINGS = {
    "provisional": "Provisional",
    "reliable": "Reliable",
    "most": "Found by most chains",
    "few": "Found by at most half, and not to be relied on",
    "copy": "Nearly copies of other topics",
}
_MODELS = {
    "exact": "a vsLDA topic model (Kim, Chung and Oh, 2012)",
    "paper": "a vsLDA topic model (Kim, Chung and Oh, 2012), by its approximate printed sampler,",
    "none": "an LDA topic model",
    None: "an extension of the vsLDA topic model (Kim, Chung and Oh, 2012)",
}


def opening(verdict: Findings) -> str:
    """Say which topics are reliable, and how precisely their shares are known."""
    if verdict.topics["empty"].all():
        return "These texts gave no topics: no word is informative."
    if verdict.no_topics:
        return "These texts gave no topics: those fitted are all alike, as they would be for noise."
    if verdict.too_short or (verdict.drifting and not verdict.trusted_topics):
        said = "No topic is reliable yet: the run is too short to tell."
    elif verdict.n_chains == 1:
        said = "No topic can be called reliable: there is no second chain to confirm it."
    elif not verdict.trusted_topics:
        said = (
            f"No topic is reliable: the {verdict.n_chains} independent chains found different ones."
        )
    else:
        said = f"{_reliable(verdict)} {_precision(verdict.topics.loc[verdict.trusted_topics])}"
    if verdict.coverage < LEAST_COVERAGE:
        said += (
            f" Few words are informative: only {verdict.coverage:.0%} of the documents have one, "
            "and the others have no topic."
        )
    return said


def standings(verdict: Findings) -> pd.Series:
    """Class each topic as "reliable", "most", "few", "copy", "provisional" or "empty"."""
    table = verdict.topics
    standing = (table["chains"] > verdict.n_chains / 2).map({True: "most", False: "few"})
    standing[table["reliable"]] = "reliable"
    standing[~table["distinct"]] = "copy"
    if verdict.n_chains == 1 or verdict.too_short:
        standing[:] = "provisional"
    return standing.mask(table["empty"], "empty")


def topics(verdict: Findings) -> list[str]:
    """Name the topics, in order of how far they can be relied on."""
    if verdict.no_topics:
        return []
    names = dict(list(verdict.topics["name"].groupby(standings(verdict))))
    said = [f"{text}: {_named(names[key])}." for key, text in _STANDINGS.items() if key in names]
    return [*said, f"Empty: {runs(verdict.empty_topics)}."] if verdict.empty_topics else said


def methods(verdict: Findings) -> str:
    """Describe the run and its outcome in two sentences."""
    model = _MODELS[
        (verdict.settings.get("model") or {"selection": None}).get("selection", "exact")
    ]
    chains = counted(verdict.n_chains, "Markov chain")
    run = (
        f"Using vslda-ppl, we fitted {model} with {counted(len(verdict.topics), 'topic')} to "
        f"{counted(verdict.n_documents, 'document')}, by {chains} of "
        f"{counted(verdict.n_draws, 'draw')} after tuning."
    )
    if verdict.no_topics:
        return f"{run} The fit gave no distinct topics."
    if verdict.too_short or verdict.n_chains == 1:
        return f"{run} The run was not enough to assess convergence, so its topics are provisional."
    outcome = "converged" if verdict.converged else "did not meet all criteria of convergence"
    return (
        f"{run} We took as reliable the distinct topics that every chain found (Bhattacharyya "
        f"coefficient at least {SAME_TOPIC}), {len(verdict.trusted_topics)} in all; the chains "
        f"{outcome} (worst {worst(verdict.statistics)}), and our {INTERVAL:.0%} intervals of "
        "shares and word probabilities include the variation between chains."
    )


def _reliable(verdict: Findings) -> str:
    trusted, n_topics = verdict.trusted_topics, len(verdict.topics)
    found = f"each of the {verdict.n_chains} independent chains found"
    if len(trusted) == n_topics > 1:
        return f"All {n_topics} topics are reliable: {found} them."
    if len(trusted) == 1:
        return f"1 of {counted(n_topics, 'topic')} is reliable, as {found} it: topic {trusted[0]}."
    return f"{len(trusted)} of {n_topics} topics are reliable, as {found} them: {runs(trusted)}."


def _precision(reliable: pd.DataFrame) -> str:
    margins = 50 * (reliable["upper"] - reliable["lower"])
    typical, largest = (f"{max(x, 0.1):.1f}" for x in (margins.median(), margins.max()))
    subject = "Its share is" if len(reliable) == 1 else "Their shares are"
    rest = "" if typical == largest else f" typically, and {largest} at worst"
    return (
        f"{subject} known to within {typical} percentage points{rest} ({INTERVAL:.0%} intervals)."
    )


def _named(names: pd.Series) -> str:
    shown = "; ".join(f"{number} ({name})" for number, name in names.head(_MOST_NAMES).items())
    return f"{shown}; {runs(names.index[_MOST_NAMES:])}" if len(names) > _MOST_NAMES else shown
