"""Finding the selector, the labels and the words in a model."""

from dataclasses import dataclass

import numpy as np
import pymc as pm
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors

from custom_steps.graph.expressions import current_value, made_by, random_parents
from custom_steps.graph.ops import CountsOp, LabelsOp, SelectorOp, WordsOp


@dataclass(frozen=True)
class Block:
    """The variables s, z and w that belong together, and the expressions of their parameters."""

    model: pm.Model
    w: Variable

    @property
    def z(self) -> Variable:
        return _inputs(self.w)[0]

    @property
    def s(self) -> Variable:
        return _inputs(self.w)[1]

    @property
    def selects(self) -> bool:
        """Whether s is sampled, and not data, observed or fixed by `pm.do`."""
        return self.s in self.model.free_RVs

    @property
    def roles(self) -> dict[str, Variable]:
        """The expression of each parameter. A fixed selector has no lam and no logit_offset."""
        roles = dict(zip(("alpha", "tau"), _inputs(self.z)[:2], strict=True))
        roles |= zip(("beta", "gamma"), _inputs(self.w)[2:], strict=True)
        if self.selects:
            roles |= zip(("lam", "logit_offset"), _inputs(self.s)[:2], strict=True)
        return roles

    @property
    def lengths(self) -> np.ndarray:
        return current_value(_inputs(self.z)[2]).astype(np.int64, copy=False)

    @property
    def n_topics(self) -> int:
        return int(current_value(_inputs(self.z)[3]))

    @property
    def words(self) -> np.ndarray:
        return current_value(self.model.rvs_to_values[self.w])

    @property
    def forced(self) -> np.ndarray:
        """For each word: -1 if free, 0 if always background, 1 if always informative."""
        if self.selects:
            return current_value(_inputs(self.s)[2]).copy()
        fixed = current_value(self.model.rvs_to_values.get(self.s, self.s))
        if fixed.ndim != 1 or not np.isin(fixed, (0, 1)).all():
            raise ValueError("A fixed selector must be a vector with a 0 or a 1 for each word.")
        return fixed.astype(np.int8)

    def other_terms(self) -> list[Variable]:
        """The random variables and potentials whose log density the kernels do not include."""
        ours = [self.z, self.w, *([self.s] if self.selects else [])]
        return [term for term in self.model.basic_RVs + self.model.potentials if term not in ours]

    def readers(self, variable: Variable) -> list[str]:
        """The names of the parameters and other terms of the log density that read a variable.

        A term that reads z only through the topic counts is not among them.
        """
        names = [role for role, x in self.roles.items() if variable in random_parents([x])]
        for term in self.other_terms():
            inputs = [term] if term in self.model.potentials else term.owner.inputs
            if variable in ancestors(inputs, blockers=[*self.model.basic_RVs, *counts_in(inputs)]):
                names.append(repr(term.name))
        return names


def find_block(model: pm.Model) -> Block:
    """The model's one vsLDA block. A ValueError says why the step cannot sample it."""
    for kind, name in ((WordsOp, "Words"), (LabelsOp, "Labels"), (SelectorOp, "Selector")):
        names = [rv.name for rv in model.basic_RVs if made_by(rv, kind)]
        if len(names) > 1:
            raise ValueError(
                f"The model has several {name} variables, {names}, and the step samples one vsLDA "
                "block. Join the corpora into one, and let alpha or tau vary by document."
            )
    w = next((rv for rv in model.basic_RVs if made_by(rv, WordsOp)), None)
    if w is None:
        raise ValueError("The model has no Words variable: add vs.Words(..., observed=corpus).")
    if w not in model.observed_RVs:
        raise ValueError(
            f"{w.name!r} is not observed: pass observed=corpus. To draw words, use vs.simulate."
        )
    block = Block(model, w)
    if block.z not in model.free_RVs or not made_by(block.z, LabelsOp):
        raise ValueError(f"The labels of {block.w.name!r} must be a free vs.Labels variable.")
    is_selector = made_by(block.s, SelectorOp) and block.s in model.basic_RVs
    if random_parents([block.s]) and not is_selector:
        raise ValueError(f"The selector of {block.w.name!r} must be a vs.Selector or fixed data.")
    for rv in model.free_RVs:
        if made_by(rv, SelectorOp) and rv is not block.s:
            raise ValueError(f"The selector {rv.name!r} is not the one given to {block.w.name!r}.")
    return block


def refuse_readers(block: Block) -> None:
    """Refuse a model in which s or z enters a term that the kernels leave out."""
    if others := [rv for rv in block.model.observed_RVs if rv is not block.w]:
        block.model.logp(others)  # PyMC refuses a CustomDist that reads what it was not given.
    for variable in (block.z, block.s) if block.selects else (block.z,):
        if readers := block.readers(variable):
            raise ValueError(
                f"{' and '.join(readers)} depends on {variable.name!r}. The vsLDA step would leave "
                "that out and sample the wrong posterior. A likelihood or a Potential may read "
                "vs.topic_counts(z). Put anything else into the priors (alpha, beta, tau or the "
                "selector's p), or into a pm.Deterministic that feeds no log density."
            )


def counts_in(expressions: list[Variable]) -> list[Variable]:
    """Each use of the topic counts in the expressions."""
    return [x for x in ancestors(expressions) if made_by(x, CountsOp)]


def _inputs(rv: Variable) -> list[Variable]:
    return list(rv.owner.op.dist_params(rv.owner))
