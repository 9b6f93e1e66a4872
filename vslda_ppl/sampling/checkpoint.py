"""The folder of a run in progress: its settings, its corpus, and one record for each chain."""

from typing import Any

import xarray as xr

from vslda_ppl.chains import Record, Runner
from vslda_ppl.chains.restoring import same_model
from vslda_ppl.corpus import Corpus
from vslda_ppl.results import migration
from vslda_ppl.sampling.trace import Trace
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

    def take_up(
        self, trace: Trace, runner: Runner, corpus: Corpus, earlier: xr.DataTree | None
    ) -> xr.DataTree | None:
        """Give the trace the saved chains, and save what the run began with that is further on.

        Returns the earlier topics whose numbers and names the run keeps, if there are any.
        """
        for chain in range(trace.shape[0]):
            saved = self.read(name) if self.has(name := f"chain-{chain}.npz") else {}
            if saved:
                trace.restore([(chain, migration.upgrade_record(saved, runner.row))])
            if chain in trace.states and trace.states[chain].iterations != saved.get("iterations"):
                self.save(chain, trace.record(chain))
        if earlier is not None:
            self.write(EARLIER, earlier)
        if not self.has(CORPUS):
            self.write(CORPUS, xr.DataTree(corpus.to_dataset()))
        return self.read(EARLIER) if self.has(EARLIER) else None

    def save(self, chain: int, record: Record) -> None:
        """Replace a chain's record."""
        self.write(f"chain-{chain}.npz", record)

    def clear(self) -> None:
        """Remove the run that the folder holds."""
        for file in [*self.files(), self.path / self.manifest]:
            file.unlink(missing_ok=True)
