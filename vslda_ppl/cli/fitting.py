"""``vslda fit``, ``vslda update`` and ``vslda resume``."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import vslda_ppl as vs
from vslda_ppl.cli import layout, modelling, options
from vslda_ppl.cli.folder import Folder, fit_file
from vslda_ppl.cli.printing import print_ending, print_topics

if TYPE_CHECKING:
    from vslda_ppl.corpus import Corpus
    from vslda_ppl.fitted import Fit

_PASSING = KeyboardInterrupt, MemoryError, OSError  # what need not stop the next attempt


def fit(arguments: Namespace) -> None:
    """Read the input, sample with checkpoints, and fill the folder."""
    folder = _destination(arguments)
    corpus = read_input(arguments)  # First, so that a bad file is refused before PyMC is imported.
    model = vs.build_model(corpus, arguments.topics, **modelling.model(arguments))
    _fill(folder, arguments, partial(vs.sample, model))


def update(arguments: Namespace) -> None:
    """Add the input's documents to a finished fit, and fill the folder with the result."""
    folder, source = _destination(arguments), fit_file(arguments.fit)
    earlier = vs.load(source)
    reading = options.reader(arguments)
    reading.setdefault("passage_words", earlier.corpus.passage_words)
    more = vs.read_corpus(arguments.input, like=earlier.corpus, **reading)
    print(more)

    def run(**keywords: Any) -> Fit:
        if (source.parent / layout.FILE).exists():  # Columns that were left out stay out.
            layout.write_layout(folder.path, *layout.read_layout(source.parent, earlier))
        return vs.update(earlier, more, **keywords)

    _fill(folder, arguments, run)


def resume(arguments: Namespace) -> None:
    """Finish whatever the folder's last command left undone, or add draws."""
    folder = Folder(arguments.folder)
    if not (folder.unfinished or folder.fit.exists()):
        raise FileNotFoundError(
            f"There is no fit to resume in {folder.path}. Name the --out folder of vslda fit; "
            "if that stopped before it began to sample, run it again."
        )
    with folder.locked():
        if folder.unfinished and arguments.draws:
            raise ValueError(
                f"{folder.path} holds an unfinished run, which may be an earlier request for more "
                f"draws. Finish it first, without --draws: {folder.resume_command}"
            )
        with _resumable(folder):
            result = _continue(folder, arguments.draws, options.running(arguments))
    print_topics(result)
    print_ending(result, folder)


def read_input(arguments: Namespace) -> Corpus:
    """Read and print a corpus to be fitted. Its notes name its source, for the report."""
    corpus = vs.read_corpus(arguments.input, **options.reader(arguments))
    name = Path(arguments.input).absolute().name.encode(errors="replace").decode()
    corpus = replace(corpus, notes=(f"source: {name}", *corpus.notes))
    print(corpus)
    return corpus


def _destination(arguments: Namespace) -> Folder:
    folder = Folder(arguments.out)
    if folder.unfinished:
        with folder.locked():  # Tells a run that is going from one that has stopped.
            pass
    folder.check_free(arguments.overwrite, [arguments.input])
    return folder


def _fill(folder: Folder, arguments: Namespace, run: Callable[..., Fit]) -> None:
    with folder.locked(), _resumable(folder):
        folder.check_free(arguments.overwrite)  # Another command may have finished meanwhile.
        print(f"Sampling. If this is interrupted, go on with: {folder.resume_command}")
        result = run(checkpoint=folder.checkpoint, overwrite=True, **modelling.sampler(arguments))
        folder.publish(result)
    print_topics(result)
    print_ending(result, folder)


def _continue(folder: Folder, draws: int | None, running: dict[str, Any]) -> Fit:
    if folder.unfinished:
        print(f"Continuing from {folder.checkpoint}.")
        result = vs.resume(folder.checkpoint, **running)
    else:
        result = vs.load(folder.fit)
        folder.discard_checkpoint()
        if draws is None:
            folder.complete(result)
            print(f"The fit in {folder.path} has finished. To lengthen it, pass --draws N.")
            return result
        print(f"Extending each chain from {result.n_draws:,} to {result.n_draws + draws:,} draws.")
        try:
            result = vs.extend(result, draws, checkpoint=folder.checkpoint, **running)
        except Exception as error:
            if not isinstance(error, _PASSING):  # It would fail again, and block the folder.
                folder.discard_checkpoint()
            raise
    folder.publish(result)
    return result


@contextmanager
def _resumable(folder: Folder) -> Iterator[None]:
    """Add to an interruption, or to a failure such as a full disk, how to go on."""
    try:
        yield
    except _PASSING as stop:
        if folder.unfinished:
            stop.add_note(f"Go on from the last checkpoint with: {folder.resume_command}")
        raise
