"""The draws of all chains, and bringing every chain to its end."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from rich.progress import TextColumn

from vslda_ppl import workers
from vslda_ppl.chains import Record, Runner, State
from vslda_ppl.chains.state import prefixed, section
from vslda_ppl.progress import progress_bar

CHECKPOINT_COST = 0.05  # the largest share of a chain's time that its checkpoints may take


class Trace:
    """The latest state of each chain, and the one copy of their kept draws.

    Attributes
    ----------
    draws
        Arrays of shape (chain, draw, ...), named by group and variable.
    """

    def __init__(self, chains: int, tune: int, draws: int) -> None:
        self.tune, self.shape = tune, (chains, draws)
        self.states: dict[int, State] = {}
        self.draws: Record = {}

    def add(self, state: State, latest: Record) -> None:
        """Take a chain's state, and the draws that led up to it."""
        self.states[state.chain], end = state, state.iterations - self.tune
        for name, x in latest.items():
            if name not in self.draws:
                self.draws[name] = np.zeros(self.shape + x.shape[1:], x.dtype)
            self.draws[name][state.chain, end - len(x) : end] = x

    def restore(self, records: Iterable[tuple[int, Record]]) -> None:
        """Take up these chains' records, unless a chain is further on already."""
        for chain, record in records:
            if chain not in self.states or record["iterations"] > self.states[chain].iterations:
                self.add(State.from_record(chain, record), section(record, "draws"))

    def record(self, chain: int) -> Record:
        """A chain's state and all of its draws, as `restore` takes them."""
        kept = max(self.states[chain].iterations - self.tune, 0)
        draws = {name: x[chain, :kept] for name, x in self.draws.items() if kept}
        return self.states[chain].to_record() | prefixed("draws", draws)


def complete(
    trace: Trace,
    runner: Runner,
    save: Callable[[int, Record], None] | None,
    seconds: float,
    progressbar: bool,
    **where: Any,
) -> None:
    """Advance every chain to its last draw, on the workers that `where` names.

    A chain that must be saved, or whose worker is remote, comes back about this many seconds apart.
    """
    total = runner.tune + runner.draws
    seconds = seconds if save or where["cluster"] is not None else math.inf
    tasks = deque((x, seconds) for x in trace.states.values() if x.iterations < total)
    if not tasks:
        return
    bar = progress_bar(progressbar, TextColumn("{task.fields[status]}"))
    rows = {
        chain: bar.add_task(f"Chain {chain}", total=total, completed=state.iterations, status="")
        for chain, state in sorted(trace.states.items())
    }

    def show(news: tuple[int, int, dict[str, Any]]) -> None:
        chain, done, stats = news
        phase = "sampling" if done > runner.tune else "tuning"
        status = "searching" if stats.get("searching") else phase
        if stats:
            status += f", {stats['informative_words']:,} informative words"
        bar.update(rows[chain], completed=done, status=status)

    def advance(task: tuple[State, float], tell: Any = None) -> tuple[State, Record]:
        return runner.advance(*task, tell)

    where["cores"] = min(where["cores"], len(tasks))
    listen = show if progressbar else None
    with workers.running(lambda: advance, tasks, listen=listen, **where) as results, bar:
        for state, latest in results:
            trace.add(state, latest)
            started = time.monotonic()
            if save:
                save(state.chain, trace.record(state.chain))
            if where["cluster"] is not None:
                show((state.chain, state.iterations, {}))
            if state.iterations < total:
                spaced = (time.monotonic() - started) / CHECKPOINT_COST
                tasks.append((state, seconds and max(seconds, spaced)))
