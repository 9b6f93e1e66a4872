import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from vslda_ppl.sklearn import VsLDA

QUICK = {"chains": 1, "tune": 30, "draws": 10, "sweeps": 2, "random_state": 0}
SUBJECTS = [["cat", "dog", "fur", "paw"], ["sun", "rain", "wind", "fog"], ["do", "re", "mi", "fa"]]


def texts(n, seed):
    rng, labels = np.random.default_rng(seed), np.arange(n) % 3
    return [" ".join(rng.choice(SUBJECTS[k] + ["the", "and"], 30)) for k in labels], labels


def test_a_pipeline_classifies_new_texts():
    pipeline = make_pipeline(CountVectorizer(), VsLDA(3, **QUICK), LogisticRegression())
    assert pipeline.fit(*texts(60, 0)).score(*texts(30, 1)) == 1
    assert set(pipeline[0].get_feature_names_out()[pipeline[1].inclusion_ < 0.5]) == {"the", "and"}
    assert list(pipeline[:2].get_feature_names_out()) == ["vslda0", "vslda1", "vslda2"]


def test_a_grid_search_prefers_enough_topics():
    pipeline = make_pipeline(CountVectorizer(), VsLDA(**QUICK))
    search = GridSearchCV(pipeline, {"vslda__n_components": [1, 3]}, cv=2).fit(texts(60, 0)[0])
    assert search.best_params_ == {"vslda__n_components": 3}


def test_weights_are_refused():
    with pytest.raises(ValueError, match="tf-idf"):
        make_pipeline(TfidfVectorizer(), VsLDA(**QUICK)).fit(texts(6, 0)[0])


@parametrize_with_checks([VsLDA(2, alpha=0.5, beta=0.1, chains=1, tune=2, draws=2, sweeps=1)])
def test_estimator_checks(estimator, check):
    check(estimator)
