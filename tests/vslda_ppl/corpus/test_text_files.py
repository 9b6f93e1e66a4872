import gzip
import zipfile

import pytest

from vslda_ppl.corpus import archives, limits, read_corpus

pytestmark = pytest.mark.filterwarnings("error")

VOCABULARY = "null\nNew York\nunused\n"
BAGS = {
    "ldac": {"ap.dat": "2 1:1 0:2\n0\n1 1:1\n0\n", "vocab.txt": VOCABULARY},
    "gensim": {"c.lda-c.gz": "2 1:1 0:2\r\n0 \r\n1 1:1\r\n0 \r\n", "c.lda-c.vocab": VOCABULARY},
    "uci": {"docword.k.txt.gz": "4\n3\n3\n3 2 1\n1 1 2\n1 2 1\n", "vocab.k.txt": VOCABULARY},
}


def write(folder, files):
    """Write the files, and return the path of the first."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = text if isinstance(text, bytes) else text.encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder / next(iter(files))


def documents(corpus):
    return [corpus.tokens(d) for d in range(len(corpus))]


@pytest.mark.parametrize(
    "text", ["a\u2028b\n\nNA\n", "\ufeffa\x0cb\r\n \r\nNA", "a\tb\r\rNA\r\r\r", '"a,b\n\nNA"\n']
)
def test_each_line_is_a_document_numbered_as_in_the_file(tmp_path, text):
    corpus = read_corpus(write(tmp_path, {"a.txt": text}))
    assert documents(corpus) == [["a", "b"], [], ["na"]]
    assert list(corpus.ids) == ["1", "2", "3"]


def test_pretokenized_lines_and_pruning(tmp_path):
    path = write(tmp_path, {"a.txt.gz": "B2B 42\nB2B\n"})
    corpus = read_corpus(path, pretokenized=True, min_count=2)
    assert (documents(corpus), corpus.pruned.to_dict()) == ([["B2B"], ["B2B"]], {"42": 1})


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_mallet_lines_are_never_taken_for_plain_text(tmp_path, separator):
    rows = [["007", "X", "a b"], ["d2", "X", ""], ["d3", "Y", "c"]]
    path = write(tmp_path, {"a.txt": "".join(separator.join(row) + "\n" for row in rows)})
    with pytest.raises(ValueError, match=r"--format.*mallet"):
        read_corpus(path)
    corpus = read_corpus(path, format="mallet")
    assert documents(corpus) == [["a", "b"], [], ["c"]]
    assert list(corpus.ids) == ["007", "d2", "d3"]
    assert corpus.metadata["label"].tolist() == ["X", "X", "Y"]


def test_a_folder_has_one_document_a_file(tmp_path):
    write(tmp_path, {"b/2.TXT": "c\nd", "b/1": "", "a/z.txt.gz": "\ufeffa", ".git/x": "x"})
    corpus = read_corpus(tmp_path)
    assert documents(corpus) == [["a"], [], ["c", "d"]]
    assert list(corpus.ids) == ["a/z.txt.gz", "b/1", "b/2.TXT"]
    assert corpus.metadata["folder"].tolist() == ["a", "b", "b"]
    write(tmp_path, {"scan.pdf": "%PDF"})
    with pytest.warns(UserWarning, match="scan.pdf"):
        assert len(read_corpus(tmp_path)) == 3
    write(tmp_path, {"b/old.txt": "café au lait".encode("cp1252")})
    for encoding in ("utf-8", "cp1252"):
        with pytest.warns(UserWarning), pytest.raises(ValueError, match=r"differ.*: b/old\.txt$"):
            read_corpus(tmp_path, encoding=encoding)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files:
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("top", ["", "texts/"])
def test_a_zip_reads_as_its_folder(tmp_path, top):
    files = {"b/1.txt": "tea", "a/README.md": "cake", "README.md": "x", "LICENSE": "y"}
    write(tmp_path / "texts", files)
    members = [(top + name, text) for name, text in files.items()] + [("__MACOSX/._a", "z")]
    for path in (tmp_path / "texts", zipped(tmp_path / "a.zip", members)):
        corpus = read_corpus(path)
        assert (documents(corpus), list(corpus.ids)) == (
            [["cake"], ["tea"]],
            ["a/README.md", "b/1.txt"],
        )
        assert corpus.notes == ("files skipped: 'LICENSE', 'README.md'",)


def test_a_zip_loses_no_file_to_its_namesake(tmp_path):
    with pytest.warns(UserWarning, match="Duplicate name"):
        path = zipped(tmp_path / "a.zip", [("a.txt", "tea"), ("a.txt", "cake")])
    with pytest.raises(ValueError, match="same name"):
        read_corpus(path)


@pytest.mark.parametrize(("unit", "limit"), [(b"a ", "MAX_TOKENS"), (b"\n", "MAX_DOCUMENTS")])
def test_a_compressed_file_is_judged_by_its_start(tmp_path, monkeypatch, unit, limit):
    monkeypatch.setattr(archives, "SAMPLE", 1024)
    monkeypatch.setattr(limits, limit, 3_000_000)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(unit * 1_000_000) * 4)
    for path in (tmp_path / "a.txt.gz", zipped(tmp_path / "a.zip", [("a.txt", unit * 4_000_000)])):
        with pytest.raises(ValueError, match=r"by its start.*limit is 3,000,000"):
            read_corpus(path)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a b c d e f g h\n" * 20_000))
    assert len(read_corpus(tmp_path / "a.txt.gz")) == 20_000


@pytest.mark.parametrize("kind", BAGS)
def test_bags_of_words_by_file_or_folder(tmp_path, kind):
    for path in (write(tmp_path, BAGS[kind]), tmp_path):
        corpus = read_corpus(path)
        assert documents(corpus) == [["null", "null", "New York"], [], ["New York"], []]
        assert list(corpus.vocabulary) == ["null", "New York", "unused"]


def test_a_vocabulary_elsewhere_must_be_named(tmp_path):
    path = write(tmp_path, {"a.ldac": "1 1:1\n", "words": VOCABULARY})
    with pytest.raises(FileNotFoundError, match="--vocabulary"):
        read_corpus(path)
    assert read_corpus(path, vocabulary=tmp_path / "words").tokens(0) == ["New York"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ldac", "1 0:1\n2 0:1\n", "Line 2 is not LDA-C"),
        ("a.ldac", "1 0:0.5\n", "whole numbers"),
        ("a.ldac", "1 3:1\n", "word index 3"),
        ("a.ldac", "1 0:99999999999\n", "limit"),
        ("a.uci", "1 1 1\n", "three lines"),
        ("a.uci", "1\n3\n2\n1 1 1\n", "cut short"),
        ("a.uci", "1\n3\n1\n0 1 1\n", "numbered from 1"),
        ("a.uci", "1\n3\n1\n1 1 x\n", "document word count"),
        ("a.uci", "1\n4\n1\n1 1 1\n", "vocabulary has 3"),
        ("a.uci", "100000000\n3\n1\n1 1 1\n", "documents.*limit is 50,000,000"),
        ("a.txt", "%%MatrixMarket matrix coordinate\n1 1 1\n", "Matrix Market.*from_counts"),
        ("a.mallet", b"\xac\xed\x00\x05sr", "MALLET's binary"),
        ("a.txt", "\ufeffFN Index\nVR 1.0\nPT J\nTI Tea\nER\n", "tagged export"),
        ("a.txt", "TY  - JOUR\r\nTI  - Tea\r\nER  -\r\n", "tagged export"),
        ("a.txt", "mood,review\ngood,Tea, cake\nbad,No cake\n", "--format"),
        ("a.zip", "tea", "not a readable zip"),
        ("a.mallet", "lonely\n", "Line 1"),
    ],
)
def test_the_message_names_the_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read_corpus(write(tmp_path, {name: text, "vocab.txt": VOCABULARY}))


def test_paths_that_hold_no_corpus(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        read_corpus(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="no documents"):
        read_corpus(tmp_path)
    write(tmp_path, {"a.csv": "text\na\n", "README.md": "About"})
    with pytest.raises(ValueError, match=r"no text files.*a\.csv"):
        read_corpus(tmp_path)
