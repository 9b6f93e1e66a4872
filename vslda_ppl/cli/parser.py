"""The commands and their arguments."""

import argparse
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NoReturn

from vslda_ppl.cli import demo, evaluating, fitting, modelling, options, reporting


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See {self.prog} --help.\n")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser. The arguments that it gives hold their command as ``run``."""
    parser = _Parser(
        prog="vslda",
        description="Find the topics of a collection of texts, and learn which words to ignore.",
        epilog="Try: vslda demo, or vslda fit reviews.csv --topics 20 --out results",
    )
    parser.add_argument("--version", action="version", version=f"vslda {version('vslda-ppl')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    writing = _demo, _fit, _report, _resume, _update
    for add in *writing, _diagnose, _transform, _predict, _heldout, _choose_k:
        add(commands)
    return parser


def _command(
    commands: Any, name: str, run: Callable[[argparse.Namespace], None], summary: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def _demo(commands: Any) -> None:
    summary = "Fit the paper's simulated corpus, and draw its Figure 1."
    parser = _command(commands, "demo", demo.run, summary)
    _add_output(parser, "DIR", "the folder for the results (default: a new one, vslda-demo)")
    options.add_seed(parser, default=0)
    options.add_running(parser)


def _fit(commands: Any) -> None:
    summary = "Fit topics to your texts, and write tables and a report."
    parser = _command(commands, "fit", fitting.fit, summary)
    options.add_input(parser, pruning=True)
    parser.add_argument(
        "--topics", metavar="K", type=options.whole(1), required=True, help="the number of topics"
    )
    _add_output(parser, "DIR", "the folder for the results", required=True)
    options.add_seed(parser, default=None)
    modelling.add_model(parser)
    options.add_running(parser, checkpoints=True)


def _report(commands: Any) -> None:
    summary = "Name the topics, choose the columns to show, and rewrite the report and tables."
    parser = _command(commands, "report", reporting.run, summary)
    _add_folder(parser)
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add = parser.add_argument
    add(
        "--name",
        metavar="N=NAME",
        type=reporting.numbered_name,
        help='names for topics, such as 1=Food "2=Room size"',
        **several,
    )
    add("--title", metavar="TEXT", help="the report's heading")
    add(
        "--by",
        metavar="COLUMN",
        help="show topics by these columns (default: those with dates, years or a few values)",
        **several,
    )
    add("--leave-out", metavar="COLUMN", help="do not show topics by these columns", **several)


def _resume(commands: Any) -> None:
    summary = "Finish an interrupted fit, or give a finished one more draws."
    parser = _command(commands, "resume", fitting.resume, summary)
    _add_folder(parser)
    parser.add_argument(
        "--draws", metavar="N", type=options.whole(1), help="add N draws to each finished chain"
    )
    options.add_running(parser, checkpoints=True)


def _update(commands: Any) -> None:
    summary = "Add texts to a finished fit. Its topics keep their numbers and names."
    parser = _command(commands, "update", fitting.update, summary)
    _add_fit(parser)
    options.add_input(parser, pruning=False)
    _add_output(parser, "DIR", "the folder for the results", required=True)
    options.add_seed(parser, default=None)
    add = parser.add_argument
    add("--tune", metavar="N", type=options.whole(0), help="draws to discard in each chain")
    add("--draws", metavar="N", type=options.whole(1), help="draws to keep in each chain")
    options.add_running(parser, checkpoints=True)


def _diagnose(commands: Any) -> None:
    summary = "Say whether a fit converged, and what in it can be trusted."
    _add_fit(_command(commands, "diagnose", evaluating.diagnose, summary))


def _transform(commands: Any) -> None:
    summary = "Infer the topic proportions of new documents."
    _add_new_documents(_command(commands, "transform", evaluating.transform, summary))


def _predict(commands: Any) -> None:
    summary = "Predict the response of new documents, for a fit with --response."
    _add_new_documents(_command(commands, "predict", evaluating.predict, summary))


def _heldout(commands: Any) -> None:
    summary = "Score how well a fit predicts new documents."
    parser = _command(commands, "heldout", evaluating.heldout, summary)
    _add_new_documents(parser, "a CSV file for each document's score")
    parser.add_argument(
        "--method",
        choices=["weighted", "left-to-right"],
        help="the unbiased estimator (default), or the paper's",
    )
    parser.add_argument(
        "--particles", metavar="N", type=options.whole(1), help="more are slower and more exact"
    )


def _choose_k(commands: Any) -> None:
    summary = "Compare numbers of topics on held-out documents."
    parser = _command(commands, "choose-k", evaluating.choose_k, summary)
    options.add_input(parser, pruning=True)
    parser.add_argument(
        "--topics",
        metavar="K",
        type=options.whole_numbers,
        nargs="+",
        required=True,
        help="the numbers to compare, such as 10 20 40 or 10,20,40",
    )
    parser.add_argument(
        "--test-fraction",
        metavar="SHARE",
        type=options.fraction,
        help="the share of documents held out (default: 0.2)",
    )
    _add_output(parser, "DIR", "the folder for the results (default: a new one, vslda-choose-k)")
    options.add_seed(parser, default=0)
    modelling.add_model(parser)
    options.add_running(parser)


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=options.path, help="the --out of vslda fit")


def _add_fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "fit", metavar="FIT", type=options.path, help="the --out of vslda fit, or a fit.nc file"
    )


def _add_new_documents(
    parser: argparse.ArgumentParser, out: str = "the CSV file to write (default: standard output)"
) -> None:
    _add_fit(parser)
    options.add_input(parser, pruning=False)
    _add_output(parser, "FILE", out)
    options.add_seed(parser, default=0)


def _add_output(
    parser: argparse.ArgumentParser, metavar: str, meaning: str, required: bool = False
) -> None:
    parser.add_argument(
        "--out", metavar=metavar, type=options.path, required=required, help=meaning
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")
