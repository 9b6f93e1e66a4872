"""The `Fit` that users hold: its tables, with the diagnostics and evaluation built on them."""

import json
import os
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import pandas as pd
import xarray as xr

from vslda_ppl import evaluation
from vslda_ppl.diagnostics import Verdict, diagnose
from vslda_ppl.results import Tables, display
from vslda_ppl.results.names import chosen_names
from vslda_ppl.results.prevalence import prevalence
from vslda_ppl.results.storage import read_tree, write_tree


class Fit(Tables):
    """The result of sampling: the `Tables` of a run, and what can be asked of them."""

    transform = evaluation.transform
    heldout = evaluation.heldout
    predict = evaluation.predict
    __repr__ = display.as_text
    _repr_html_ = display.as_html

    def diagnose(self) -> Verdict:
        """Judge convergence. Print the result, or read its ``converged``."""
        return self._verdict

    def prevalence(self, column: Hashable, bins: int | None = None) -> pd.DataFrame:
        """Estimate each topic's share of the documents in each group or period.

        Parameters
        ----------
        column
            A column of ``corpus.metadata``. Documents with no value in it are left out.
        bins : int, optional
            The most bins for numbers and dates; by default 12 to 30, by the corpus's size.

        Returns
        -------
        pandas.DataFrame
            ``share``, and a 90% interval from ``lower`` to ``upper``, indexed by ``topic`` and
            the column's value or the start of its bin. The interval holds the posterior's
            uncertainty and that of having sampled these texts.
        """
        return prevalence(self, column, bins).table()

    def rename(self, names: Mapping[Any, str] | Iterable[str]) -> Self:
        """Return the fit with new names for some topics. They are saved with it.

        Parameters
        ----------
        names
            A dictionary from a topic's number or present name to its new name, or a list with a
            name for every topic.

        Examples
        --------
        >>> short = dict(chains=1, tune=5, draws=5, progressbar=False, verbose=False)
        >>> fit = vs.fit(["tea and cake", "bed and bath"], n_topics=2, **short)
        >>> fit.rename({1: "Food", 2: "Rooms"}).names.tolist()
        ['Food', 'Rooms']
        """
        idata = self.idata.copy()
        idata.attrs["names"] = json.dumps(chosen_names(names, self.names, self.given_names))
        return type(self)(idata)

    def draw_documents(
        self, n: int, documents: Iterable[str] | None = None, **options: Any
    ) -> xr.DataArray:
        """Draw the documents' topic proportions, theta, from their posterior.

        Each chain goes on from its last state, so `n` draws take about as long as `n` draws of
        the fit did. The fit is not changed.

        Parameters
        ----------
        n
            The number of draws, from all chains together.
        documents
            The ids of the documents to keep. By default, all.
        **options
            `random_seed`; and `model` and `step`, if the run had a model or steps of your own.

        Returns
        -------
        xarray.DataArray
            (draw, document, topic). The coordinate ``chain`` gives each draw's chain, and ``found``
            (draw, topic) is false where that chain has a different topic in this one's place.
        """
        from vslda_ppl import draws  # It imports PyMC, which reading a saved fit does not need.

        return draws.theta(self, n, documents, **options)

    def draw_topics(
        self, n: int, words: Iterable[str] | None = None, **options: Any
    ) -> xr.DataArray:
        """Draw the topics, phi, from their posterior, as `draw_documents` does theta.

        Returns
        -------
        xarray.DataArray
            (draw, topic, word), for the chosen `words` or else for all. A word has probability 0
            in the draws in which it is background.
        """
        from vslda_ppl import draws

        return draws.phi(self, n, words, **options)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the whole fit to one netCDF file, for `load` and for ArviZ.

        Raises
        ------
        FileExistsError
            If `path` exists and `overwrite` is false.
        """
        write_tree(self.idata, path, overwrite=overwrite)

    @cached_property
    def _verdict(self) -> Verdict:
        return diagnose(self)


def load(path: str | os.PathLike[str]) -> Fit:
    """Read a fit that `Fit.save` wrote. The file is read whole, and closed.

    Raises
    ------
    FileNotFoundError
        If there is no such file.
    ValueError
        If it is truncated, is not a fit, or has a newer format than this version reads.
    """
    return Fit(read_tree(path))
