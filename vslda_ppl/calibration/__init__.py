"""Simulation-based calibration of any model built from our distributions."""

from vslda_ppl.calibration.quantities import Draw
from vslda_ppl.calibration.result import Calibration
from vslda_ppl.calibration.study import calibrate

__all__ = ["Calibration", "Draw", "calibrate"]
