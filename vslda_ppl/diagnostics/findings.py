"""What the diagnostics found, as data."""

from dataclasses import dataclass

import pandas as pd

SHORT_RUN = 50
"""With fewer draws a chain than this, a disagreement is not put down to modes."""


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """What converged and what can be trusted.

    Attributes
    ----------
    n_chains, n_draws : int
        The length of the run.
    statistics : pandas.DataFrame
        ``variable``, ``entry``, ``r_hat``, ``ess_bulk`` and ``passed``, for the log joint, the
        matched topic shares and the model's other variables.
    screened : dict
        The size of each variable so large that only its worst-looking entries are in `statistics`.
    held : list of str
        Variables that each chain held at a value of its own, as Minka's updates do.
    divergences : int
        Divergent transitions of NUTS.
    words : pandas.DataFrame
        Each word's ``status``, whether the chains ``agreed`` on its class, its ``attempts``,
        ``flips`` and ``count``.
    found : pandas.DataFrame
        Chains x topics: whether the chain found the topic.
    empty_topics : list of int
        Topics that hold no token, or all topics if no word is informative.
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
    statistics: pd.DataFrame
    screened: dict[str, int]
    held: list[str]
    divergences: int
    words: pd.DataFrame
    found: pd.DataFrame
    empty_topics: list[int]
    log_joint: pd.Series
    odd_chain: int | None
    drifting: bool
    levels_differ: bool

    @property
    def converged(self) -> bool:
        """Whether several chains agree on every topic and word, and every statistic passed."""
        return bool(
            self.n_chains > 1
            and not self.too_short
            and self.statistics["passed"].all()
            and not (self.divergences or self.disagree or self.census["never tried"])
        )

    @property
    def census(self) -> pd.Series:
        """The number of words that are constant, mixing, stuck apart, never tried and forced."""
        return self.words["status"].value_counts(sort=False)

    @property
    def too_short(self) -> bool:
        """Whether the chains have too few draws to judge, or were still climbing."""
        return self.n_draws < SHORT_RUN or self.drifting

    @property
    def disagree(self) -> bool:
        """Whether the chains differ on a topic, a word or the level of the log joint."""
        return bool(self.unstable_topics or self.census["stuck apart"] or self.levels_differ)

    @property
    def different_modes(self) -> bool:
        """Whether the chains have settled, and in different places."""
        return self.disagree and not self.too_short

    @property
    def unstable_topics(self) -> list[int]:
        """The topics that only some chains found."""
        return self.found.columns[~self.found.all()].tolist()

    @property
    def trusted_topics(self) -> list[int]:
        """The topics that every chain found; none with one chain, or if the run is `too_short`."""
        if self.n_chains == 1 or self.too_short:
            return []
        return self.found.columns[self.found.all()].difference(self.empty_topics).tolist()

    @property
    def missed(self) -> dict[int, list[int]]:
        """For each chain that lacks some topics, those topics."""
        rows = self.found.iterrows()
        return {chain: row.index[~row].tolist() for chain, row in rows if not row.all()}
