"""Checks by simulation of any model built from our distributions: calibration, and invariance."""

from vslda_ppl.calibration.invariance import Invariance, check_invariance
from vslda_ppl.calibration.quantities import Draw
from vslda_ppl.calibration.result import Calibration
from vslda_ppl.calibration.study import calibrate

__all__ = ["Calibration", "Draw", "Invariance", "calibrate", "check_invariance"]
