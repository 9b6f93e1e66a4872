"""A model reduced to the arrays and names that the step needs."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pymc as pm
from pymc.sampling.mcmc import assign_step_methods
from pytensor.graph.basic import Variable

from custom_steps.graph.block import Block, counts_in, find_block, refuse_readers
from custom_steps.graph.caller import model_given_to
from custom_steps.graph.expressions import made_by
from custom_steps.graph.ops import LabelsOp, SelectorOp, WordsOp
from custom_steps.graph.parameters import Parameters
from custom_steps.graph.priors import Learned, learnable
from custom_steps.graph.symmetry import find_symmetry
from custom_steps.graph.term import Term


@dataclass(frozen=True, eq=False)
class ModelParts:
    """What `read_model` found. Data are read at that call: after `pm.set_data`, read again.

    Attributes
    ----------
    words, lengths
        The vocabulary index of each token (int32), and the tokens in each document (int64).
        They may share memory with the model, so do not write to them.
    value_vars
        The value variables that the step owns.
    s_name
        None when the selector is fixed.
    forced
        For each word: -1 if free, 0 if always background, 1 if always informative.
    selection
        "exact" or "paper".
    learned
        By role, the hyperparameters that the step updates.
    parameters
        `parameters(point)` gives every parameter by role, in float64 and in its compact shape.
        The prior of s is logit p_j = logit(lam) + logit_offset.
    term
        The terms that read the topic counts, if there are any.
    unmatched
        The free variables that cannot be renumbered when topics are.
    """

    words: np.ndarray
    lengths: np.ndarray
    n_topics: int
    n_words: int
    value_vars: list[Variable]
    z_name: str
    z_dtype: str
    s_name: str | None
    forced: np.ndarray
    selection: str
    learned: dict[str, Learned]
    parameters: Parameters
    term: Term | None
    unmatched: tuple[str, ...]
    _groups: np.ndarray

    @property
    def varying(self) -> frozenset[str]:
        """The roles that depend on variables which other steps move."""
        return frozenset(self.parameters.varying)

    def topic_groups(self) -> np.ndarray:
        """A number for each topic. The model does not tell those with equal numbers apart."""
        return self._groups.copy()


def owns(rv: Variable) -> bool:
    """Whether the vsLDA step should sample this free variable."""
    if made_by(rv, (SelectorOp, LabelsOp, WordsOp)):
        return True
    model = model_given_to(assign_step_methods)
    if model is None or not any(made_by(other, LabelsOp) for other in model.free_RVs):
        return False
    return any(learned.name == rv.name for learned in learnable(find_block(model)).values())


def read_model(model: pm.Model, claimed: Collection[str] | None = None) -> ModelParts:
    """Read a model with one vsLDA block, or raise a ValueError that says why it cannot be sampled.

    `claimed` names the value variables given to the step. By default, all that it can own.
    """
    block = find_block(model)
    refuse_readers(block)
    learned = {
        role: x
        for role, x in learnable(block).items()
        if claimed is None or x.value_name in claimed
    }
    parameters = Parameters(block, learned)
    selection = block.s.owner.op.selection if block.selects else "exact"
    term = Term(block) if counts_in(block.other_terms()) else None
    if term and selection == "paper":
        raise ValueError('selection="paper" has no place for a term that reads the topic counts.')
    groups, unmatched = find_symmetry(block, parameters)
    return ModelParts(
        words=np.ascontiguousarray(block.words, dtype=np.int32),
        lengths=block.lengths,
        n_topics=block.n_topics,
        n_words=block.forced.size,
        value_vars=_owned(block, learned, claimed),
        z_name=str(block.z.name),
        z_dtype=block.z.type.dtype,
        s_name=block.s.name if block.selects else None,
        forced=block.forced,
        selection=selection,
        learned=learned,
        parameters=parameters,
        term=term,
        unmatched=unmatched,
        _groups=groups,
    )


def _owned(
    block: Block, learned: dict[str, Learned], claimed: Collection[str] | None
) -> list[Variable]:
    names = {str(block.z.name), *(x.value_name for x in learned.values())}
    names |= {str(block.s.name)} if block.selects else set()
    if claimed is not None and (extra := set(claimed) - names):
        raise ValueError(f"The vsLDA step cannot sample {sorted(extra)}: leave them to NUTS.")
    if claimed is not None and (missing := names - set(claimed)):
        raise ValueError(f"s and z move together: give {sorted(missing)} to the vsLDA step too.")
    return [variable for variable in block.model.value_vars if variable.name in names]
