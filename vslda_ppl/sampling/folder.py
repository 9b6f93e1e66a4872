"""The folder of a run in progress: its settings, its corpus, and one record for each chain."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xarray as xr

from vslda_ppl.corpus import Corpus
from vslda_ppl.results.atomic import replacing
from vslda_ppl.results.migration import upgrade_run
from vslda_ppl.sampling.records import Record, Records

SETTINGS = "run.json"
CORPUS = "corpus.nc"


def claim(
    folder: Path, settings: dict[str, Any], corpus: Corpus, records: Iterable[Record] = ()
) -> None:
    """Make the folder this run's, or check that it already is. Only ``draws`` may have grown."""
    if (folder / SETTINGS).exists():
        saved, asked = read_settings(folder), json.loads(json.dumps(settings))
        saved["sampler"]["draws"] = max(saved["sampler"]["draws"], asked["sampler"]["draws"])
        if saved != asked:
            raise FileExistsError(
                f"{folder} holds the checkpoints of a run with another corpus, model or settings, "
                "or another version. Continue that run with vs.resume, or choose another folder."
            )
    elif any(folder.glob("chain-*.npz")) or (folder / CORPUS).exists():
        raise FileExistsError(f"{folder} holds other files named like checkpoints. Choose another.")
    with replacing(folder / SETTINGS) as temporary:
        temporary.write_text(json.dumps(settings), encoding="utf-8")
    if not (folder / CORPUS).exists():
        with replacing(folder / CORPUS) as temporary:
            corpus.to_dataset().to_netcdf(temporary, engine="h5netcdf")
    for chain, record in enumerate(records):
        Records(folder).write(chain, record)


def read_settings(folder: Path) -> dict[str, Any]:
    """The settings of the run in this folder."""
    if not (folder / SETTINGS).exists():
        raise FileNotFoundError(f"There is no run to continue in {folder}.")
    settings = json.loads((folder / SETTINGS).read_text(encoding="utf-8"))
    if "format" not in settings:
        settings, corpus = upgrade_run(settings, xr.load_dataset(folder / CORPUS))
        with replacing(folder / CORPUS) as temporary:
            corpus.to_netcdf(temporary, engine="h5netcdf")
    return settings


def read_corpus(folder: Path) -> Corpus:
    """The corpus of the run in this folder."""
    if not (folder / CORPUS).exists():
        raise FileNotFoundError(f"The run in {folder} stopped before it sampled. Start it again.")
    return Corpus.from_dataset(xr.load_dataset(folder / CORPUS, engine="h5netcdf"))
