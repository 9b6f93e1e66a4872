"""Until plots.py has moved."""

from vslda_ppl.results.tables import INTERVAL  # noqa: F401
