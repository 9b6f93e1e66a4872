"""Whether the chains converged, and which topics and words can be trusted if they did not."""

from vslda_ppl.diagnostics.verdict import Verdict, diagnose

__all__ = ["Verdict", "diagnose"]
