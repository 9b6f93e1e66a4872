"""A chain's state, and the one loop over PyMC step methods that advances it."""

from vslda_ppl.chains.restoring import fitted_model, go_on
from vslda_ppl.chains.runner import Runner, model_steps
from vslda_ppl.chains.state import Record, State

__all__ = ["Record", "Runner", "State", "fitted_model", "go_on", "model_steps"]
