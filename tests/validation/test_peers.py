import shutil

import numpy as np
import pytest

from validation import peers
from vslda_ppl.corpus import Corpus

# Two subjects, an empty document, and a word that never occurs, in no sorted order.
COUNTS = [[0, 0, 0, 9, 3], [3, 9, 0, 0, 0], [0, 0, 0, 0, 0]] * 20
CORPUS = Corpus.from_counts(COUNTS, ["e", "a", "unseen", "c", "b"])


@pytest.mark.parametrize("name", peers.PEERS)
def test_a_peer_returns_topics_on_our_vocabulary(name):
    if name != "mallet":
        pytest.importorskip(name)
    elif not shutil.which("mallet"):
        pytest.skip("mallet is not on PATH")
    trained = peers.PEERS[name](CORPUS, peers.Settings(2, 200, alpha=0.2, warmup=5))
    topics = trained.topics[trained.topics[:, 0].argsort()]
    np.testing.assert_allclose(topics, np.array(COUNTS[:2]) / 12, atol=0.02)
    np.testing.assert_allclose(trained.alpha, 0.2, rtol=1e-6)
    assert (topics > 0).all()


def test_a_missing_mallet_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FileNotFoundError, match="conda-forge"):
        peers.mallet(CORPUS, peers.Settings(2, 1))
