"""The default priors of `build_model`."""

WORD_COST = 0.3
"""Nats an occurrence that a word must earn to be informative."""

LAM_WITH_COST = 0.5
"""lambda when the cost is positive. Learning it then could cancel the cost."""

GAMMA = 1.0

ALPHA_PRIOR = (1.0, 1.0)
"""Shape and rate of the Gamma prior on each alpha_k. The next two are of the same form."""

BETA_PRIOR = (1.0, 10.0)
GAMMA_PRIOR = (2.0, 2.0)

LAM_PRIOR = (1.0, 1.0)
"""The Beta prior on lambda. The next is of the same form."""

TAU_PRIOR = (1.0, 1.0)

MAX_TOPICS = 10_000
