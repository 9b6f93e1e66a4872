"""The results file, and looking things up in it."""

import json
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validation.paper import protocol as plan
from validation.paper.protocol import Protocol
from vslda_ppl.results.atomic import replacing

Row = dict[str, Any]


class Results:
    """The protocol, and lists of rows. A row lacks the figures that do not apply to it."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content = _plain(content)
        self.protocol = Protocol.from_json(self.content["protocol"])

    @classmethod
    def read(cls, path: Path) -> Results:
        """Read what `write` wrote."""
        if not path.exists():
            raise SystemExit(f"There is no {path}. Run the step 'summarise' first.")
        return cls(json.loads(path.read_text(encoding="utf-8")))

    def write(self, path: Path) -> None:
        """Write JSON, with one row a line."""
        parts = (f'"{name}":{_lines(value)}' for name, value in self.content.items())
        with replacing(path) as temporary:
            temporary.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")

    def rows(self, table: str, **where: Any) -> list[Row]:
        """The rows of a table that have these values."""
        return [row for row in self.content[table] if where.items() <= row.items()]

    def row(self, table: str, **where: Any) -> Row:
        """The first of them, which is empty if there is none."""
        return next(iter(self.rows(table, **where)), {})

    def runs(self, figure: str, corpus: str, model: str, k: int | None = None) -> np.ndarray:
        """A figure in each run. Without `k`, its mean over K, in the runs that have every K."""
        rows = [row for row in self.rows("fits", corpus=corpus, model=model) if figure in row]
        by_run = pd.DataFrame(rows, columns=["run", "k", figure]).set_index(["run", "k"])[figure]
        wanted = self.protocol.topics if k is None else [k]
        table = by_run.astype(float).unstack().reindex(columns=wanted)
        return table.dropna().mean(axis=1).to_numpy(float)

    def pairs(self, figure: str, corpus: str, model: str, k: int | None = None) -> pd.Series:
        """A figure for each two runs, indexed by both; without `k`, as in `runs`."""
        rows = self.rows("pairs", corpus=corpus, model=model)
        keys = ["run", "other", "k"]
        by_pair = pd.DataFrame(rows, columns=[*keys, figure]).set_index(keys)[figure]
        wanted = self.protocol.topics if k is None else [k]
        return by_pair.astype(float).unstack().reindex(columns=wanted).dropna().mean(axis=1)

    def votes(self, corpus: str, model: str) -> tuple[np.ndarray, int]:
        """For each word, the runs that made it informative; and the runs in all."""
        row = self.row("words", corpus=corpus, model=model)
        return np.array(list(row.get("votes", "")), int), row.get("runs", 0)

    @cached_property
    def missing(self) -> int:
        """The number of the protocol's jobs that have no result."""
        return len(self.protocol.jobs()) - len(self.content["fits"])

    def checks(self) -> dict[str, bool]:
        """Whether the study itself is sound, whatever it says of the paper's claims."""
        uniform = {row["corpus"]: -math.log(row["words"]) for row in self.content["corpora"]}
        fits = [r for r in self.rows("fits") if r["corpus"] in plan.CORPORA]
        fits = [row for row in fits if row["model"] in plan.MODELS]
        scores = [
            (r.get(name), r["corpus"]) for r in fits for name in ("left_to_right", "weighted")
        ]
        scores += [(row.get("per_token"), plan.AP) for row in self.rows("newswire")]
        planned = len(self.protocol.jobs())
        return {
            f"every job has a result ({planned - self.missing} of {planned})": not self.missing,
            "every model predicts better than a uniform guess": all(
                score is not None and uniform[corpus] < score < 0 for score, corpus in scores
            ),
        }


def _plain(value: Any) -> Any:
    """Python's own types, with six significant digits and no entry that is not a number."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        items = ((name, _plain(item)) for name, item in value.items())
        return {name: item for name, item in items if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value


def _lines(value: Any) -> str:
    if isinstance(value, list):
        return "[\n" + ",\n".join(json.dumps(row, separators=(",", ":")) for row in value) + "\n]"
    return json.dumps(value)
