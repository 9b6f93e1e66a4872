"""Where a model came from: its corpus, and the keywords that would build it again."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm

from custom_steps.graph.block import find_block
from vslda_ppl.corpus import Corpus


def corpus_of(model: pm.Model) -> Corpus:
    """The corpus that the model observes now, with ids and metadata if `Words` was given them."""
    block = find_block(model)
    words, lengths = block.words, block.lengths
    given = getattr(block.w.tag, "corpus", None)
    if given is not None and all(
        map(np.array_equal, (given.words, given.lengths), (words, lengths))
    ):
        return given
    dim = model.named_vars_to_dims.get(block.s.name, ("word",))[0]
    vocabulary = pd.Index(model.coords.get(dim) or range(block.forced.size)).astype(str)
    return Corpus(words.astype(np.int32), np.concatenate([[0], np.cumsum(lengths)]), vocabulary)


def record_settings(model: pm.Model, settings: dict[str, Any]) -> None:
    """Keep the keywords of `build_model` on the model that it made."""
    model._vslda_settings = settings, set(model.named_vars)


def settings_of(model: pm.Model) -> dict[str, Any] | None:
    """Keywords, ready for JSON, with which `build_model(corpus, **keywords)` repeats the model.

    None if the model was written by hand, or changed after `build_model` made it.
    """
    settings, names = getattr(model, "_vslda_settings", (None, None))
    return settings if names == set(model.named_vars) else None
