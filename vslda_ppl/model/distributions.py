"""The selector, the labels and the words: vsLDA with theta, phi and psi integrated out."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import Discrete
from pytensor.graph.basic import Variable
from pytensor.tensor import TensorVariable

from custom_steps.graph.block import Block
from custom_steps.graph.checks import check_lengths
from custom_steps.graph.expressions import made_by, random_parents
from custom_steps.graph.parameters import Parameters
from custom_steps.graph.priors import learnable
from custom_steps.state import label_dtype
from vslda_ppl.corpus import Corpus
from vslda_ppl.model.arguments import as_data, as_parameter, check_n_topics, data_of, forced_words
from vslda_ppl.model.density_op import DocumentCounts
from vslda_ppl.model.variables import LabelsRV, SelectorRV, WordsRV, make_variable


class Selector(Discrete):
    """Which words are informative: s_j ~ Bernoulli, with logit P(s_j = 1) = logit(p) + offset.

    Parameters
    ----------
    p : scalar or (V,), optional
        The paper's lambda, strictly between 0 and 1.
    logit_p : scalar or (V,), optional
        The same on the logit scale, for a regression on word features. Give this or `p`.
    logit_offset : scalar or (V,), default 0
        Added to the logit. `-word_cost * corpus.word_counts` is the prior of `build_model`.
    informative, background : words or boolean (V,) masks
        Words forced in or out. They add nothing to the log density.
    selection : {"exact", "paper"}
        The move that updates s. "paper" is equation 7 as printed, which is biased.
    dims : str, default "word"
        The vocabulary's dim. Without one, give `shape=V`.
    """

    rv_type = SelectorRV

    def __new__(cls, name: str, *args: Any, dims: Any = None, **kwargs: Any) -> Any:
        coords = pm.modelcontext(None).coords
        dims = "word" if dims is None and "word" in coords else dims
        vocabulary = None if dims is None else coords.get(np.ravel(dims)[0])
        return super().__new__(cls, name, *args, dims=dims, vocabulary=vocabulary, **kwargs)

    @classmethod
    def dist(  # type: ignore[override]
        cls,
        p: Any = None,
        *,
        logit_p: Any = None,
        logit_offset: Any = 0.0,
        informative: Any = (),
        background: Any = (),
        selection: str = "exact",
        vocabulary: Any = None,
        shape: Any = None,
    ) -> TensorVariable:
        if (p is None) == (logit_p is None):
            raise ValueError("Give the selector either p or logit_p.")
        if selection not in ("exact", "paper"):
            raise ValueError(f'A selector\'s selection is "exact" or "paper", not {selection!r}.')
        if vocabulary is None and shape is None:
            raise ValueError("The selector needs the vocabulary's size: give dims or shape.")
        if vocabulary is None:
            vocabulary = range(data_of("shape", pt.as_tensor_variable(shape)).item())
        offset = as_parameter("logit_offset", logit_offset)
        if logit_p is not None:
            p, offset = 0.5, as_parameter("logit_offset", logit_p) + offset
        forced = as_data(forced_words(informative, background, vocabulary), "int8")
        inputs = [as_parameter("lam", p), offset, forced]
        return make_variable(SelectorRV, inputs, dtype="int8", selection=selection)


class Labels(Discrete):
    """Each token's label, in document order: 0 for the background, 1..K for a topic.

    Parameters
    ----------
    alpha : scalar, (K,) or (D, K)
        The Dirichlet prior of each document's topic proportions.
    tau : scalar or (D,)
        The probability that a token is informative.
    lengths : (D,) integers
        The tokens in each document: `corpus.lengths`.
    n_topics : int, optional
        K. By default, the length of the model's "topic" dim.
    dims : str, default "token"
        Added to the model by length, with no coordinate values.
    """

    rv_type = LabelsRV

    def __new__(
        cls,
        name: str,
        alpha: Any,
        tau: Any,
        lengths: Any,
        n_topics: int | None = None,
        *,
        dims: Any = "token",
        **kwargs: Any,
    ) -> Any:
        model = pm.modelcontext(None)
        counts = data_of("lengths", lengths)
        check_lengths(counts)
        if "topic" in model.dim_lengths:
            declared = int(data_of("topic", model.dim_lengths["topic"]))
            if n_topics is not None and check_n_topics(n_topics) != declared:
                raise ValueError(f'n_topics is {n_topics}, but the "topic" dim has {declared}.')
            n_topics = declared
        dim = str(np.ravel(dims)[0])
        if dim not in model.dim_lengths:
            model.add_coord(dim, length=int(counts.sum()))
        return super().__new__(cls, name, alpha, tau, lengths, n_topics, dims=dim, **kwargs)

    @classmethod
    def dist(  # type: ignore[override]
        cls, alpha: Any, tau: Any, lengths: Any, n_topics: int, *, shape: Any = None
    ) -> TensorVariable:
        n_topics = check_n_topics(n_topics)
        inputs = [
            as_parameter("alpha", alpha),
            as_parameter("tau", tau),
            as_data(lengths, "int64"),
            pt.constant(n_topics, dtype="int64"),
        ]
        return make_variable(LabelsRV, inputs, dtype=label_dtype(n_topics).name)


class Words(Discrete):
    """Each token's word, as an index into the vocabulary.

    The log density is minus infinity where z and s disagree. A prior predictive draw holds -1 for
    a token whose class has no words; `simulate` rejects those draws.

    Parameters
    ----------
    z : Labels
    s : Selector, or a fixed (V,) vector of 0s and 1s
    beta : scalar, (V,) or (K, V)
        The Dirichlet prior of the topics, over the informative words.
    gamma : scalar or (V,)
        The Dirichlet prior of the background, over the other words.
    observed : Corpus, (N,) integers or pm.Data
        With a Corpus, results keep its document ids and metadata.
    """

    rv_type = WordsRV

    def __new__(
        cls, name: str, z: Any, s: Any, *args: Any, observed: Any = None, **kwargs: Any
    ) -> Any:
        model = pm.modelcontext(None).root
        kwargs.setdefault("dims", model.named_vars_to_dims.get(getattr(z, "name", None)))
        corpus = observed if isinstance(observed, Corpus) else None
        words = observed if corpus is None else corpus.words
        given = data_of("observed", 0 if words is None else words)
        if given.dtype.kind not in "iu" or np.abs(given).max(initial=0) >= 2**31:
            raise ValueError("observed must be a Corpus, or integers as in corpus.words.")
        data = None if words is None else as_data(words, "int32")
        w: Any = super().__new__(cls, name, z, s, *args, observed=data, **kwargs)
        w.tag.corpus = corpus
        Parameters(block := Block(model, w), learnable(block))  # Fail at the line at fault.
        return w

    @classmethod
    def dist(  # type: ignore[override]
        cls, z: Any, s: Any, beta: Any, gamma: Any = 1.0, *, shape: Any = None
    ) -> TensorVariable:
        if not isinstance(z, Variable) or not made_by(z, LabelsRV):
            raise ValueError("The first argument of Words must be a vs.Labels variable.")
        if not isinstance(s, Variable):
            s = as_data(s, "float64")
        elif not made_by(s, SelectorRV) and (parents := random_parents([s])):
            raise ValueError(
                f"The selector {parents[0].name!r} must be a vs.Selector, given to Words as it is: "
                "PyMC's own steps can never flip a word that occurs. "
                'Replace pm.Bernoulli("s", p) with vs.Selector("s", p, dims="word").'
            )
        inputs = [z, s, as_parameter("beta", beta), as_parameter("gamma", gamma)]
        return make_variable(WordsRV, inputs, dtype="int32")


def topic_counts(z: TensorVariable) -> TensorVariable:
    """Each document's informative tokens by topic: a (D, K) expression of `z`, in floats.

    A likelihood or a Potential may use it if it is a sum over documents, each part of which reads
    the row of one document.

    Examples
    --------
    >>> with vs.build_model(["tea and cake", "bed and bath"], n_topics=3) as model:
    ...     counts = vs.topic_counts(model["z"])
    ...     effect = pm.Normal("effect", dims="topic")
    ...     y = pm.Poisson("y", pm.math.exp(counts @ effect), observed=[4, 0])
    """
    if not isinstance(z, Variable) or not made_by(z, LabelsRV):
        raise ValueError("The topic counts are those of a vs.Labels variable, given as it is.")
    lengths, n_topics = z.owner.op.dist_params(z.owner)[2:]
    return pt.as_tensor(DocumentCounts("document_counts")(z, lengths, n_topics))


def topic_proportions(z: TensorVariable) -> TensorVariable:
    """`topic_counts(z)` over each document's total: the predictors of supervised LDA.

    A document with no informative token has 1 / K in every topic. Each row therefore sums to 1,
    and a regression on them needs no intercept.

    Examples
    --------
    >>> with vs.build_model(["tea and cake", "bed and bath"], n_topics=3) as model:
    ...     shares = vs.topic_proportions(model["z"])
    ...     y = pm.Normal("y", shares @ pm.Normal("effect", dims="topic"), observed=[1.5, 0.2])
    """
    counts = topic_counts(z)
    total = counts.sum(axis=1, keepdims=True)
    return counts / pt.maximum(total, 1) + pt.eq(total, 0) / counts.owner.inputs[2]
