"""All that the step knows of PyMC graphs: which variables it owns, and their parameters."""

from custom_steps.graph.parts import ModelParts, owns, read_model
from custom_steps.graph.priors import Learned

__all__ = ["Learned", "ModelParts", "owns", "read_model"]
