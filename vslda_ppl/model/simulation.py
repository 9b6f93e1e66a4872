"""Drawing a whole model from its prior."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
import pymc as pm
from pymc.pytensorf import compile as compile_graph

from custom_steps.graph.expressions import INTERPRETED, made_by
from custom_steps.graph.ops import WordsOp
from vslda_ppl.model.generative import NO_WORD

MAX_REJECTIONS = 1000


def simulate(
    model: pm.Model | None = None, random_seed: Any = None, *, draws: int | None = None
) -> dict[str, np.ndarray]:
    """Draw every variable of a model from its prior, the words included.

    The generative process is undefined when a token falls in a class with no words. Such a draw is
    rejected whole, hyperparameters included, so that the draws follow the joint that is sampled.

    Parameters
    ----------
    model
        By default, the model in context.
    random_seed
        An int or a NumPy Generator.
    draws
        If given, each value gains a first axis of this length. One call is cheaper than many.

    Returns
    -------
    dict
        The value of each random variable and Deterministic, by name.

    Examples
    --------
    >>> corpus = vs.paper_corpus(random_seed=0, n_documents=50).corpus
    >>> model = vs.build_model(corpus, n_topics=10, word_cost=0)
    >>> truth = vs.simulate(model, random_seed=1)
    >>> replicate = pm.observe(model, {"w": truth["w"]})
    """
    model = pm.modelcontext(model)
    if draws is not None and (not isinstance(draws, Integral) or draws < 1):
        raise ValueError(f"draws must be a positive integer or None, not {draws!r}.")
    if model.potentials:
        names = [potential.name for potential in model.potentials]
        raise ValueError(f"The model cannot be simulated: drawing would ignore Potentials {names}.")
    variables = model.basic_RVs + model.deterministics
    seed = np.random.default_rng(random_seed).integers(2**62)
    function = compile_graph([], variables, random_seed=int(seed), mode=INTERPRETED)
    words = [i for i, variable in enumerate(variables) if made_by(variable, WordsOp)]
    samples = [_valid_draw(function, words) for _ in range(draws or 1)]
    values = samples[0] if draws is None else map(np.stack, zip(*samples, strict=True))
    return {variable.name: value for variable, value in zip(variables, values, strict=True)}


def _valid_draw(function: Callable[[], Any], words: list[int]) -> list[np.ndarray]:
    for _ in range(MAX_REJECTIONS):
        values = function()
        if not any((values[i] == NO_WORD).any() for i in words):
            return values
    raise ValueError(
        f"In {MAX_REJECTIONS} draws running, the prior left no informative words or no background "
        "words. A word cost does this when all words are frequent: simulate with word_cost=0."
    )
