"""Running ``vslda`` in tests, and reading what it wrote."""

import csv
import subprocess
import sys

import vslda_ppl as vs
from vslda_ppl.cli import main

RESULT = {
    *("fit.nc", "report.html", "background_words.txt"),
    *("topics.csv", "topic_summary.csv", "words.csv", "documents.csv", "prevalence.csv"),
}
SHORT = ["--chains", 2, "--cores", 1, "--tune", 6, "--draws", 6, "--sweeps", 2, "--seed", 3]


def vslda(*arguments):
    """Run a command in this process, and return its exit status."""
    try:
        return main(list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code


def start(*arguments, **keywords):
    """Start a command in a new interpreter."""
    command = [sys.executable, "-m", "vslda_ppl", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes, **keywords)


def write_texts(path, n_documents=40):
    """Write some of the paper's corpus as a CSV file."""
    corpus = vs.paper_corpus(0, n_documents=n_documents).corpus
    rows = [f"{d:03},{' '.join(corpus.tokens(d))},{2000 + d}" for d in range(n_documents)]
    path.write_text("\n".join(["id,text,year", *rows]))
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def visible(folder):
    return {file.name for file in folder.iterdir()} - {".vslda.lock", ".vslda-written.json"}


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != ".vslda.lock")
    return {file.relative_to(folder): file.read_bytes() for file in files}
