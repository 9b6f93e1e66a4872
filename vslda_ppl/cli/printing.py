"""What the commands print about a fit."""

import re
from typing import TYPE_CHECKING

from vslda_ppl.cli.folder import Folder

if TYPE_CHECKING:
    from vslda_ppl.fitted import Fit

_MOST_TOPICS, _BACKGROUND_WORDS = 100, 12


def print_topics(fit: Fit) -> None:
    """Print the topics, largest first, and the commonest background words."""
    print("\ntopic   share  found by  name (and likeliest words)")
    for row in fit.summary(5).head(_MOST_TOPICS).itertuples():
        found = f"{row.chains} of {fit.n_chains}"
        print(f"{row.Index:>5}  {row.share:>6.1%}  {found:>8}  {row.name} ({row.words})")
    if fit.n_topics > _MOST_TOPICS:
        print(f"... and {fit.n_topics - _MOST_TOPICS:,} more, in topic_summary.csv")
    counts = fit.diagnose().words["count"][~fit.informative]
    commonest = " ".join(counts.nlargest(_BACKGROUND_WORDS).index)
    print(
        f"\nBackground: {len(counts):,} of {fit.corpus.n_words:,} words, "
        f"{counts.sum() / fit.corpus.n_tokens:.0%} of the tokens."
        + (f" Commonest: {commonest}" if commonest else "")
    )


def print_verdict(fit: Fit, folder: Folder | None) -> None:
    """Print the verdict, with its advice made ready to paste if the fit has a folder."""
    verdict = str(fit.diagnose())
    if folder is not None:
        verdict = re.sub(r"vslda\s+resume\s+DIR", lambda _: folder.resume_command, verdict)
    print(verdict)


def print_ending(fit: Fit, folder: Folder) -> None:
    """Print the verdict, and where the results are."""
    print()
    print_verdict(fit, folder)
    seed = fit.settings["sampler"]["random_seed"]
    print(f"\nThe results are in {folder.path} (seed {seed}). Open {folder.derived[-1]}")
