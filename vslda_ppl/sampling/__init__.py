"""Running a model's chains to their end, and turning them into a `Fit`."""

from vslda_ppl.sampling.continuing import extend, resume
from vslda_ppl.sampling.running import fit, sample
from vslda_ppl.sampling.updating import update

__all__ = ["extend", "fit", "resume", "sample", "update"]
