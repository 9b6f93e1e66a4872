"""All that a chain needs to go on, as flat arrays by name, so that it is saved without pickle."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np
from pymc.blocking import PointType
from pymc.util import RandomGeneratorState

type Record = dict[str, np.ndarray]

_PARTS = "point", "step", "means", "draws"


@dataclass(frozen=True)
class State:
    """Where a chain stands."""

    chain: int  # its number, which with the run's seed decides its random numbers
    point: PointType  # the values of the model's free variables, as PyMC's steps take them
    iterations: int = 0  # the draws made so far, tuning draws included
    step: Record = field(default_factory=dict)  # each step method's `sampling_state`, flattened
    means: Record = field(default_factory=dict)  # the running means of the kept draws
    draws: Record = field(default_factory=dict)  # the kept draws, named by group and variable

    def to_record(self) -> Record:
        """The state as one level of arrays."""
        arrays = {f"{x}.{name}": array for x in _PARTS for name, array in getattr(self, x).items()}
        return arrays | {"iterations": np.array(self.iterations)}

    @classmethod
    def from_record(cls, chain: int, record: Mapping[str, Any]) -> State:
        """The inverse of `to_record`."""
        parts = {part: section(record, part) for part in _PARTS}
        return cls(chain, iterations=int(record["iterations"]), **parts)

    def for_fit(self) -> np.ndarray:
        """The point and the steps as one array, since netCDF spends milliseconds on each."""
        record = replace(self, means={}, draws={}).to_record()
        np.savez(file := io.BytesIO(), allow_pickle=False, **record)
        return np.frombuffer(file.getvalue(), np.uint8)

    @classmethod
    def of_fit(cls, idata: Any, chain: int) -> State:
        """The inverse of `for_fit`. The means and the draws are in the fit's other groups."""
        if "state" not in idata.children:
            raise ValueError("This is a selection of a fit's chains. Go on from the whole fit.")
        packed = idata[f"state/chain_{chain}"].variables["npz"].values
        return cls.from_record(chain, np.load(io.BytesIO(packed.tobytes())))


def section(record: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The entries named ``prefix.*``, without the prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): record[name] for name in record if name.startswith(start)}


def flatten(state: Any, path: str) -> Record:
    """Name each leaf of nested dataclasses, dicts and lists by its path."""
    if (children := _children(state)) is not None:
        parts = (flatten(child, f"{path}.{key}") for key, child in children.items())
        return {name: leaf for part in parts for name, leaf in part.items()}
    if isinstance(state, np.ndarray | np.generic):
        return {path: np.asarray(state)}
    return {f"{path}.json": np.frombuffer(json.dumps(state).encode(), np.uint8)}


def unflatten(template: Any, path: str, arrays: Record) -> Any:
    """The inverse of `flatten`, given a state of the same class. It supplies what is missing."""
    if f"{path}.json" in arrays:
        value = json.loads(arrays[f"{path}.json"].tobytes())
        return RandomGeneratorState(*value) if isinstance(template, RandomGeneratorState) else value
    if path in arrays:
        return arrays[path].copy()
    children = _children(template)
    if children is None or isinstance(template, dict):  # A dict's keys may have changed.
        keys = [key.removesuffix(".json") for key in section(arrays, path)]
        return {key: unflatten(None, f"{path}.{key}", arrays) for key in keys} or template
    values = {key: unflatten(child, f"{path}.{key}", arrays) for key, child in children.items()}
    return list(values.values()) if isinstance(template, list) else replace(template, **values)


def _children(state: Any) -> dict[Any, Any] | None:
    if is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in fields(state)}
    if isinstance(state, dict) and any(isinstance(x, np.ndarray) for x in state.values()):
        return state
    if isinstance(state, list) and any(map(is_dataclass, state)):
        return dict(enumerate(state))
    return None
