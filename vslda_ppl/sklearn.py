"""vsLDA as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

import vslda_ppl as vs
from vslda_ppl.corpus import Corpus

_RENAMED = {"n_components", "n_jobs", "random_state", "options"}


class VsLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn word counts, such as ``CountVectorizer``'s, into topic proportions.

    Parameters
    ----------
    n_components : int
        The number of topics.
    alpha, beta, word_cost, selection, chains, tune, draws, sweeps
        As for `vslda_ppl.fit`. None leaves its default.
    n_jobs : int, optional
        Processes for the chains, counted as scikit-learn does: None is 1, and -1 is all.
    random_state : int, RandomState or None
    options : dict, optional
        Any other keywords of `vslda_ppl.fit`.

    Attributes
    ----------
    fit_ : Fit
        The whole result. Its words are the columns' names, or else "x0", "x1" and so on.
    components_ : ndarray of shape (n_components, n_features)
        The topics. Rows sum to 1, and are 0 on background words.
    inclusion_ : ndarray of shape (n_features,)
        Each word's probability of being informative.
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        alpha: Any = None,
        beta: Any = None,
        word_cost: float | None = None,
        selection: str = "exact",
        chains: int | None = None,
        tune: int | None = None,
        draws: int | None = None,
        sweeps: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.word_cost = word_cost
        self.selection = selection
        self.chains = chains
        self.tune = tune
        self.draws = draws
        self.sweeps = sweeps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sample the model of a documents x words matrix of counts. `y` is ignored."""
        corpus = self._corpus(X, reset=True)
        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        given = self.get_params(deep=False).items()
        keywords = {
            "cores": effective_n_jobs(self.n_jobs),
            "random_seed": self._seed,
            "progressbar": False,
            "verbose": False,
            **{name: value for name, value in given if name not in _RENAMED and value is not None},
            **(self.options or {}),
        }
        self.fit_ = vs.fit(corpus, self.n_components, **keywords)
        self.components_ = self.fit_.topics.to_numpy()
        self.inclusion_ = self.fit_.inclusion.to_numpy()
        self._n_features_out = self.fit_.n_topics
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return each document's topic proportions; with no informative word, the prior mean."""
        check_is_fitted(self, "fit_")
        table = self.fit_.transform(
            self._corpus(X, reset=False), details=True, random_seed=self._seed
        )
        return table[self.fit_.topics.index].to_numpy(copy=True)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the held-out log-likelihood a token. It compares fits on one vocabulary only."""
        check_is_fitted(self, "fit_")
        return self.fit_.heldout(self._corpus(X, reset=False), random_seed=self._seed).per_token

    def _corpus(self, X: Any, reset: bool) -> Corpus:
        X = validate_data(self, X, accept_sparse="csr", reset=reset)
        check_non_negative(X, type(self).__name__)
        numbered = (f"x{j}" for j in range(X.shape[1]))
        return Corpus.from_counts(X, list(getattr(self, "feature_names_in_", numbered)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # scikit-learn's only tag that means whole numbers
        return tags
