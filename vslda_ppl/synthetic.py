"""The simulated corpus of the paper's section 4."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vslda_ppl.corpus import Corpus

_LETTERS = "abcdefghij"


@dataclass(frozen=True, eq=False)
class PaperCorpus:
    """A generated corpus and the truth behind it.

    Attributes
    ----------
    corpus
        35 words: the cells of a 5 x 5 grid, row by row, and then the background words.
    topics
        Topics 1..10 by words. The first five are the grid's rows, and the others its columns.
    background
        The ten background words.
    documents
        Each document's topic proportions.
    """

    corpus: Corpus
    topics: pd.DataFrame
    background: list[str]
    documents: pd.DataFrame


def paper_corpus(random_seed: Any = None, *, n_documents: int = 200) -> PaperCorpus:
    """Generate documents of 40 to 50 tokens, with alpha 0.1 and tau 0.6.

    A grid word is named by its row and column: "gridbd" is in the second row and fourth column.
    The background words are "noisea" to "noisej".
    """
    rng = np.random.default_rng(random_seed)
    background = [f"noise{letter}" for letter in _LETTERS]
    grid = [f"grid{row}{column}" for row in _LETTERS[:5] for column in _LETTERS[:5]]
    vocabulary = pd.Index(grid + background, name="word")
    bars = np.vstack([np.repeat(np.eye(5), 5, axis=1), np.tile(np.eye(5), 5)])
    phi = np.hstack([bars / 5, np.zeros((10, 10))])
    psi = vocabulary.isin(background) / 10
    theta = rng.dirichlet(np.full(10, 0.1), size=n_documents)
    lengths = rng.integers(40, 50, size=n_documents, endpoint=True)
    mixtures = 0.6 * theta @ phi + 0.4 * psi
    words = [rng.choice(35, size=n, p=p) for n, p in zip(lengths, mixtures, strict=True)]
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    numbers = pd.RangeIndex(1, 11, name="topic")
    return PaperCorpus(
        corpus=Corpus(np.concatenate(words).astype(np.int32), offsets, vocabulary),
        topics=pd.DataFrame(phi, index=numbers, columns=vocabulary),
        background=background,
        documents=pd.DataFrame(theta, columns=numbers),
    )
