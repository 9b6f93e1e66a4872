"""``vslda diagnose``, ``transform``, ``predict``, ``heldout`` and ``choose-k``."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import vslda_ppl as vs
from vslda_ppl.cli import modelling, options
from vslda_ppl.cli.destinations import check_files, unused
from vslda_ppl.cli.fitting import read_input
from vslda_ppl.cli.folder import FIT, Folder, fit_file
from vslda_ppl.cli.printing import print_verdict


def diagnose(arguments: Namespace) -> None:
    """Print the verdict on a saved fit."""
    file = fit_file(arguments.fit)
    print_verdict(vs.load(file), Folder(file.parent) if file.name == FIT else None)


def transform(arguments: Namespace) -> None:
    """Write the topic proportions of new documents, in the layout of documents.csv."""
    fit, corpus = _fit_and_input(arguments)
    print(corpus, file=sys.stderr)
    from vslda_ppl import export

    found = fit.transform(corpus, details=True, random_seed=arguments.seed)
    table = export.document_table(
        corpus,
        found.drop(columns=["n_tokens", "n_unknown", "n_informative", "no_informative_word"]),
        found["n_informative"].to_numpy(),
        found["n_unknown"].to_numpy(),
        names=fit.names,
    )
    _write(table, arguments.out)
    print(
        f"Tokens outside the fit's vocabulary: {found['n_unknown'].sum():,} of "
        f"{corpus.n_tokens:,}. Documents with no informative word, which get the prior mean: "
        f"{found['no_informative_word'].sum():,} of {corpus.n_documents:,}.",
        file=sys.stderr,
    )


def predict(arguments: Namespace) -> None:
    """Write the predicted response of new documents."""
    fit, corpus = _fit_and_input(arguments)
    print(corpus, file=sys.stderr)
    from vslda_ppl.covariates import response_values

    predicted = fit.predict(corpus, random_seed=arguments.seed)
    _write(predicted.round(6).rename("prediction").reset_index(), arguments.out)
    classes = response_values(fit.corpus, predicted.name)[1]
    meaning = f"probability that it is {classes[1]!r}" if classes else "mean"
    print(f"The prediction of {predicted.name!r} is its {meaning}.", file=sys.stderr)


def heldout(arguments: Namespace) -> None:
    """Print the held-out likelihood of new documents."""
    fit, corpus = _fit_and_input(arguments)
    print(corpus)
    from vslda_ppl.export import write_csv

    keywords = options.given(arguments, "method", "particles")
    score = fit.heldout(corpus, random_seed=arguments.seed, **keywords)
    if arguments.out is not None:
        write_csv(score.documents.reset_index(), arguments.out)
    print(score)


def choose_k(arguments: Namespace) -> None:
    """Compare numbers of topics, and save the table and its plot."""
    grid = sorted({k for numbers in arguments.topics for k in numbers})
    if len(grid) < 2:
        raise ValueError("Give --topics at least two different numbers, such as 10 20 40.")
    folder = arguments.out or unused("vslda-choose-k")
    table, plot = folder / "choose_k.csv", folder / "choose_k.png"
    check_files([table, plot], arguments.overwrite, [arguments.input])
    corpus = read_input(arguments)
    from vslda_ppl.export import write_csv, write_figure
    from vslda_ppl.model.arguments import check_n_topics

    check_n_topics(grid[-1])
    print(f"Fitting K = {', '.join(map(str, grid))}.")
    keywords = modelling.model(arguments) | modelling.sampler(arguments)
    choice = vs.choose_k(corpus, grid, **keywords, **options.given(arguments, "test_fraction"))
    write_csv(choice.table.reset_index(), table)
    write_figure(choice.plot(), plot)
    print(f"\n{choice}\n\nWrote {table} and {plot}")


def _write(table: Any, out: Path | None) -> None:
    from vslda_ppl import export

    if out is None:
        export.stream_csv(table, sys.stdout)
    else:
        export.write_csv(table, out)


def _fit_and_input(arguments: Namespace) -> tuple[vs.Fit, vs.Corpus]:
    """Check --out, then load FIT, and read INPUT as the fit's own texts were read."""
    file = fit_file(arguments.fit)
    if arguments.out is not None:
        check_files([arguments.out], arguments.overwrite, [file, arguments.input])
    fit = vs.load(file)
    return fit, vs.read_corpus(arguments.input, like=fit.corpus, **options.reader(arguments))
