"""Judging a fit: new documents, held-out likelihood, topic quality and agreement."""

from vslda_ppl.evaluation.agreement import jaccard, matched_kl
from vslda_ppl.evaluation.documents import transform
from vslda_ppl.evaluation.inference import log_likelihoods, proportions
from vslda_ppl.evaluation.likelihood import HeldOut, heldout, score_topics
from vslda_ppl.evaluation.prediction import predict
from vslda_ppl.evaluation.quality import coherence, exclusivity, word_statistics

__all__ = [
    "HeldOut",
    "coherence",
    "exclusivity",
    "heldout",
    "jaccard",
    "log_likelihoods",
    "matched_kl",
    "predict",
    "proportions",
    "score_topics",
    "transform",
    "word_statistics",
]
