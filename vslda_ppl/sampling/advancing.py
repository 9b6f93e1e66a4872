"""Bringing every chain of a run to its end."""

import math
import time
from collections import deque
from typing import Any

from rich.progress import TextColumn

from vslda_ppl import workers
from vslda_ppl.chains import Runner, State
from vslda_ppl.progress import progress_bar
from vslda_ppl.sampling.checkpoint import Checkpoint

CHECKPOINT_COST = 0.05  # the largest share of a chain's time that its checkpoints may take


def complete(
    states: list[State],
    runner: Runner,
    folder: Checkpoint | None,
    seconds: float,
    progressbar: bool,
    **where: Any,
) -> None:
    """Replace each state by its chain's last, made on the workers that `where` names.

    A chain that must be saved, or whose worker is remote, comes back about this many seconds apart.
    """
    total = runner.tune + runner.draws
    seconds = seconds if folder or where["cluster"] is not None else math.inf
    tasks = deque((state, seconds) for state in states if state.iterations < total)
    bar = progress_bar(progressbar, TextColumn("{task.fields[status]}"))
    rows = [
        bar.add_task(f"Chain {x.chain}", total=total, completed=x.iterations, status="")
        for x in states
    ]

    def show(news: tuple[int, int, dict[str, Any]]) -> None:
        chain, done, stats = news
        phase = "sampling" if done > runner.tune else "tuning"
        phase = "searching" if stats.get("searching") else phase
        status = f"{phase}, {stats['informative_words']:,} informative words"
        bar.update(rows[chain], completed=done, status=status)

    def advance(task: tuple[State, float], tell: Any = None) -> State:
        return runner.advance(*task, tell)

    with workers.running(lambda: advance, tasks, listen=show, **where) as results, bar:
        for state in results:
            states[state.chain], started = state, time.monotonic()
            if folder:
                folder.save(state)
            bar.update(rows[state.chain], completed=state.iterations)
            if state.iterations < total:
                spaced = (time.monotonic() - started) / CHECKPOINT_COST
                tasks.append((state, seconds and max(seconds, spaced)))
