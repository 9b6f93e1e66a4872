"""What the diagnostics found, as data."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from vslda_ppl.results.reliability import SHORT_RUN


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """What converged and what can be trusted.

    Attributes
    ----------
    n_chains, n_draws : int
        The length of the run.
    settings : dict
        The fit's settings.
    topics : pandas.DataFrame
        The fit's summary, and whether each topic is ``empty`` and ``distinct``.
    n_documents : int
        The number of documents.
    coverage : float
        Of the documents that have words, the share that has an informative one.
    documents : pandas.DataFrame
        The documents on which the chains disagree: the ``topic``, the ``lowest`` and ``highest``
        share that a chain gives it, and the ``tokens`` at stake.
    statistics : pandas.DataFrame
        ``variable``, ``entry``, ``r_hat``, ``ess_bulk``, ``passed`` and ``persists``, for the log
        joint, the matched topic shares and the model's other variables.
    screened : dict
        The size of each variable so large that only its worst-looking entries are in `statistics`.
    held : list of str
        Variables that each chain held at a value of its own, as Minka's updates do.
    not_renumbered : list of str
        Variables that keep each chain's own topic numbers, where these are not the fit's.
    divergences : int
        Divergent transitions of NUTS.
    words : pandas.DataFrame
        Each word's ``status``, whether the chains ``agreed`` on its class, its ``attempts``,
        ``flips`` and ``count``.
    found : pandas.DataFrame
        Chains x topics: whether the chain found the topic.
    log_joint : pandas.Series
        Each chain's mean log joint.
    odd_chain : int or None
        The one chain that stands apart from the rest, if there is one.
    drifting : bool
        The log joint was still rising after tuning.
    levels_differ : bool
        The chains keep to different levels of the log joint.
    """

    n_chains: int
    n_draws: int
    settings: dict[str, Any]
    topics: pd.DataFrame
    n_documents: int
    coverage: float
    documents: pd.DataFrame
    statistics: pd.DataFrame
    screened: dict[str, int]
    held: list[str]
    not_renumbered: list[str]
    divergences: int
    words: pd.DataFrame
    found: pd.DataFrame
    log_joint: pd.Series
    odd_chain: int | None
    drifting: bool
    levels_differ: bool

    @property
    def converged(self) -> bool:
        """Whether several chains agree on every topic and word, and every statistic passed."""
        return bool(
            self.n_chains > 1
            and self.settled
            and self.statistics["passed"].all()
            and not (self.divergences or self.disagree or self.census["never tried"])
        )

    @property
    def census(self) -> pd.Series:
        """The number of words that are constant, mixing, stuck apart, never tried and forced."""
        return self.words["status"].value_counts(sort=False)

    @property
    def too_short(self) -> bool:
        """Whether the chains have too few draws to judge."""
        return self.n_draws < SHORT_RUN

    @property
    def settled(self) -> bool:
        """Whether the chains have enough draws, and had stopped climbing."""
        return not (self.too_short or self.drifting)

    @property
    def disagree(self) -> bool:
        """Whether the chains differ on a topic, a word or the level of the log joint."""
        return bool(self.unstable_topics or self.census["stuck apart"] or self.levels_differ)

    @property
    def different_modes(self) -> bool:
        """Whether the chains have settled, and in different places."""
        return self.disagree and self.settled

    @property
    def unstable_topics(self) -> list[int]:
        """The topics that only some chains found."""
        return self.found.columns[~self.found.all()].tolist()

    @property
    def trusted_topics(self) -> list[int]:
        """The numbers of the reliable topics."""
        return self.topics.index[self.topics["reliable"]].tolist()

    @property
    def empty_topics(self) -> list[int]:
        """The topics that hold no token, or all topics if no word is informative."""
        return self.topics.index[self.topics["empty"]].tolist()

    @property
    def no_topics(self) -> bool:
        """Whether the data support no topics: all are empty or, after enough draws, all alike."""
        alike = not self.too_short and not self.topics["distinct"].any()
        return bool(alike or self.topics["empty"].all())

    @property
    def failures(self) -> pd.DataFrame:
        """The failed `statistics`, but for variables that the chains cannot be compared on."""
        failed = self.statistics[~self.statistics["passed"]]
        return failed[~failed["variable"].isin([*self.held, *self.not_renumbered])]

    @property
    def needs_draws(self) -> bool:
        """Whether more draws are likely to help."""
        if not self.settled:
            return not self.drifting
        wanting = len(self.failures) or self.census["never tried"]
        return bool(wanting and not (self.disagree or self.failures["persists"].any()))

    @property
    def missed(self) -> dict[int, list[int]]:
        """For each chain that lacks some topics, those topics."""
        rows = self.found.iterrows()
        return {chain: row.index[~row].tolist() for chain, row in rows if not row.all()}
