"""Until __init__.pyi has moved."""

from vslda_ppl.predictive import log_likelihood, posterior_predictive  # noqa: F401
