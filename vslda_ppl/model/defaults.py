"""The default priors of `build_model`."""

GAMMA = 1.0

LAM = 0.5
"""lambda under a word cost. Learning it could cancel the cost."""

ALPHA_PRIOR = (2.0, 20.0)
"""Shape and rate of the Gamma prior on each alpha_k. The next two are of the same form."""

BETA_PRIOR = (2.0, 20.0)
GAMMA_PRIOR = (2.0, 2.0)

LAM_PRIOR = (1.0, 1.0)
"""The Beta prior on lambda. The next is of the same form."""

TAU_PRIOR = (1.0, 1.0)

MAX_TOPICS = 10_000
