"""Which format a path holds, from its name and, for plain text, from its first lines."""

import re
from pathlib import Path

from vslda_ppl.corpus.columns import canonical
from vslda_ppl.corpus.formats.source import FORMAT_OPTION, Source

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".mallet": "mallet",
    ".ldac": "ldac",
    ".lda-c": "ldac",
    ".uci": "uci",
}
TEXT_SUFFIXES = {"", ".txt", ".text", ".md", ".rst"}
LDAC_LINE = re.compile(r"\s*[0-9]{1,18}(?:\s+[0-9]{1,18}:[0-9]{1,18})*\s*")


def bare_name(path: Path) -> str:
    """Return a file's name without ``.gz``."""
    return path.stem if path.suffix.lower() == ".gz" else path.name


def suffix(path: Path) -> str:
    """Return the extension under any ``.gz``, in lower case; a number is no extension."""
    extension = Path(bare_name(path)).suffix.lower()
    return "" if extension[1:].isdigit() else extension


def visible_files(folder: Path) -> list[Path]:
    """Return the files under a folder in the order of their paths, without hidden ones."""
    files = []
    for parent, folders, names in folder.walk(on_error=_raise, follow_symlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        files += [parent / name for name in names if not name.startswith(".")]
    return sorted(files, key=lambda path: path.parts)


def _raise(error: OSError) -> None:
    raise error


def counts_file(folder: Path) -> Path | None:
    """Return the bag-of-words file of a folder that holds one beside a vocabulary."""
    files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    if not any(path.name.startswith("vocab") or suffix(path) == ".vocab" for path in files):
        return None
    bags = [
        path
        for path in files
        if suffix(path) in (".dat", ".ldac", ".lda-c", ".uci") or path.name.startswith("docword.")
    ]
    if len(bags) > 1:
        raise ValueError("The folder holds several bags of words. Give the path of one.")
    return bags[0] if bags else None


def infer_format(source: Source) -> str:
    """Return the name of the format, or say why it must be given."""
    if source.path.is_dir():
        return "folder"
    extension = suffix(source.path)
    if extension in SUFFIXES:
        return SUFFIXES[extension]
    if extension not in {*TEXT_SUFFIXES, ".dat"}:
        raise ValueError(
            f"{extension} files are not read. Save the documents as CSV, xlsx, Parquet, JSON Lines "
            f"or text, or name the format that the file already has with {FORMAT_OPTION}."
        )
    return _text_format([line.rstrip("\n") for line in source.head(50)], source)


def _text_format(head: list[str], source: Source) -> str:
    if head and all(line.lstrip().startswith('{"') for line in head):
        return "jsonl"
    if any(":" in line for line in head) and all(map(LDAC_LINE.fullmatch, head[:10])):
        return "ldac"
    if len(head) > 3 and re.fullmatch(r"(\d+ *\n){3}\d+\s+\d+\s+\d+\s*", "\n".join(head[:4])):
        return "uci"
    if source.text_column or source.id_column:
        return "csv"
    if head and _has_fields(head):
        raise ValueError(
            f"The lines seem to have fields besides the text: {head[0]!r:.60}. Set {FORMAT_OPTION} "
            "to csv or tsv for a table with a header, to mallet for 'id label text', or to lines "
            "if each whole line is a document."
        )
    return "lines"


def _has_fields(head: list[str]) -> bool:
    """Tell whether lines have a header, tabs throughout, or MALLET's numbered ids and labels."""
    cells = [canonical(cell).strip('"') for cell in re.split("[,;\t|]", head[0][:1000])]
    if len(cells) > 1 and {"text", "id"} & set(cells):
        return True
    if len(head) > 1 and all("\t" in line.strip() for line in head):
        return True
    starts = [match for line in head if (match := re.match(r"(\S*\d\S*) +(\S+)", line))]
    ids, labels = ({match[i] for match in starts} for i in (1, 2))
    return len(ids) == len(head) > 2 and len(labels) <= (len(head) + 1) // 2
