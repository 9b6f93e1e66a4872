"""``vslda demo``: the simulation study of the paper's section 4."""

from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

import vslda_ppl as vs
from vslda_ppl.cli import modelling
from vslda_ppl.cli.destinations import check_files, unused
from vslda_ppl.cli.folder import Folder
from vslda_ppl.cli.printing import print_ending

if TYPE_CHECKING:
    from vslda_ppl.fitted import Fit
    from vslda_ppl.synthetic import PaperCorpus

_SHORT_LDA = {"selection": "none", "chains": 1, "cores": 1, "tune": 40, "draws": 20, "sweeps": 20}


def run(arguments: Namespace) -> None:
    """Fit the generated corpus with vsLDA and with LDA, and compare both with the truth."""
    folder = Folder(arguments.out or unused("vslda-demo"))
    figure, seed = folder.path / "figure1.png", arguments.seed
    with folder.locked():
        folder.check_free(arguments.overwrite)
        check_files([figure], arguments.overwrite)
        print("Generating the paper's corpus: 10 topics over 25 words, and 10 background words.")
        from vslda_ppl.export import write_figure

        truth = vs.paper_corpus(seed)
        corpus = replace(truth.corpus, notes=("source: the simulation of the vsLDA paper",))
        print(corpus)
        print("Sampling. The first run on a machine also compiles the sampler.")
        fits = {"vsLDA": vs.fit(corpus, 10, **modelling.sampler(arguments))}
        for k in (10, 11):
            fits[f"LDA, {k} topics"] = vs.fit(
                corpus, k, random_seed=seed, progressbar=False, verbose=False, **_SHORT_LDA
            )
        folder.discard_checkpoint()
        folder.publish(fits["vsLDA"])
        write_figure(vs.plot_paper_figure(truth, fits), figure)
    _print_recovery(truth, fits)
    print_ending(fits["vsLDA"], folder)
    print(f"The paper's Figure 1 is redrawn in {figure}")


def _print_recovery(truth: PaperCorpus, fits: dict[str, Fit]) -> None:
    from vslda_ppl.report.paper_figure import match_truth

    fit = fits["vsLDA"]
    found, planted = set(fit.informative.index[~fit.informative]), set(truth.background)
    print(
        f"\nBackground words: found {len(found & planted)} of the {len(planted)} planted, "
        f"and {len(found - planted)} others.\n  {' '.join(sorted(found))}\n"
    )
    print("true topic  fitted  its five likeliest words            right")
    top = fit.top_words(5).groupby("topic")["word"].agg(sorted)
    for (true, row), topic in zip(truth.topics.iterrows(), match_truth(truth, fit), strict=True):
        words = top.get(topic, [])
        name = f"row {true}" if true <= 5 else f"column {true - 5}"
        print(f"{name:<10}  {topic:>6}  {' '.join(words):<34}  {(row[words] > 0).sum()} of 5")
    print("\nThe probability that the ten matched topics give to their true words:")
    for name, each in fits.items():
        matched = each.topics.loc[match_truth(truth, each)[: len(truth.topics)]].to_numpy()
        print(f"  {name:<14}  {matched[truth.topics.to_numpy() > 0].sum() / len(matched):>6.1%}")
