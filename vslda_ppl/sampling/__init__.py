"""Running a model through `pm.sample`, and turning its chains into a `Fit`."""

from vslda_ppl.sampling.continuing import extend, resume
from vslda_ppl.sampling.running import fit, sample

__all__ = ["extend", "fit", "resume", "sample"]
