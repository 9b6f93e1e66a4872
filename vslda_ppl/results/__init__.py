"""What a run leaves: topics matched across draws and chains, their tables, and their file."""

from vslda_ppl.results.alignment import align
from vslda_ppl.results.tables import Tables

__all__ = ["Tables", "align"]


def __getattr__(name: str) -> object:  # Until the last importers of Fit and load have moved.
    if name not in ("Fit", "load"):
        raise AttributeError(name)
    from vslda_ppl import fitted

    return getattr(fitted, name)
