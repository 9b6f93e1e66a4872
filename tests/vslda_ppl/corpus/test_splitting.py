"""Phrases, passages and copies: the ways in which documents differ from the input's rows."""

import numpy as np
import pandas as pd
import pytest

from vslda_ppl.corpus import Corpus, as_corpus, passages, ragged, read_corpus

FILLER = [f"w{i}" for i in range(60)]


def documents(corpus):
    return [corpus.tokens(d) for d in range(len(corpus))]


def saved(corpus):
    return Corpus.from_dataset(corpus.to_dataset())


def texts_with(*planted, n=40):
    rng = np.random.default_rng(0)
    return [
        " ".join(f"{' '.join(rng.choice(FILLER, 6))} {words}" for words in planted)
        for _ in range(n)
    ]


@pytest.mark.parametrize("block", [7, 1 << 20])
def test_phrases_are_learned_and_found_again(monkeypatch, block):
    monkeypatch.setattr(ragged, "BLOCK", block)
    texts = texts_with("Interest rate", "New York Times", "salt, pepper", "end\n\nstart")
    corpus = saved(Corpus.from_texts(texts, phrases=True))
    assert {word for word in corpus.vocabulary if "_" in word} == {
        "interest_rate",
        "new_york_times",
    }
    assert documents(corpus) == [corpus.tokenizer(text) for text in texts]
    new = ["The interest rate is of interest", "rate", "", "interest. Rate"]
    expected = [
        ["the", "interest_rate", "is", "of", "interest"],
        ["rate"],
        [],
        ["interest", "rate"],
    ]
    assert documents(as_corpus(new, like=corpus)) == expected
    for split in (Corpus.from_texts(new[:3]), [text.lower().split() for text in new[:3]]):
        assert documents(as_corpus(split, like=corpus)) == expected[:3]


def test_copies_that_count_once_make_no_phrase():
    texts = [*texts_with("a"), *["rare pair"] * 30]
    assert "rare_pair" in Corpus.from_texts(texts, phrases=True).vocabulary
    assert "rare_pair" not in Corpus.from_texts(texts, phrases=True, count_once=True).vocabulary


@pytest.mark.parametrize("texts", [[], [""], ["one"], ["a a a a a a a"]])
def test_too_little_text_for_any_option(texts):
    corpus = Corpus.from_texts(texts, phrases=True, passage_words=9, count_once=True)
    assert documents(corpus.whole_texts()) == [text.split() for text in texts]


def test_passages_end_with_sentences_and_keep_their_metadata(tmp_path):
    long = "One b c d e. Two b c d e f g. Three b c d e f"
    frame = pd.DataFrame({"id": ["x#1", "y", "z"], "text": [long, "", "Short"], "year": [1, 2, 3]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    for corpus in (
        saved(Corpus.from_frame(frame, passage_words=6)),
        read_corpus(tmp_path / "a.csv", passage_words=6),
    ):
        assert list(corpus.ids) == ["x#1#1", "x#1#2", "x#1#3", "y#1", "z#1"]
        assert list(corpus.excerpts[:2]) == ["One b c d e.", "Two b c d e f g."]
        assert corpus.metadata["year"].tolist() == [1, 1, 1, 2, 3]
        assert corpus.clusters.tolist() == [0, 0, 0, 1, 2]
        whole = corpus.whole_texts()
        assert documents(whole) == documents(Corpus.from_frame(frame))
        assert (list(whole.ids), list(whole.metadata["year"])) == (list(frame["id"]), [1, 2, 3])


def test_token_lists_are_cut_evenly():
    corpus = Corpus.from_tokens([iter("abcdefg")], passage_words=3)
    assert documents(corpus) == [list("abc"), list("defg")]
    with pytest.raises(ValueError, match="passage_words"):
        Corpus.from_tokens([], passage_words=0)


def test_a_split_keeps_a_texts_passages_together():
    corpus = Corpus.from_texts(texts_with("a", "b", "c", n=10), passage_words=7)
    train, test = (set(part.whole_texts().ids) for part in corpus.split(0.3))
    assert (len(train), len(test), train & test) == (7, 3, set())


def test_a_copy_keeps_its_row_but_not_its_tokens():
    texts = ["Tea, cake", "", "bed", "tea cake", "", "TEA CAKE"]
    assert "2 duplicate texts ('0' occurs 3 times)" in repr(Corpus.from_texts(texts))
    corpus = saved(Corpus.from_texts(texts, count_once=True))
    assert corpus.lengths.tolist() == [2, 0, 1, 0, 0, 0]
    assert corpus.originals.tolist() == [0, 1, 2, 0, 4, 0]
    assert corpus.empty.tolist() == [not text for text in texts]
    assert corpus.take([5, 2, 3]).lengths.tolist() == [2, 1, 0]
    assert as_corpus(corpus, like=corpus).lengths.tolist() == [2, 0, 1, 2, 0, 2]
    joined = corpus.join(Corpus.from_texts(["bed", "new"]))
    assert joined.originals.tolist() == [*corpus.originals, 2, 7]


def test_joining_leaves_documents_alone_that_pruning_made_equal():
    corpus = Corpus.from_texts(["tea x", "tea y"], count_once=True, min_count=2)
    assert corpus.join(Corpus.from_texts(["cake"])).lengths.tolist() == [1, 1, 1]


def test_the_summary_warns_of_duplicate_ids():
    assert "warning: 1 duplicate id: 'a'" in repr(Corpus.from_texts(["x", "y", "z"], list("aba")))


def test_an_excerpt_keeps_line_breaks_and_shows_a_cut():
    corpus = Corpus.from_texts(["<h1>Tea &amp; cake</h1>Body", "Head\r\n\r\n" + "word " * 500])
    assert corpus.excerpts[0] == "Tea & cake\nBody"
    assert corpus.excerpts[1].startswith("Head\nword") and corpus.excerpts[1].endswith(" word…")


@pytest.mark.parametrize(
    "options", [{}, {"pretokenized": True}, {"token_pattern": r"\w+ \w+"}, {"passage_words": 2}]
)
def test_a_long_text_read_in_pieces_has_the_same_words(options, monkeypatch):
    texts = ["Don't <a href=x y>see</a> www.a.org/b, l'été\tor\nH1N1's end ", "", "unbroken_word"]
    whole = Corpus.from_texts(texts, **options)
    monkeypatch.setattr(passages, "PIECE_LENGTH", 3)
    assert len(list(passages.pieces(texts[0]))) > 5
    assert documents(Corpus.from_texts(texts, **options)) == documents(whole)
