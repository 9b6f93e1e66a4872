"""Single updates against the conditionals and acceptance ratios that a log density implies."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
from scipy import stats
from scipy.special import logsumexp, softmax

from custom_steps import joint
from custom_steps.fast import allocation, sparse, splitmix
from custom_steps.moves import selector
from custom_steps.sampler import Sampler
from custom_steps.state import Array, topic_totals
from validation.exactness import oracle
from validation.exactness.enumeration import batch_means_test
from validation.exactness.model import Model, States, position
from validation.exactness.statistics import Verdict, judge
from validation.exactness.updates import UPDATES

type Density = Callable[[States], Array]

RATIO_TOLERANCE = 1e-5
"""For a log acceptance ratio: a few float32 roundings for each token."""


def relabellings(state: States, tokens: Array, topics: Array) -> States:
    """A single state with these tokens given these topics in every possible way."""
    choices = np.array(list(product(topics, repeat=len(tokens))))
    states = States.stack([state] * len(choices))
    states.z[:, tokens] = choices
    return states


def redraws(
    model: Model, state: States, i: int, sweep: Callable[[Sampler], None], draws: int
) -> tuple[Array, Array]:
    """Token i's labels under a sweep that sees it alone on top of all the counts; and n_k."""
    lengths = np.bincount(model.documents[[i]], minlength=len(model.lengths)).tolist()
    alone = replace(model, lengths=lengths).sampler(state._replace(w=state.w[[i]], z=state.z[[i]]))
    whole, counts = model.sampler(state).chain.counts, alone.chain.counts
    for name in ("n_dk", "n_kj", "n_d", "n_k"):
        getattr(counts, name)[:] = getattr(whole, name)
    labels = np.empty(draws, int)
    for draw in range(draws):
        sweep(alone)
        labels[draw] = counts.z[0]
    return labels, whole.n_k


def label_frequencies(
    model: Model, state: States, density: Density, draws: int, rng: np.random.Generator
) -> Verdict:
    """Sweep one token of a large state again and again, and test it against its conditional.

    The token is the one whose topic is least certain.
    """
    topics = np.arange(1, model.n_topics + 1)
    candidates = np.flatnonzero(state.z)[:: max(np.count_nonzero(state.z) // 8, 1)]
    exact = {i: softmax(density(relabellings(state, np.array([i]), topics))) for i in candidates}
    i = min(exact, key=lambda i: exact[i].max())

    labels, n_k = redraws(model, state, i, lambda x: x.sweep(1, rng), draws)

    trials = {f"topic {k + 1}": (labels == k, p) for k, p in enumerate(exact[i])}
    trials["small topics"] = _in(n_k < np.median(n_k), labels, exact[i])
    # Each draw ignores the last, so staying put is as likely as a match between independent draws.
    trials["staying"] = (labels[:-1:2] == labels[1::2], exact[i] @ exact[i])
    return judge({n: stats.binomtest(x.sum(), len(x), p).pvalue for n, (x, p) in trials.items()})


def lopsided_sweep(n_tokens: int, rng: np.random.Generator) -> Verdict:
    """One dense sweep from all tokens in one topic, which then shrinks as fast as a topic can.

    With one word, and one token a document, equation 5 is alpha_k whatever the other labels are.
    """
    shares = np.array([0.2, 0.3, 0.5])
    model, ones = Model([1] * n_tokens, 1, 3, alpha=shares), np.ones(n_tokens, int)
    sampler = model.sampler(States(ones - 1, np.ones(1, bool), ones, {}))
    with patch.object(sparse, "LISTED", np.inf):  # or a lone word would choose the sparse sweep
        sampler.sweep(1, rng)
    test = stats.chisquare(sampler.chain.counts.n_k, n_tokens * shares)
    return judge({"sizes of the topics": test.pvalue})


def _in(chosen: Array, labels: Array, probabilities: Array) -> tuple[Array, float]:
    return chosen[labels], probabilities[chosen].sum()


def _stream(seed: int) -> Array:
    return splitmix.stream(np.random.default_rng(seed))


def selector_error(
    model: Model, state: States, j: int, density: Density, as_printed: bool = False
) -> float:
    """The largest error in the log acceptance ratios of word j, with one particle.

    Switching off from labels x has the ratio p(off) q(x) / p(on, x). One seed gives one order and
    one q, so the q that the ratios imply must sum to 1, and switching on must have the inverse
    ratio. ``density`` has any learned tau and lambda integrated out.
    """
    tokens, others = np.flatnonzero(state.w == j), np.arange(model.n_words) != j
    off = state._replace(s=state.s & others, z=state.z * (state.w != j))
    on = relabellings(off._replace(s=off.s | ~others), tokens, np.arange(1, model.n_topics + 1))
    log_odds = density(on) - density(States.stack([off]))

    def flip(start: States) -> tuple[float, States]:
        sampler, stream = model.sampler(start, as_printed), _stream(j)
        chain = sampler.chain
        arguments = chain.tokens, chain.counts, chain.priors, sampler.settings, chain.free
        return selector.update(*arguments, np.array([j]), stream)[0], position(sampler)

    switching_off = np.array([flip(on.take(r))[0] for r in range(len(on.z))])
    switching_on, end = flip(off)
    reverses = switching_off[(on.z == end.z).all(1)] if end.s[j] else switching_off
    return float(
        np.max([abs(logsumexp(switching_off + log_odds)), abs(reverses + switching_on).min()])
    )


def split_error(model: Model, state: States, a: int, c: int, density: Density) -> float:
    """The error in merge-split's ratio, over the ways to divide topics a and c (from 1).

    Their q must sum to 1, and the two topics' factors must be all that changes in the joint.
    """
    tokens = np.flatnonzero(np.isin(state.z, (a, c)))
    splits = relabellings(state, tokens, np.array([a, c]))
    pool = np.column_stack([tokens, state.w[tokens], model.documents[tokens]]).astype(np.uint32)
    log_q, log_p = [], []
    for r, z in enumerate(splits.z):
        chain, labels = model.sampler(splits.take(r)).chain, z[tokens].astype(np.uint16) - 1
        alpha, beta = chain.priors.alpha, chain.priors.beta
        B = topic_totals(chain.counts.s, beta)
        room = allocation.make_room(chain.counts)
        arguments = a - 1, c - 1, alpha, 0.0, beta, B, room, _stream(r)
        log_q.append(allocation.allocate(pool, labels, True, *arguments))
        log_p.append(joint.log_topics(chain.counts, alpha, beta, B, np.array([a, c]) - 1))
    return float(max(abs(logsumexp(log_q)), np.ptp(density(splits) - log_p)))


def hyperparameter_moments(
    model: Model, state: States, draws: int, rng: np.random.Generator
) -> Verdict:
    """Update the hyperparameters at fixed s and z, and test their moments against quadrature."""
    sampler, rows = model.sampler(state), []
    for _ in range(draws):
        UPDATES["concentrations"](sampler, rng)
        UPDATES["probabilities"](sampler, rng)
        rows.append(position(sampler))
    counts, p_values = oracle.recount(model, States.stack([state])), {}
    for role, seen in States.stack(rows).values.items():
        nodes, weights = oracle.quadrature(model, role, 200 if seen.ndim == 1 else 32)
        weights = softmax(np.log(weights) + oracle.log_factor(model, counts, role, {role: nodes}))
        exact, sampled = (np.log(x.reshape(len(x), -1).T) for x in (nodes, seen))
        for k, (x, y) in enumerate(zip(exact, sampled, strict=True)):
            centre = weights @ x
            moments = {"mean": (x, y), "spread": (abs(x - centre), abs(y - centre))}
            for name, (f, g) in moments.items():
                variance = weights @ f**2 - (weights @ f) ** 2
                p_values[f"{name} of log {role}[{k}]"] = batch_means_test(g, weights @ f, variance)
    return judge(p_values)
