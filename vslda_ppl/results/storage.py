"""The fit file: one versioned netCDF file that ArviZ opens as it is."""

import json
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
import xarray as xr

from vslda_ppl.results.atomic import replacing
from vslda_ppl.results.migration import FORMAT, check_format, upgrade_fit

_PACKAGES = ("vslda-ppl", "pymc", "pytensor", "arviz", "numba", "numpy", "scipy", "xarray")
_COMPRESSED = {"zlib": True, "complevel": 1, "shuffle": True, "fletcher32": True}
_SMALLEST_COMPRESSED_BYTES = 4096  # The index of a compressed array costs about this much.


def write_tree(idata: xr.DataTree, path: str | os.PathLike[str], *, overwrite: bool) -> None:
    """Write `idata` atomically, stamped with the format's and the packages' versions."""
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder. Name a file, such as {Path(path, 'fit.nc')}.")
    if Path(path).exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name, or pass overwrite=True.")
    stamped = idata.copy()
    stamped.attrs = {**idata.attrs, "versions": versions(idata), "vslda_format": FORMAT}
    write_netcdf(stamped, path)


def read_tree(path: str | os.PathLike[str]) -> xr.DataTree:
    """Read a whole fit file into memory, and close it."""
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder. Name the file, such as {Path(path, 'fit.nc')}.")
    if not Path(path).exists():
        raise FileNotFoundError(f"There is no fit at {path}.")
    try:
        idata = read_netcdf(path)
    except PermissionError:
        raise
    except (OSError, KeyError, RuntimeError) as error:  # What h5py makes of broken structures.
        raise ValueError(
            f"{path} is truncated, damaged or not a vsLDA fit: {error}. "
            "Copy it again from its source, or fit again."
        ) from error
    if "vslda_format" not in idata.attrs:
        raise ValueError(
            f"{path} is not a vsLDA fit. Only files written by Fit.save can be loaded."
        )
    check_format(idata.attrs["vslda_format"], path)
    return upgrade_fit(idata)


def write_netcdf(tree: xr.DataTree, path: str | os.PathLike[str]) -> None:
    """Write a tree compressed and atomically. It is made in memory: HDF5 crashes on a full disk."""
    encoding = {node.path: _encoding(node) for node in tree.subtree}
    with replacing(path) as temporary:
        temporary.write_bytes(tree.to_netcdf(engine="h5netcdf", encoding=encoding))


def read_netcdf(path: str | os.PathLike[str]) -> xr.DataTree:
    """Read a whole tree, and close its file."""
    options: dict[str, Any] = {"engine": "h5netcdf", "phony_dims": "access"}
    with xr.open_datatree(Path(path), drop_variables="word", **options) as tree:
        tree.load()
    with h5py.File(path) as file:  # xarray would pad every word to the length of the longest.
        for node in tree.subtree:
            if "word" in node.dims and (words := file[node.path]["word"]).dtype == object:
                node.coords["word"] = words.asstr()[:]
    return tree


def versions(idata: xr.DataTree) -> str:
    """Return, as JSON, the package versions that a loaded fit records, or else those installed."""
    if "versions" in idata.attrs:
        return idata.attrs["versions"]
    packages = {name: version(name) for name in _PACKAGES}
    return json.dumps({"python": platform.python_version(), **packages})


def _encoding(node: xr.DataTree) -> dict[Any, dict[str, Any]]:
    return {
        name: dict(_COMPRESSED)
        for name, variable in node.to_dataset(inherit=False).variables.items()
        if variable.dtype.kind in "biuf" and variable.nbytes >= _SMALLEST_COMPRESSED_BYTES
    }
