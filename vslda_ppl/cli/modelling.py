"""The options that decide the model and the length of its run."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from vslda_ppl.cli.options import given, not_negative, running, whole

_MODEL = (
    "word_cost",
    "selection",
    "informative",
    "background",
    "prevalence",
    "response",
    "response_weight",
)
_LENGTH = ("chains", "tune", "draws", "sweeps", "search")


def add_model(parser: ArgumentParser) -> None:
    """Add the options that decide the model and the length of its run."""
    add = parser.add_argument_group("the model").add_argument
    add(
        "--word-cost",
        metavar="NATS",
        type=not_negative,
        help="what each occurrence of a word must earn for it to be informative; "
        "more puts more words in the background, and 0 is the paper's prior "
        "(default: read from the corpus)",
    )
    add(
        "--selection",
        choices=["exact", "none", "paper"],
        help="exact (default), none for plain LDA, or the paper's biased update",
    )
    words: dict[str, Any] = {"metavar": "WORD", "nargs": "+", "action": "extend"}
    add("--informative", **words, help="words to keep in the topics")
    add("--background", **words, help="words to keep out of the topics")
    add(
        "--prevalence",
        metavar="FORMULA",
        help='columns on which the topics\' prevalence depends, such as "desk + bs(year, df=4)"',
    )
    add("--response", metavar="COLUMN", help="two classes or numbers for the topics to predict")
    add(
        "--response-weight",
        metavar="TIMES",
        type=not_negative,
        help="how many times a response counts in shaping the topics; 1 is the usual supervised "
        "LDA (default: a tenth of the mean document length)",
    )
    add(
        "--keywords",
        metavar="NAME=WORDS",
        nargs="+",
        action="extend",
        type=_seeded_topic,
        help="names for topics 1, 2, ... and words to seed them, such as water=river,dam",
    )
    add = parser.add_argument_group("length (by default, it suits the corpus's size)").add_argument
    add("--chains", metavar="N", type=whole(1), help="independent runs (default: 4)")
    add("--tune", metavar="N", type=whole(0), help="draws to discard at the start of each chain")
    add("--draws", metavar="N", type=whole(1), help="draws to keep in each chain")
    add("--sweeps", metavar="N", type=whole(1), help="passes over the corpus in each draw")
    add(
        "--search",
        metavar="EFFORT",
        type=not_negative,
        help="how hard to search for good topics while tuning; 0 for not at all (default: 1)",
    )


def model(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords of `build_model`."""
    keywords: dict[str, list[str]] = {}
    for name, words in arguments.keywords or ():
        keywords.setdefault(name, []).extend(words)
    return given(arguments, *_MODEL) | {"keywords": keywords}


def sampler(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords of `sample` for a new run."""
    return {"random_seed": arguments.seed} | given(arguments, *_LENGTH) | running(arguments)


def _seeded_topic(text: str) -> tuple[str, list[str]]:
    name, _, listed = text.partition("=")
    if not (name.strip() and (words := listed.replace(",", " ").split())):
        raise ArgumentTypeError(f"expected a name and words, as in water=river,dam, not {text!r}")
    return name.strip(), words
