"""What a run leaves: topics matched across draws and chains, their summaries, and their file."""

from vslda_ppl.results.alignment import align
from vslda_ppl.results.fit import Fit, load

__all__ = ["Fit", "align", "load"]
