"""The options of the reader, from the command line to the tables of results."""

import pandas as pd

from tests.command_line import SHORT, vslda


def test_passages_and_copies_all_have_rows_in_the_results(tmp_path):
    tea, bed = "'tea; cake, jam. milk pot cup'", "bed sheet pillow"
    rows = ["Title^Body^id", "Heading^Words^Key", f"a^{tea}^x", f"b^{bed}^y", f"b^{bed}^z"]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    options = "--separator ^ --quote ' --skip-rows 2-2 --text-column title --text-column body"
    options += " --token-pattern [a-z]+ --phrases --passage-words 4 --count-once --topics 2"
    assert (
        vslda("fit", tmp_path / "a.csv", *options.split(), "--out", tmp_path / "out", *SHORT) == 0
    )
    passages = pd.read_csv(tmp_path / "out" / "documents.csv", index_col="id")
    texts = pd.read_csv(tmp_path / "out" / "whole_texts.csv", index_col="id")
    assert list(passages.index) == ["x#1", "x#2", "y#1", "z#1"]
    assert list(texts.index) == ["x", "y", "z"]
    assert passages.loc["y#1"].equals(passages.loc["z#1"])
