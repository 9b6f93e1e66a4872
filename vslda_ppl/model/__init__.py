"""The vsLDA model as PyMC distributions."""

import custom_steps.step  # noqa: F401  (registers the step with PyMC)
from vslda_ppl.model.build import build_model
from vslda_ppl.model.distributions import Labels, Selector, Words, topic_counts, topic_proportions
from vslda_ppl.model.provenance import corpus_of, settings_of
from vslda_ppl.model.simulation import simulate

__all__ = [
    "Labels",
    "Selector",
    "Words",
    "build_model",
    "corpus_of",
    "settings_of",
    "simulate",
    "topic_counts",
    "topic_proportions",
]
