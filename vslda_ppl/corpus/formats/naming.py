"""Which format a path holds, from its name and, for plain text, from its first lines."""

import re
from pathlib import Path

from vslda_ppl.corpus.archives import is_hidden, open_bytes
from vslda_ppl.corpus.columns import canonical
from vslda_ppl.corpus.formats.source import FORMAT_OPTION, Source

SUFFIXES = {"tab": "tsv", "xlsm": "xlsx", "pq": "parquet", "json": "jsonl", "ndjson": "jsonl"}
SUFFIXES |= {name: name for name in ("csv", "tsv", "xlsx", "parquet", "jsonl", "mallet", "uci")}
SUFFIXES |= {"ldac": "ldac", "lda-c": "ldac"}
TEXT_SUFFIXES = {"", "txt", "text", "md", "rst"}
LDAC_LINE = re.compile(r"\s*[0-9]{1,18}(?:\s+[0-9]{1,18}:[0-9]{1,18})*\s*")
_FOREIGN = {
    "a Matrix Market file: load it with scipy.io.mmread for Corpus.from_counts": rb"%%MatrixMarket",
    "MALLET's binary format: give the text that it was imported from": rb"\xac\xed\x00\x05",
    "a PDF, RTF or Office file: save it as text or CSV": rb"%PDF-|{\\rtf|PK\x03\x04|\xd0\xcf\x11",
    "a tagged export (RIS, Web of Science, PubMed or BibTeX): export it as CSV or TSV": (
        rb"(.*\n){0,9}(TY  - \w+|PT [A-Z]|PMID- \d+|@\w+{\S+,)\s*\n"
    ),
}


def check_signature(path: Path) -> None:
    """Refuse a file that starts as some format does which is not read."""
    with open_bytes(path) as stream:
        start = stream.read(2000).removeprefix(b"\xef\xbb\xbf")
    for name, signature in _FOREIGN.items():
        if re.match(signature, start):
            raise ValueError(f"It is {name}. If it is plain text, set {FORMAT_OPTION} to lines.")


def bare_name(path: Path) -> str:
    """Return a file's name without ``.gz``."""
    return path.stem if path.suffix.lower() == ".gz" else path.name


def suffix(path: Path) -> str:
    """Return the extension under any ``.gz``, in lower case; a number is no extension."""
    extension = Path(bare_name(path)).suffix.lower()[1:]
    return "" if extension.isdigit() else extension


def visible_files(folder: Path) -> list[Path]:
    """Return the files under a folder in the order of their paths, without hidden ones."""
    files = []
    for parent, folders, names in folder.walk(on_error=_raise, follow_symlinks=True):
        folders[:] = [name for name in folders if not is_hidden(name)]
        files += [parent / name for name in names if not is_hidden(name)]
    return sorted(files, key=lambda path: path.parts)


def _raise(error: OSError) -> None:
    raise error


def counts_file(folder: Path) -> Path | None:
    """Return the bag-of-words file of a folder that holds one beside a vocabulary."""
    names = [path.name for path in folder.iterdir() if path.is_file() and not is_hidden(path.name)]
    bags = [n for n in names if re.search(r"^docword\.|\.(dat|lda-?c|uci)(\.gz)?$", n.lower())]
    if not bags or not any(n.startswith("vocab") or suffix(Path(n)) == "vocab" for n in names):
        return None
    if len(bags) > 1:
        raise ValueError("The folder holds several bags of words. Give the path of one.")
    return folder / bags[0]


def infer_format(source: Source) -> str:
    """Return the name of a file's format, or say why it must be given."""
    if (extension := suffix(source.path)) in SUFFIXES:
        return SUFFIXES[extension]
    if extension not in {*TEXT_SUFFIXES, "dat"}:
        raise ValueError(
            f".{extension} files are not read. Save the documents as CSV, xlsx, Parquet, JSON "
            f"or text, or name the format that the file already has with {FORMAT_OPTION}."
        )
    head = source.head(50)
    if re.match(r'\[?{"', "".join(head)):
        return "jsonl"
    if any(":" in line for line in head) and all(map(LDAC_LINE.fullmatch, head[:10])):
        return "ldac"
    if re.fullmatch(r"(\d+ *\n){3}\d+\s+\d+\s+\d+\s*", "\n".join(head[:4])):
        return "uci"
    if source.text_column or source.id_column or source.separator:
        return "csv"
    if head and _has_fields(head):
        raise ValueError(
            f"The lines seem to have fields besides the text: {head[0]!r:.60}. Set {FORMAT_OPTION} "
            "to csv or tsv for a table with a header, to mallet for 'id label text', or to lines "
            "if each whole line is a document."
        )
    return "lines"


def _has_fields(head: list[str]) -> bool:
    """Tell whether lines have a header, separators throughout, or MALLET's ids and labels."""
    cells = [canonical(cell).strip('"') for cell in re.split("[,;\t|]", head[0][:1000])]
    header = len(cells) > 1 and {"text", "id"} & set(cells)
    tabs = len(head) > 1 and all("\t" in line for line in head)
    commas = {len(re.findall(r"[,;|](?! |\d{3}\b)", line)) for line in head}
    if header or tabs or (len(head) > 2 and len(commas) == 1 and min(commas)):
        return True
    starts = [match for line in head if (match := re.match(r"(\S*\d\S*) +(\S+)", line))]
    ids, labels = ({match[i] for match in starts} for i in (1, 2))
    return len(ids) == len(head) > 2 and len(labels) <= (len(head) + 1) // 2
