"""Judging a fit: new documents, held-out likelihood, topic quality, agreement, and choosing K."""

from vslda_ppl.evaluation.agreement import jaccard, matched_kl
from vslda_ppl.evaluation.choice import KChoice, choose_k
from vslda_ppl.evaluation.documents import transform
from vslda_ppl.evaluation.inference import log_likelihoods, proportions
from vslda_ppl.evaluation.likelihood import HeldOut, heldout, score_topics
from vslda_ppl.evaluation.quality import coherence, exclusivity, word_statistics

__all__ = [
    "HeldOut",
    "KChoice",
    "choose_k",
    "coherence",
    "exclusivity",
    "heldout",
    "jaccard",
    "log_likelihoods",
    "matched_kl",
    "proportions",
    "score_topics",
    "transform",
    "word_statistics",
]
