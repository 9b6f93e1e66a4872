"""Running a model's chains to their end, and turning them into a `Fit`."""

from vslda_ppl.sampling.continuing import extend, resume
from vslda_ppl.sampling.running import fit, sample

__all__ = ["extend", "fit", "resume", "sample"]
