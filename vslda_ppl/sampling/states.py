"""PyMC's step states as flat arrays, so that they are saved without pickle."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from pymc.util import RandomGeneratorState


def flatten(state: Any, path: str) -> dict[str, np.ndarray]:
    """Name each leaf of nested dataclasses, dicts and lists by its path."""
    if (children := _children(state)) is not None:
        parts = (flatten(child, f"{path}.{key}") for key, child in children.items())
        return {name: leaf for part in parts for name, leaf in part.items()}
    if isinstance(state, np.ndarray | np.generic):
        return {path: np.asarray(state)}
    return {f"{path}.json": np.frombuffer(json.dumps(state).encode(), np.uint8)}


def unflatten(template: Any, path: str, arrays: Mapping[str, np.ndarray]) -> Any:
    """The inverse of `flatten`, given any state of the same structure."""
    if f"{path}.json" in arrays:
        value = json.loads(arrays[f"{path}.json"].tobytes())
        return RandomGeneratorState(*value) if isinstance(template, RandomGeneratorState) else value
    if path in arrays:
        return arrays[path].copy()
    children = _children(template) or {}
    values = {key: unflatten(child, f"{path}.{key}", arrays) for key, child in children.items()}
    if isinstance(template, list):
        return list(values.values())
    return values if isinstance(template, dict) else replace(template, **values)


def _children(state: Any) -> dict[Any, Any] | None:
    if is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in fields(state)}
    if isinstance(state, dict) and any(isinstance(x, np.ndarray) for x in state.values()):
        return state
    if isinstance(state, list) and any(map(is_dataclass, state)):
        return dict(enumerate(state))
    return None
