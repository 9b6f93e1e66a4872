import codecs
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from tests.command_line import read_rows
from tests.synthetic_fits import fit_of, matched_tree, shuffled
from vslda_ppl.cli.folder import TABLES

WORDS = ["=1+1", "+a", "-b", "@c", "\td", "\re", " =f", "NA", 'g,"h"', "чай"]
IDS = ["007", "=HYPERLINK(1)", "NA", "1e5", "a;=b", "two\nlines"]


@pytest.fixture(scope="module")
def fit():
    vocabulary = [*WORDS, *(f"w{j}" for j in range(24)), "stop\nword"]
    tree = matched_tree(draws=20, vocabulary=vocabulary)
    metadata = {"=year": [-1, 2, 3, 4, 5, 6], "topic_1": ["=x"] * 6, "empty": list("abcdef")}
    corpus = replace(vs.Corpus.from_dataset(tree["corpus"]), ids=IDS, metadata=metadata)
    tree["corpus"] = corpus.to_dataset()
    return fit_of(shuffled(tree)).rename({1: "=Tea"})


@pytest.fixture(scope="module")
def folder(fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    vs.write_tables(fit, folder, by="=year")
    return folder


def test_text_stays_text(folder):
    expected = {*(f"'{word}" for word in WORDS[:7]), *WORDS[7:]}
    for name in "words.csv", "topics.csv":
        assert expected < {row["word"] for row in read_rows(folder / name)}
    documents = read_rows(folder / "documents.csv")
    assert [row["id"] for row in documents] == ["007", "'=HYPERLINK(1)", *IDS[2:]]
    assert (documents[0]["'=year"], documents[0]["input_topic_1"]) == ("-1", "'=x")
    for file in folder.glob("*.csv"):
        assert file.read_bytes().startswith(codecs.BOM_UTF8)
        cells = [cell for row in read_rows(file) for cell in (*row, *row.values())]
        assert {cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))} <= {"-1"}


def test_documents(fit, folder):
    table = pd.read_csv(folder / "documents.csv")
    assert table["empty"].tolist() == [False, True, False, False, False, False]
    assert table["input_empty"].tolist() == list("abcdef")
    counted = [fit.informative[fit.corpus.tokens(d)].sum() for d in range(6)]
    assert table["n_informative"].tolist() == counted
    assert table["main_topic"].isna().tolist() == [n == 0 for n in counted]
    assert table["main_topic"][0] == fit.documents.iloc[0].idxmax()
    assert table.columns[-10:].tolist() == [f"topic_{k}" for k in range(1, 11)]
    np.testing.assert_allclose(table.iloc[:, -10:], fit.documents, atol=1e-7)


def test_topics_have_the_numbers_of_the_fit(fit, folder):
    topics = pd.read_csv(folder / "topics.csv").query("word == 'w2'")
    assert topics["topic"].tolist() == fit.topics.index[fit.topics["w2"] > 0].tolist()
    words = pd.read_csv(folder / "words.csv", index_col="word")
    assert words["main_topic"]["w2"] == (fit.topics["w2"] * fit.shares).idxmax()
    assert words["main_topic"].isna().tolist() == (~words["informative"]).tolist()
    summary = pd.read_csv(folder / "topic_summary.csv", index_col="topic")
    pd.testing.assert_series_equal(summary["share"], fit.shares)


def test_a_topic_has_one_name_in_every_table(fit, folder):
    for file in folder.glob("*.csv"):
        table = pd.read_csv(file)
        number, name = ("topic", "name") if "topic" in table else ("main_topic", "main_topic_name")
        shown = table[name].dropna().str.removeprefix("'").tolist()
        assert shown == fit.names[table[number].dropna()].tolist() != []


def test_prevalence(fit, folder):
    table = pd.read_csv(folder / "prevalence.csv")
    assert table.iloc[:2, :4].to_numpy().tolist() == [
        ["'=year", "'-1", 1, 1],
        ["'=year", "3", 1, 1],
    ]
    figures = fit.prevalence("=year")
    np.testing.assert_allclose(table[figures.columns], figures)


def test_passages_and_copies_keep_every_row_and_every_text(tmp_path):
    texts = ["w0 w1 w2 w3. w4 w5 w6 w7.", "w8 w9 w1 w0.", "w8 w9 w1 w0."]
    options = {"metadata": {"desk": list("xyz")}, "passage_words": 4, "count_once": True}
    corpus = vs.Corpus.from_texts(texts, list("abc"), **options)
    tree = matched_tree(np.full((2, 10), 0.1), draws=2, n_documents=4)
    tree["corpus"] = corpus.to_dataset()
    vs.write_tables(fit_of(tree), tmp_path)
    passages, whole = (pd.read_csv(tmp_path / f"{x}.csv") for x in ("documents", "whole_texts"))
    assert passages["id"].tolist() == ["a#1", "a#2", "b#1", "c#1"]
    columns = ["id", "desk", "n_tokens", "n_informative"]
    assert whole[columns].to_numpy().tolist() == [
        ["a", "x", 8, 8],
        ["b", "y", 4, 4],
        ["c", "z", 4, 4],
    ]
    first = passages["topic_1"]
    np.testing.assert_allclose(whole["topic_1"], [first[:2].mean(), first[2], first[2]])


def test_the_stop_list_has_one_word_a_line(folder):
    lines = (folder / "background_words.txt").read_text(encoding="utf-8").splitlines()
    assert sorted(lines) == ["stop word", *(f"w{j}" for j in range(15, 24))]


def test_the_command_line_knows_every_file(folder):
    assert {file.name for file in folder.iterdir()} | {"whole_texts.csv"} == set(TABLES)


def test_nothing_is_replaced_unless_asked(fit, tmp_path):
    (tmp_path / "words.csv").write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        vs.write_tables(fit, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["words.csv"]
    vs.write_tables(fit, tmp_path, overwrite=True)
    assert len(read_rows(tmp_path / "words.csv")) == 35
