"""The folder of a run in progress: its settings, its corpus, and one record for each chain."""

from typing import Any

import xarray as xr

from vslda_ppl.chains import Runner, State
from vslda_ppl.chains.restoring import same_model
from vslda_ppl.corpus import Corpus
from vslda_ppl.results import migration
from vslda_ppl.store import Store

CORPUS, EARLIER = "corpus.nc", "earlier.nc"


class Checkpoint(Store):
    """The corpus is written last, so a folder that has it has all that the run began with."""

    manifest = "run.json"
    patterns = (CORPUS, EARLIER, "chain-*.npz")

    def settings(self) -> dict[str, Any]:
        """The settings of the run in this folder, which are empty if there is none."""
        saved = super().settings()
        migration.check_format(saved.get("format", 1), self.path)
        return saved and migration.upgrade_settings(saved, self.corpus)

    def differences(self, saved: dict[str, Any], asked: dict[str, Any]) -> list[str]:
        """Of all that decides the draws, only their number may have grown."""
        sampler = saved["sampler"] | {"draws": max(x["sampler"]["draws"] for x in (saved, asked))}
        names = [name for name, x in sampler.items() if asked["sampler"][name] != x]
        names += sorted(set(saved["unsaved"]) ^ set(asked["unsaved"]))
        return names + ["the corpus or the model"] * (not same_model(saved, asked))

    def corpus(self) -> Corpus:
        """The corpus of the run in this folder."""
        if not self.has(CORPUS):
            raise FileNotFoundError(
                f"The run in {self.path} stopped before it sampled. Start it again."
            )
        return Corpus.from_dataset(migration.upgrade_corpus(self.read(CORPUS).to_dataset()))

    def take_up(self, states: list[State], runner: Runner, corpus: Corpus) -> None:
        """Replace each state by the saved one, or save it if it is further on."""
        for chain, state in enumerate(states):
            saved = self.read(name) if self.has(name := f"chain-{chain}.npz") else {}
            if saved.get("iterations", -1) >= state.iterations:
                states[chain] = State.from_record(
                    chain, migration.upgrade_record(saved, runner.row)
                )
            else:
                self.save(state)
        if not self.has(CORPUS):
            self.write(CORPUS, xr.DataTree(corpus.to_dataset()))

    def save(self, state: State) -> None:
        """Replace a chain's record."""
        self.write(f"chain-{state.chain}.npz", state.to_record())
