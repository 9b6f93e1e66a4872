"""Tables as people save them give the clean file's corpus, or a message that names the cause."""

import csv
import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from vslda_ppl.corpus import read_corpus

pytestmark = pytest.mark.filterwarnings("error")

HEADER = ["id", "text", "year"]
ROWS = [["007", 'Café, "crème"; tea', 1999], ["NA", "NA", 2000], ["1e3", "", 2001]]
ROWS += [["4", "one\ntwo three four", 2002]]
TOKENS = [["café", "crème", "tea"], ["na"], [], ["one", "two", "three", "four"]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "title": [["Reviews"], ["Exported", "today"], [], HEADER, *ROWS],
    "padded title": [["Reviews, March", "", ""], HEADER, *ROWS],
    "wide title": [["Reviews", "March", "Final"], ["id", "review", "year"], *ROWS],
    "blank rows": [[], HEADER, [], ROWS[0], ["", "", ""], [" "], *ROWS[1:], [], []],
    "other case": [[" ID", "Text ", "year"], *ROWS],
    "other name": [["Reviews"], ["id", "review", "year"], *ROWS],
    "margins": [["", *row, ""] for row in [HEADER, *ROWS]],
    "repeated header": [HEADER, *ROWS[:2], HEADER, *ROWS[2:]],
    "units": [HEADER, ["", "(words)", "AD"], *ROWS],
    "no units": [HEADER, ["", "", "-"], *ROWS],
    "totals": [HEADER, *ROWS[:2], ["Subtotal", "", 3999], *ROWS[2:], ["TOTAL:", "", "8,002"]],
    "bare totals": [HEADER, *ROWS, ["", "", 8002]],
    "totals as text": [
        ["text", "year", "id"],
        *([*r[1:], r[0]] for r in ROWS),
        ["Total", 8002, ""],
    ],
    "qualtrics": [
        ["id", "Q1", "year"],
        ["ID", "How was it?", "year"],
        ['{"ImportId":"x"}'] * 3,
        *ROWS,
    ],
    "surveymonkey": [["id", "Comments", "year"], ["", "Open-Ended Response", "Response"], *ROWS],
    "reordered": [row[::-1] for row in [HEADER, *ROWS]],
}


def delimited(rows=LAYOUTS["clean"], **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def as_bytes(book):
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def json_lines(records=RECORDS, end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + end for record in records)


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(tmp_path / name, **options)

    return write_and_read


def documents(corpus):
    return [corpus.tokens(d) for d in range(len(corpus))]


def assert_clean(corpus):
    assert documents(corpus) == TOKENS
    assert list(corpus.ids) == ["007", "NA", "1e3", "4"]
    assert corpus.metadata.to_dict("list") == {"year": [1999, 2000, 2001, 2002]}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("separator", ",;\t|")
def test_delimited_layouts(read, layout, separator):
    assert_clean(read("a.csv", delimited(LAYOUTS[layout], delimiter=separator)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workbook_layouts(read, layout):
    assert_clean(read("a.xlsx", as_bytes(workbook(Data=LAYOUTS[layout]))))


FILES = {
    "bom.csv": "\ufeff" + delimited(quoting=csv.QUOTE_ALL),
    "crlf.CSV": delimited(lineterminator="\r\n"),
    "cr.csv": delimited().replace("\n", "\r"),
    "hint.csv": "sep=;\n" + delimited(delimiter=";").rstrip(),
    "a.tsv": delimited(delimiter="\t"),
    "a.jsonl": json_lines(),
    "windows.jsonl": "\ufeff" + json_lines(end="\r\n\r\n"),
    "cases.jsonl": json_lines().replace('"text"', '"Text"', 1),
    "absent.jsonl": json_lines().replace('"text": "", ', ""),
    "quoted.ndjson": json_lines().replace("1999", '"1999"').replace('"4"', "4"),
    "lines.json": json_lines(),
    "lines.txt": json_lines(),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 4, "data": RECORDS}, indent=1),
    "columns.json": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "array.txt": json.dumps(RECORDS, indent=2),
    "a.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "indexed.parquet": pd.DataFrame(RECORDS).set_index("id").to_parquet(),
    "sheets.xlsx": as_bytes(workbook(About=[["Read me"]], Data=LAYOUTS["clean"])),
}


@pytest.mark.parametrize("name", FILES)
def test_files_plain_and_gzipped(read, name):
    data = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    assert_clean(read(name, data))
    assert_clean(read(f"{name}.gz", gzip.compress(data)))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["a.tsv", "a.jsonl"])
def test_another_encoding_must_be_named(read, name, encoding):
    with pytest.raises(ValueError, match=r"not utf-8.*encoding= \(--encoding\)"):
        read(name, FILES[name].encode(encoding))
    assert_clean(read(name, FILES[name].encode(encoding), encoding=encoding))


def test_a_very_long_cell(read):
    limit = csv.field_size_limit()
    assert read("a.csv", f'id,text\n1,"{"word " * 50_000}"\n').n_tokens == 50_000
    assert csv.field_size_limit() == limit


def test_one_column_tells_an_empty_text_from_a_blank_row(read):
    corpus = read("a.csv", 'review\na b\n""\n\nc, d\n\n')
    assert documents(corpus) == [["a", "b"], [], ["c", "d"]]
    assert list(corpus.ids) == ["1", "2", "3"]
    assert set(corpus.notes) == {"blank rows skipped: 1", "text column: 'review'"}


@pytest.mark.parametrize("title", ["", "Title\n"])
@pytest.mark.parametrize("texts", [('"Hi" she said', "fine"), ('"Hi she said', 'fine"')])
def test_unquoted_tsv_keeps_its_rows(read, title, texts):
    corpus = read("a.tsv", title + "id\ttext\n1\t{}\n2\t{}\n".format(*texts))
    assert documents(corpus) == [["hi", "she", "said"], ["fine"]]


def test_a_value_called_text_is_not_the_header(read):
    corpus = read("a.csv", "n,kind,body\n1,image,a b c\n2,text,d e f\n")
    assert documents(corpus) == [list("abc"), list("def")]


@pytest.mark.parametrize("at", range(3))
def test_a_value_called_id_is_not_the_header(read, at):
    rows = [["Cold tea", "WA"], ["Nice room", "OR"]]
    rows.insert(at, ["Fine view", "ID"])
    assert len(read("a.csv", delimited([["comment", "state"], *rows]))) == 3


def test_answers_that_only_look_like_totals_or_units_are_kept(read):
    with pytest.warns(UserWarning, match="'unknown' in line 2.*--skip-rows"):
        corpus = read("a.csv", "text,age\nFine,unknown\nTotal,30\n,41\nAverage,52\n")
    assert documents(corpus) == [["fine"], ["total"], [], ["average"]]


@pytest.mark.parametrize(
    ("header", "row", "n_rows"),
    [
        ("Review text,Star rating,Year", "{text},{n},2020", 3),
        ("Customer feedback,Sales region", "{text},{word}", 3),
        ("Ticket number,What happened", "T-{n},{text}", 3),
        ("Email address,Your message", "{word}@example.org,{text}", 3),
        ("Timestamp,What did you think of us?", "2024/01/02 {n}:00 PM,{text}", 3),
        ("Kunde;Freie Antwort", "{word};{text}", 20),
        ("Kommentar;Preis", "{text};{n},5", 3),
        ("Comment,Tags", "{text},food;{word}", 3),
    ],
)
def test_ordinary_exports_need_no_option(read, header, row, n_rows):
    words = [letter * 3 for letter in "abcdefghijklmnopqrst"[:n_rows]]
    rows = [row.format(text=f"The tea was {w}", word=w, n=n) for n, w in enumerate(words)]
    corpus = read("a.csv", "\n".join([header, *rows]))
    assert documents(corpus) == [["the", "tea", "was", word] for word in words]


@pytest.mark.parametrize(
    ("last", "kept"), [(",,4", True), ("Average,,3", True), ("Eve,,7.5", True), (",,7.5", False)]
)
def test_an_unlabelled_last_row_is_a_total_only_if_it_adds_up(read, last, kept):
    corpus = read("a.csv", f"name,text,n\nAl,Tea,1\nBo,Bed,2.5\nCy,Bus,4\n{last}\n")
    assert len(corpus) == 3 + kept
    assert corpus.notes == (() if kept else ("skipped as totals or headers (1): 'line 5'",))


def test_words_above_numbers_are_a_document_if_another_cell_recurs(read):
    assert len(read("a.csv", "text,age,pay,area\nTea,unknown,refused,N\nBed,30,100,N\n")) == 2


def test_a_second_header_must_be_named(read):
    content = "text,q2,q3\nYour view,Age,Income\nCold tea,30,100\nHard bed,40,200\n"
    with pytest.raises(ValueError, match=r"'Age' in line 2.*--skip-rows"):
        read("a.csv", content)
    assert len(read("a.csv", content, skip_rows=0)) == 3
    assert read("a.csv", content, skip_rows=[2]).metadata["q2"].tolist() == [30, 40]
    assert read("a.csv", content, skip_rows=1).metadata["Age"].tolist() == [30, 40]


def test_separator_and_quote_can_be_named(read):
    content = "Sport;'Long match; dull too'\nWeb;Site went down\nSport;We won it\n"
    with pytest.raises(ValueError, match="--quote"):
        read("a.csv", content, header=False)
    corpus = read("a.csv", content, header=False, quote="'")
    assert corpus.metadata["1"].tolist() == ["Sport", "Web", "Sport"]
    assert documents(read("a.txt", "text^n\na,b^1\n", separator="^")) == [["a", "b"]]


def test_a_stray_quote_merges_no_rows_in_silence(read):
    content = 'id,text,n\n1,"Best ever,5\n2,Cold tea\n3,It was 24",3\n4,Fine,4\n'
    with pytest.warns(UserWarning, match="line 2 swallowed"):
        assert len(read("a.csv", content)) == 2
    with pytest.raises(ValueError, match=r"line 2 swallowed.*--quote"):
        read("a.tsv", content.replace(",", "\t"))
    with pytest.warns(UserWarning, match="fewer cells"):
        assert len(read("a.tsv", content.replace(",", "\t"), quote="none")) == 4
    assert len(read("a.csv", 'id,text\n1,"Dear,dear Sir,\nwell, 1,000 thanks"\n')) == 1


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_several_text_columns_are_joined(read, name):
    frame = pd.DataFrame({"Title": ["Tea", None], "year": [1, 2], "Abstract": ["was cold", "Bed"]})
    content = {
        "a.csv": frame.to_csv(index=False),
        "a.jsonl": frame.to_json(orient="records", lines=True),
        "a.parquet": frame.to_parquet(),
    }
    corpus = read(name, content[name], text_column=["title", "abstract"])
    assert (list(corpus.excerpts), list(corpus.metadata)) == (["Tea\nwas cold", "Bed"], ["year"])


def test_a_list_of_sentences_is_one_text(read):
    content = json_lines([{"text": ["Tea", "The cake was dry"]}, {"text": ["Hard bed."]}])
    assert read("a.jsonl", content).tokens(1) == ["hard", "bed"]
    assert read("a.jsonl", content, pretokenized=True).tokens(1) == ["Hard bed."]


def test_large_whole_numbers_are_not_rounded(read):
    records = [{"text": "a", "to": 2**60 + 1}, {"text": "b", "to": None}]
    parquet = pd.DataFrame(records, dtype=object).to_parquet()
    for name, content in {"a.jsonl": json_lines(records), "a.parquet": parquet}.items():
        assert read(name, content).metadata["to"].tolist() == [2**60 + 1, None]


def test_columns_by_name_and_without_a_header(read):
    corpus = read("a.csv", "Key,text,Full Body\nk,a,b\n", text_column="full body", id_column="key")
    assert (documents(corpus), list(corpus.ids)) == ([["b"]], ["k"])
    headless = read("a.csv", delimited(ROWS), header=False, text_column="2")
    assert documents(headless) == TOKENS


def test_short_rows_are_kept_with_a_warning(read):
    with pytest.warns(UserWarning, match="first on line 3"):
        assert len(read("a.csv", "id,text,n\n1,a,5\n2,b\n")) == 2


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1.5", "NA", "-2e3"], [1.5, np.nan, -2000]),
        (",", ["1.234", "1,234.5"], [1.234, 1234.5]),
        (";", ["1,5", "1.234,5"], [1.5, 1234.5]),
        (";", ["1.5", "2"], [1.5, 2]),
        (";", ["1.234", "2"], ["1.234", "2"]),
        (",", ["1,234", "2"], ["1,234", "2"]),
        (",", ["02139", "10001"], ["02139", "10001"]),
        (",", ["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (",", ["NA", "EU ", ""], ["NA", "EU", None]),
    ],
)
def test_metadata_is_numeric_where_that_is_unambiguous(read, separator, cells, values):
    rows = [["text", "x"], *(["a", cell] for cell in cells)]
    corpus = read("a.csv", delimited(rows, delimiter=separator))
    np.testing.assert_equal(corpus.metadata["x"].tolist(), values)
    assert bool(corpus.notes) == (values == cells)


def test_json_token_lists_and_keys_that_appear_late(read):
    records = [{"text": ["New York", "B2B"]}] * 1500 + [{"text": None, "late": 1}]
    corpus = read("a.jsonl", json_lines(records))
    assert (corpus.tokens(0), corpus.tokens(-1)) == (["New York", "B2B"], [])
    assert corpus.metadata["late"].dropna().to_dict() == {1500: 1}


def test_cells_are_read_as_the_workbook_shows_them(read):
    book = workbook(Data=[["id", "text"], [7, "a_x000D_b"], [8, "=A1"], [9, "=B1"]])
    book["Data"]["A2"].number_format = "000"
    with zipfile.ZipFile(io.BytesIO(as_bytes(book))) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as new:
        for name, part in parts.items():
            part = part.replace(b'<c r="B3"><f>A1</f>', b'<c r="B3" t="str"><f>A1</f><v>id</v>')
            new.writestr(name, part.replace(b'ref="A1:B4"', b'ref="A1"'))
    with pytest.warns(UserWarning, match="no saved result.*: 'B4'"):
        corpus = read("a.xlsx", data.getvalue())
    assert (list(corpus.ids), list(corpus.excerpts)) == (["007", "8", "9"], ["a\nb", "id", "=B1"])


def test_a_sheet_must_be_named_when_several_could_be_meant(read):
    data = as_bytes(workbook(Old=[["text"], ["a"]], New=LAYOUTS["clean"]))
    with pytest.raises(ValueError, match=r"'Old', 'New'.*--sheet"):
        read("a.xlsx", data)
    assert_clean(read("a.xlsx", data, sheet="new"))


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "title,body\na b c,d e f\n", {}, "'title', 'body'.*text_column=.*--text-column"),
        ("a.csv", "id,year,label\n1,2,spam\n", {}, "ambiguous"),
        ("a.csv", "text,Text\na,b\n", {}, "2 columns are called"),
        ("a.csv", delimited(), {"text_column": "body"}, "no column 'body'.*'text'"),
        ("a.csv", delimited(), {"id_column": "key"}, "--id-column"),
        ("a.csv", delimited(ROWS), {}, "--no-header"),
        ("a.csv", "It was very good\nIt was bad\n", {}, "--no-header"),
        ("a.csv", "up,Fine hotel\ndown,The tea was cold\n", {}, "'Fine hotel'.*--no-header"),
        ("a.csv", "a;b,c\nd;e,f\n", {}, "Both ',' and ';'.*--separator"),
        ("a.csv", delimited(), {"separator": "::"}, "one character"),
        ("a.csv", delimited(), {"skip_rows": [0]}, "from 1"),
        ("a.jsonl", json_lines(), {"quote": "'"}, "--quote.*applies to csv"),
        ("a.json", json.dumps({"train": RECORDS, "test": RECORDS[:1]}), {}, "'train', 'test'"),
        ("a.json", b"[" * 100_000, {}, "limit is 100 levels"),
        ("a.json", b'{"text": "a", "x": %b}' % (b"[" * 200 + b"]" * 200), {}, "100 levels"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", {}, "3 cells in line 3"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', {}, "quotes.*line 2"),
        ("a.csv", delimited(), {"encoding": "cp1252"}, "is UTF-8.*--encoding"),
        ("a.csv", delimited(), {"encoding": "klingon"}, "not an encoding"),
        ("a.csv", delimited(), {"encoding": "utf-16"}, "--encoding"),
        ("a.csv", delimited(), {"format": "word"}, "--format"),
        ("a.csv", delimited(), {"sheet": "x"}, "--sheet"),
        ("a.csv", delimited(), {"min_count": 9}, "--min-count"),
        ("a.csv", "", {}, "no documents"),
        ("a.csv", "id,text\n", {}, "no documents"),
        ("a.csv", "id,text\n1,42\n", {}, "empty of words"),
        ("a.csv.gz", gzip.compress(delimited().encode())[:-12], {}, "cut short"),
        ("a.csv.gz", delimited(), {}, "not gzipped"),
        ("a.jsonl", json_lines()[:-5], {}, "Line 4 is not valid JSON"),
        ("a.jsonl", "1\n", {}, "Line 1 holds 1"),
        ("a.jsonl", '{"text": {"a": 1}}', {}, "Document 1 is a dict"),
        ("a.xlsx", delimited(), {}, "not a readable xlsx"),
        ("a.parquet", FILES["a.parquet"][:-9], {}, "not a readable Parquet"),
        ("a.txt", delimited(), {}, "--format"),
        ("a.pdf", "%PDF", {}, r"\.pdf files are not read"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
def test_the_message_names_the_cause(read, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(name, content, **options)
