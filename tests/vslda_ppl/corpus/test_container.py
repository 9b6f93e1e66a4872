import pickle
import subprocess
import sys
from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import sparse

from vslda_ppl.corpus import Corpus, as_corpus, limits, ragged

TEXTS = ["b a b", "", "c a", None, "d"]
TOKENS = [["b", "a", "b"], [], ["c", "a"], [], ["d"]]
COUNTS = np.array([[1, 2, 0, 0], [0, 0, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1]])


def documents(corpus):
    return [corpus.tokens(d) for d in range(len(corpus))]


@pytest.fixture(params=[2, ragged.BLOCK], ids=["small blocks", "one block"])
def corpus(request, monkeypatch):
    monkeypatch.setattr(ragged, "BLOCK", request.param)
    return Corpus.from_texts(TEXTS, ["007", "NA", "x", "x", 5], metadata={"year": range(5)})


def test_fields(corpus):
    assert corpus.words.dtype == np.int32
    assert corpus.words.tolist() == [1, 0, 1, 2, 0, 3]
    assert corpus.offsets.tolist() == [0, 3, 3, 5, 5, 6]
    assert list(corpus.ids) == ["007", "NA", "x", "x", "5"]
    assert list(corpus.excerpts) == ["b a b", "", "c a", "", "d"]
    assert corpus.empty.tolist() == [False, True, False, True, False]
    assert corpus.word_counts.tolist() == [2, 2, 1, 1]
    assert corpus.coords(2)["topic"].tolist() == [1, 2]
    np.testing.assert_array_equal(corpus.to_counts().toarray(), COUNTS)
    assert documents(corpus) == documents(pickle.loads(pickle.dumps(corpus))) == TOKENS


@pytest.mark.parametrize(
    "source",
    [
        TEXTS,
        TOKENS,
        np.array(TEXTS),
        np.array(TEXTS)[:, None],
        pd.Series(TEXTS),
        pd.DataFrame({"Text": TEXTS, "other": "some more words here"}),
        pd.DataFrame({"tokens": TOKENS, "year": range(5)}),
    ],
)
def test_as_corpus(source):
    assert documents(as_corpus(source)) == TOKENS


def test_a_frames_index_gives_the_ids_and_metadata_goes_by_position():
    corpus = Corpus.from_frame(pd.DataFrame({"text": ["a", "b"], "n": [1, 2]}, index=[9, 3]))
    assert list(corpus.ids) == ["9", "3"]
    assert corpus.metadata["n"].to_dict() == {0: 1, 1: 2}


@pytest.mark.parametrize("kind", [np.array, np.float32, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("vocabulary", ["edcba", {"a": 4, "b": 3, "c": 2, "d": 1, "e": 0}])
def test_counts_keep_their_vocabulary_and_unused_words(kind, vocabulary):
    counts = np.c_[COUNTS, np.zeros(5, int)]
    words = list(vocabulary) if isinstance(vocabulary, str) else vocabulary
    corpus = Corpus.from_counts(kind(counts), words)
    assert list(corpus.vocabulary) == list("edcba")
    np.testing.assert_array_equal(corpus.to_counts().toarray(), counts)


def test_gensim_pairs():
    corpus = Corpus.from_gensim(iter([[(1, 2.0), (0, 1)], []]), {1: "b", 0: "a"})
    assert documents(corpus) == [["a", "b", "b"], []]


@pytest.mark.parametrize("rows", [[4, 0, 0], [-1], [], slice(1, 3), [True, False] * 2 + [True]])
def test_take(corpus, rows):
    positions = np.arange(5)[rows]
    taken = corpus.take(rows)
    assert documents(taken) == [TOKENS[d] for d in positions]
    assert list(taken.ids) == [corpus.ids[d] for d in positions]
    assert taken.metadata["year"].tolist() == positions.tolist()
    assert taken.vocabulary.equals(corpus.vocabulary)


def test_split_partitions_the_documents_in_order(corpus):
    train, test = (part.metadata["year"].tolist() for part in corpus.split(0.4, random_seed=1))
    assert (len(test), sorted(train + test)) == (2, [0, 1, 2, 3, 4])
    assert (train, test) == (sorted(train), sorted(test))
    assert len(corpus.split(0.01)[1]) == 1


def test_align_counts_unknown_tokens(corpus):
    aligned, unknown = corpus.align(["z", "c", "b"])
    assert documents(aligned) == [["b", "b"], [], ["c"], [], []]
    assert unknown.tolist() == [1, 0, 1, 0, 1]


def test_pruning_keeps_every_document_and_is_reported(corpus):
    pruned = corpus.prune(2).prune(exclude=["a"])
    assert documents(pruned) == [["b", "b"], [], [], [], []]
    assert pruned.pruned.to_dict() == {"c": 1, "d": 1, "a": 2}
    assert "pruned: 3 words, 4 tokens" in repr(pruned)
    assert "4 empty documents" in repr(pruned)
    assert list(corpus.prune(max_words=3).vocabulary) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Corpus.from_texts("one text"), "read_corpus"),
        (lambda: Corpus.from_texts(TOKENS), "from_tokens"),
        (lambda: Corpus.from_texts([b"a"]), "Decode"),
        (lambda: Corpus.from_texts({"a", "b"}), "order"),
        (lambda: Corpus.from_texts(["a"], ["1", "2"]), "2 ids for 1"),
        (lambda: Corpus.from_texts(["a"], metadata={"x": [1, 2]}), "2 rows for 1"),
        (lambda: Corpus.from_tokens(["a b"]), "from_texts"),
        (lambda: Corpus.from_tokens([[["a"]]]), "must be strings"),
        (lambda: as_corpus(COUNTS), "from_counts"),
        (lambda: as_corpus(sparse.csr_array(COUNTS)), "from_counts"),
        (lambda: Corpus.from_counts([[0.5]], ["a"]), "tf-idf"),
        (lambda: Corpus.from_counts([[-1]], ["a"]), "zero or more"),
        (lambda: Corpus.from_counts([[np.inf]], ["a"]), "whole numbers"),
        (lambda: Corpus.from_counts([[1, 1]], ["a"]), "one column for each"),
        (lambda: Corpus.from_counts([[1, 1]], ["a", "a"]), "repeats 'a'"),
        (lambda: Corpus.from_counts([[2**62, 2**62]], ["a", "b"]), "limit is 2,147,483,647"),
        (lambda: Corpus.from_gensim([[(1, 1)]], {0: "a"}), "word index 1"),
        (lambda: Corpus([1], [0, 1], ["a"]), "indices into the vocabulary"),
        (lambda: Corpus([0], [0, 2], ["a"]), "offsets"),
        (lambda: Corpus.from_texts(["a"]).split(), "two documents"),
        (lambda: Corpus.from_texts(["a"]).prune(exclude="the"), "list of strings"),
        (lambda: Corpus.from_tokens([["a\0"]]).coords(2), "could not be saved"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_counts_that_would_not_fit_in_memory_are_refused_with_their_size(monkeypatch):
    monkeypatch.setattr(limits.psutil, "virtual_memory", lambda: SimpleNamespace(available=1e6))
    with pytest.raises(ValueError, match=r"needs 0\.4 GB"):
        Corpus.from_counts([[10**8]], ["a"])


@pytest.mark.parametrize("limit", ["MAX_TOKENS", "MAX_WORDS"])
def test_a_stream_is_refused_as_soon_as_it_passes_a_limit(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 10)
    monkeypatch.setattr(ragged, "BLOCK", 5)
    texts = ("a" * n for n in range(1, 100))
    with pytest.raises(ValueError, match="limit is 10"):
        Corpus.from_texts(texts)
    assert len(list(texts)) > 80


def saved_and_loaded(corpus, path):
    corpus.to_dataset().to_netcdf(path, engine="h5netcdf")
    return Corpus.from_dataset(xr.load_dataset(path, engine="h5netcdf"))


def test_any_text_and_metadata_survive_netcdf(tmp_path):
    odd = ["a\0", "\ud83d\ude00\ud83d", "", "é/😀"]
    columns = [
        ("a/b", pd.Series(odd, dtype=object)),
        ("", pd.Series([1, "1", None, {"na": [1.5, (2,)]}])),
        ("", pd.Series([date(2020, 1, 2), Decimal("1.10"), b"\xff", pd.NA])),
        ("\0\ud800", pd.Series([0.1, np.nan, np.inf, 2], dtype="float32")),
        (3, pd.Series([2**60 + 1, None, 3, 4], dtype="Int64")),
        (("x", 1), pd.Series(pd.Categorical(["b", None, "a", "b"], ["b", "a"], ordered=True))),
        ("when", pd.Series(pd.to_datetime(["2020-06-01"] * 3 + [None])).dt.tz_localize("CET")),
        ("words", pd.Series(["NA", None, "x", "007"])),
        ("flag", pd.Series([True, False] * 2)),
    ]
    metadata = pd.concat([column for _, column in columns], axis=1)
    metadata.columns = pd.Index([name for name, _ in columns], dtype=object)
    corpus = Corpus(range(4), range(5), odd, odd, metadata, odd, notes=odd).prune(max_words=3)
    loaded = saved_and_loaded(corpus, tmp_path / "corpus.nc")
    assert documents(loaded) == documents(corpus)
    assert list(loaded.ids) == list(loaded.excerpts) == list(loaded.notes) == odd
    pd.testing.assert_series_equal(loaded.pruned, corpus.pruned)
    pd.testing.assert_frame_equal(loaded.metadata, metadata, check_exact=True)


@pytest.mark.parametrize("texts", [[], [""]])
def test_an_empty_corpus_survives_netcdf(tmp_path, texts):
    assert len(saved_and_loaded(Corpus.from_texts(texts), tmp_path / "corpus.nc")) == len(texts)


def test_users_text_stays_text_in_a_notebook():
    markup = "<script>\ud800"
    frame = pd.DataFrame({"x": [1]}).set_axis(["<script>"], axis=1)
    page = Corpus.from_texts([markup], [markup], metadata=frame, pretokenized=True)._repr_html_()
    assert b"<script>" not in page.encode()
    assert page.count("&lt;script&gt;") == 4


def test_reading_does_not_import_the_sampler():
    code = "import sys, vslda_ppl.corpus; print({'pymc', 'arviz', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_joining_keeps_the_first_word_numbers_and_what_was_pruned():
    first = Corpus.from_texts(["tea tea rare", "zest zest"], metadata={"x": [1, 2]}, min_count=2)
    joined = first.join(Corpus.from_texts(["cake rare tea"], ["new"], metadata={"x": [3]}))
    assert list(joined.vocabulary) == ["tea", "zest", "cake"]
    assert joined.words.tolist() == [*first.words, 2, 0]
    assert list(joined.ids) == ["0", "1", "new"]
    assert joined.metadata["x"].tolist() == [1, 2, 3]
    assert joined.pruned.to_dict() == {"rare": 2}
