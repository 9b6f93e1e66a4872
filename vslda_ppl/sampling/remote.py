"""Running chains on a cluster, in stretches from one checkpoint to the next.

A worker is sent a chain's record and sends back a later one, so it needs no files and keeps nothing
that matters. Once the records are complete, `pm.sample` reads them as it does after a resumption.
"""

import time
from typing import Any

import pymc as pm
from pymc.blocking import PointType
from pymc.initial_point import make_initial_point_fns_per_chain
from pymc.util import get_random_generator

from vslda_ppl.cluster import Cluster, pool_on
from vslda_ppl.progress import progress_bar
from vslda_ppl.sampling.recorder import Recorder, spacing
from vslda_ppl.sampling.records import Records, iterations, pack, unpack


class _Stretches:
    """What a worker calls. It stands in for the loop of `pm.sample`, which cannot pause a chain."""

    def __init__(self, recorder: Recorder, starts: list[PointType], tune: int, draws: int) -> None:
        self.recorder = Recorder(recorder.methods, Records(), recorder.seed, recorder.traced, 0)
        self.starts, self.tune, self.draws = starts, tune, draws
        self.fresh = recorder.sampling_state

    def __call__(self, chain: int, saved: bytes, seconds: float) -> tuple[int, bytes]:
        recorder, point = self.recorder, self.starts[chain]
        recorder.records.write(chain, record := unpack(saved))
        recorder.sampling_state, recorder.interval = self.fresh, seconds
        recorder.begin(chain, self.tune, self.draws)
        recorder.reset_tuning()
        while recorder.records.read(chain) is record:
            if recorder.iteration == self.tune:
                recorder.stop_tuning()
            point, _ = recorder.step(point)
        return chain, pack(recorder.records.take(chain))


def complete_records(
    cluster: Cluster,
    recorder: Recorder,
    starts: list[PointType],
    tune: int,
    draws: int,
    seconds: float,
    progressbar: bool,
) -> None:
    """Bring each chain's record to its last draw, saving it about this many seconds apart."""
    stretches, records = _Stretches(recorder, starts, tune, draws), recorder.records
    with pool_on(cluster, lambda: stretches) as pool, progress_bar(progressbar) as bar:
        rows = [bar.add_task(f"Chain {chain}", total=tune + draws) for chain in range(len(starts))]

        def go_on(chain: int, done: int, saved: bytes, interval: float) -> None:
            bar.update(rows[chain], completed=done)
            if done < tune + draws:
                pool.submit(chain, saved, interval)

        for chain in range(len(starts)):
            record = records.read(chain)
            go_on(chain, iterations(record), pack(record), seconds)
        for chain, saved in pool:
            started = time.monotonic()
            records.write(chain, record := unpack(saved))
            go_on(chain, iterations(record), saved, spacing(seconds, time.monotonic() - started))


def starting_points(model: pm.Model, initvals: Any, seed: int, chains: int) -> list[PointType]:
    """The points from which `pm.sample` would start the chains."""
    functions = make_initial_point_fns_per_chain(
        model=model, overrides=initvals, jitter_rvs=set(), chains=chains
    )
    rngs = get_random_generator(seed).spawn(chains)
    return [start(rng.integers(2**30)) for start, rng in zip(functions, rngs, strict=True)]
