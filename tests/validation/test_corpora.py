import gzip
import json

import pytest

from validation import corpora


@pytest.fixture
def data(tmp_path):
    text = "From: someone\nSubject: graphics\n\nthe card"
    with gzip.open(tmp_path / corpora.FILES["20ng"], "wt") as file:
        for n in range(3000):
            label = "comp.graphics" if n % 10 else "sci.space"
            print(json.dumps({"id": f"m{n}", "text": text, "label": label}), file=file)
    return tmp_path


def test_a_document_is_reserved_in_every_corpus_that_holds_it(data):
    reserved = set(corpora.reserved("20ng", data).ids)
    assert abs(len(reserved) - 300) < 4 * (3000 * 0.1 * 0.9) ** 0.5
    for name in ("20ng", "20ng-comp", "paper-20ng"):
        ids = set(corpora.load(name, data).ids)
        assert set(corpora.reserved(name, data).ids) == ids & reserved
        assert set(corpora.development(name, data).ids) == ids - reserved


def test_the_papers_messages_keep_subject_and_body_without_stop_words(data):
    corpus = corpora.load("paper-20ng", data)
    assert (len(corpus), corpus.tokens(0)) == (2000, ["graphics", "card"])
    assert set(corpus.metadata["label"]) == {"comp.graphics"}
