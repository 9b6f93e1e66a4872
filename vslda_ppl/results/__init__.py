"""What a run leaves: topics matched across draws and chains, their tables, and their file."""

from vslda_ppl.results.alignment import align
from vslda_ppl.results.tables import Tables

__all__ = ["Tables", "align"]
