"""What a chain does while tuning, and only then. None of it need leave the posterior invariant."""

from custom_steps.tuning.schedule import draw

__all__ = ["draw"]
