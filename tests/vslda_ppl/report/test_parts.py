from dataclasses import replace
from itertools import chain, combinations

import numpy as np
import pytest

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, grid_topics, matched_tree, merged
from vslda_ppl.report.paper_figure import match_truth
from vslda_ppl.report.topic_map import HEIGHT, WIDTH, topic_map
from vslda_ppl.report.topics import describe_topics


def distance(a, b):
    return np.hypot(a.x - b.x, a.y - b.y)


def test_the_map_groups_related_topics():
    family = np.arange(12) % 3
    phi = np.hstack([np.eye(12), np.eye(3)[family], np.zeros((12, 1))]) / 2
    circles = topic_map(fit_of(matched_tree(phi, chains=1, draws=200)))
    for circle in circles:
        nearest = sorted(circles, key=lambda other: distance(circle, other))[1]
        assert family[nearest.topic - 1] == family[circle.topic - 1]


@pytest.mark.parametrize("phi", [np.eye(1), np.eye(2), np.full((3, 2), 0.5), np.eye(200)])
def test_circles_are_inside_the_map_and_apart(phi):
    circles = topic_map(fit_of(matched_tree(phi, chains=1, draws=2)))
    assert len(circles) == min(len(phi), 150)
    for c in circles:
        assert c.radius <= min(c.x, WIDTH - c.x, c.y, HEIGHT - c.y)
    assert all(distance(a, b) > a.radius + b.radius for a, b in combinations(circles, 2))


def test_standing_follows_the_verdict():
    phi = [grid_topics()] * 3 + [merged(grid_topics())]
    topics = describe_topics(fit_of(matched_tree(phi, draws=60)))
    doubtful = {k: topic.standing for k, topic in topics.items() if topic.standing != "reliable"}
    assert doubtful == {2: "most", 7: "most"}
    short = describe_topics(fit_of(matched_tree(phi, draws=5)))
    assert {topic.standing for topic in short.values()} == {"provisional"}


def test_typical_documents_are_neither_empty_nor_nearly_the_same():
    tree = matched_tree(draws=5)
    tree["estimates"]["theta"].values[:, :, 0] = [1, 999, 50, 40, 0.01, 0.5]
    words = [[0, 1, 2], [], [3, 4, 5, 6, 7], [8, 4, 5, 6, 7], [9, 10], [11, 12, 13]]
    corpus = vs.Corpus.from_dataset(tree["corpus"])
    offsets = np.cumsum([0, *map(len, words)])
    tree["corpus"] = replace(corpus, words=[*chain(*words)], offsets=offsets).to_dataset()
    documents = describe_topics(fit_of(tree))[1].documents
    assert [document.id for document in documents] == ["2", "0", "5"]


def test_figure_one_puts_each_topic_under_its_true_one():
    truth = vs.paper_corpus(0)
    phi = np.vstack([np.full(35, 1 / 35), truth.topics.to_numpy()[::-1]])
    fit = fit_of(matched_tree(phi, draws=200, vocabulary=list(truth.corpus.vocabulary)))
    assert match_truth(truth, fit) == list(range(11, 0, -1))
    axes = vs.plot_paper_figure(truth, {"LDA": fit}).axes[0]
    true, found = (mesh.get_array() for mesh in axes.collections[::2])
    np.testing.assert_allclose(found[:, :60], true, atol=1e-6)
    with pytest.raises(ValueError, match="paper's corpus"):
        vs.plot_paper_figure(truth, {"other": fit_of(matched_tree(draws=2))})
