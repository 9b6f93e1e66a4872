import pandas as pd
import pytest

import vslda_ppl as vs
from validation.recovery import figures, score

TRUTH = vs.paper_corpus(0, n_documents=2)


def test_the_true_topics_are_recovered_in_any_order():
    found = score(TRUTH.topics.iloc[::-1, ::-1], set(TRUTH.background), TRUTH)
    assert found["all_topics"]
    assert found["exact_background"]
    assert found["total_variation"] == found["mass_on_background"] == 0


def test_merged_topics_and_a_missed_word_are_not():
    topics = TRUTH.topics.copy()
    topics.iloc[:2] = topics.iloc[:2].mean().to_numpy()
    found = score(topics, set(TRUTH.background[1:]), TRUTH)
    assert (found["topics_recovered"], found["all_topics"]) == (8, False)
    assert not found["exact_background"]


@pytest.mark.parametrize(
    ("topics", "backgrounds", "passed"), [(95, 99, True), (94, 100, False), (100, 98, False)]
)
def test_the_targets(topics, backgrounds, passed):
    rows = [("vsLDA", i, i < topics, i < backgrounds) for i in range(100)]
    columns = ["model", "corpus", "all_topics", "exact_background"]
    found = figures(pd.DataFrame([*rows, ("LDA10", 0, False, False)], columns=columns))
    assert found["passed"] == passed
    assert found["comparison"]["vsLDA"]["all_topics"] == 1
