"""The progress bar of work that PyMC does not see."""

from rich import progress
from rich.console import Console


def progress_bar(shown: bool, *columns: progress.ProgressColumn) -> progress.Progress:
    """A bar on standard error, with a count and these further columns."""
    return progress.Progress(
        *progress.Progress.get_default_columns(),
        progress.MofNCompleteColumn(),
        *columns,
        console=Console(stderr=True),
        speed_estimate_period=600,
        disable=not shown,
    )
