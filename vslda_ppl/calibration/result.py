"""The ranks of a calibration, and the verdict on them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from vslda_ppl.calibration.plot import plot_ecdfs
from vslda_ppl.calibration.ranks import Uniformity

_COLUMNS = ["rank", "truth", "mean", "variance", "pilot_time", "ranked_time"]
_LISTED_FAILURES = 5


class Calibration:
    """What `calibrate` found. Print it, or read `passed`.

    Attributes
    ----------
    details
        By replicate and quantity: the ``rank``, the ``truth``, the posterior's ``mean`` and
        ``variance``, and the autocorrelation time in the pilot (``pilot_time``, in sweeps) and in
        the ranked draws (``ranked_time``, in draws). A time of 0 means that nothing moved.
    runs
        By replicate: the ``spacing`` of its draws in sweeps, whether that was ``capped``, and its
        CPU ``seconds``.
    failures
        The traceback of each replicate that raised an error, by number.
    draws, false_alarm, random_seed
        As in `calibrate`.
    """

    def __init__(
        self, outcomes: Mapping[int, Any], draws: int, false_alarm: float, random_seed: int
    ) -> None:
        self.draws, self.false_alarm, self.random_seed = draws, false_alarm, random_seed
        ordered = sorted(outcomes.items())
        self.failures = {number: x["error"] for number, x in ordered if "error" in x}
        done = {number: x for number, x in ordered if "error" not in x}
        self.runs = pd.DataFrame(
            list(done.values()), pd.Index(done, name="replicate"), ["spacing", "capped", "seconds"]
        )
        rows = [
            (number, *row)
            for number, x in done.items()
            for row in zip(*(x["quantities"][key] for key in ["quantity", *_COLUMNS]), strict=True)
        ]
        index = ["replicate", "quantity"]
        self.details = pd.DataFrame(rows, columns=index + _COLUMNS).set_index(index)

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Replicates x quantities: the truth's rank, from 0 to `draws`."""
        return self.details["rank"].unstack()[self.details.index.unique("quantity")]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each quantity: ``p_value``, ``passed``, ``contraction``, ``moved`` and ``ess``.

        ``contraction`` is 1 - mean posterior variance / prior variance. ``moved`` is the share of
        replicates in which the draws varied, and ``ess`` their median effective number there.
        """
        by_quantity = self.details.groupby("quantity", sort=False)
        p_value = by_quantity["rank"].agg(lambda x: self._test.p_value(x.to_numpy())).astype(float)
        prior = by_quantity["truth"].var()
        times = self.details["ranked_time"].where(lambda x: x > 0).groupby("quantity", sort=False)
        columns = {
            "p_value": p_value,
            "passed": p_value > self.level,
            "contraction": 1 - by_quantity["variance"].mean() / prior.where(prior > 0),
            "moved": times.count() / len(self.runs),
            "ess": self.draws / times.median(),
        }
        return pd.DataFrame(columns)

    @property
    def level(self) -> float:
        """The p-value that each quantity must exceed: `false_alarm`, shared equally among them."""
        return self.false_alarm / max(len(self.details.index.unique("quantity")), 1)

    @property
    def adjusted_p(self) -> float:
        """The least p-value times their number (Bonferroni). It must exceed `false_alarm`."""
        p_values = self.summary["p_value"]
        return float(np.minimum(p_values.min() * len(p_values), 1))

    @property
    def share_capped(self) -> float:
        """The share of replicates that needed more than `max_spacing`, or NaN if no pilot ran."""
        measured = self.details["pilot_time"].notna().any()
        return float(self.runs["capped"].mean()) if measured else np.nan

    @property
    def passed(self) -> bool:
        """Whether every replicate ran, and every quantity's ECDF stays within its band."""
        return not self.failures and bool(self.summary["passed"].all())

    def plot(self) -> Figure:
        """Draw each quantity's ECDF of ranks, less the uniform one, inside its band."""
        if self.runs.empty:
            raise ValueError("Every replicate failed, so there are no ranks: read `failures`.")
        test, n = self._test, len(self.runs)
        curves = {
            str(name): test.counts(ranks.to_numpy()) / n for name, ranks in self.ranks.items()
        }
        return plot_ecdfs(test.expected, curves, np.array(test.band(self.level)) / n)

    def __repr__(self) -> str:
        total = len(self.runs) + len(self.failures)
        lines = [f"Calibration {'passed' if self.passed else 'FAILED'} on {total:,} replicates."]
        if self.failures:
            lines.append(f"{len(self.failures):,} of them raised an error (see .failures):")
            listed = list(self.failures.items())[:_LISTED_FAILURES]
            lines += [f"  {number}: {error.strip().splitlines()[-1]}" for number, error in listed]
        return "\n".join(lines if self.runs.empty else lines + self._describe_ranks())

    def _describe_ranks(self) -> list[str]:
        spacing, capped = self.runs["spacing"], int(self.runs["capped"].sum())
        lines = [
            f"The adjusted p-value is {self.adjusted_p:.2g}, and must exceed {self.false_alarm:g}: "
            f"that is {self.level:.2g} for each quantity.",
            f"Ranks are among {self.draws} draws, {spacing.min():,} to {spacing.max():,} sweeps "
            f"apart (median {spacing.median():,.0f}).",
        ]
        if not np.isnan(self.share_capped):
            lines.append(
                f"{capped:,} replicates needed more than max_spacing ({self.share_capped:.0%} "
                "capped)."
                + " They are ranked all the same, and may crowd both ends."
                * bool(capped)
            )
        return [*lines, "", self.summary.to_string(float_format="{:.3g}".format, index_names=False)]

    @cached_property
    def _test(self) -> Uniformity:
        return Uniformity(len(self.runs), self.draws)
