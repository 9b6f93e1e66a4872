"""``vslda report``: name the topics, choose the columns, and write the results again."""

import warnings
from argparse import ArgumentTypeError, Namespace

import vslda_ppl as vs
from vslda_ppl.cli.folder import REPORT, Folder
from vslda_ppl.cli.layout import read_layout, write_layout
from vslda_ppl.cli.printing import print_topics


def numbered_name(text: str) -> tuple[int, str]:
    """Read "3=Rooms"."""
    number, equals, name = text.partition("=")
    if not equals or not number.strip().isdecimal():
        raise ArgumentTypeError(f'expected a number and a name, as in "3=Room size", not {text!r}')
    return int(number), name


def run(arguments: Namespace) -> None:
    """Save the names and the choices, and rewrite every file that shows them."""
    folder = Folder(arguments.folder)
    if not (folder.fit.exists() or folder.unfinished):
        raise FileNotFoundError(
            f"There is no fit in {folder.path}. Name the --out folder of vslda fit."
        )
    from vslda_ppl.results.breakdowns import breakdowns
    from vslda_ppl.results.prevalence import find_column

    with folder.locked():
        if folder.unfinished:
            raise ValueError(f"Finish the run in {folder.path} first: {folder.resume_command}")
        fit = vs.load(folder.fit).rename(dict(arguments.name))
        title, columns = read_layout(folder.path, fit)
        by, leave_out = (
            [str(find_column(fit.corpus, name).name) for name in names]
            for names in (arguments.by, arguments.leave_out)
        )
        still_out = set(columns["leave_out"]).difference(by)
        columns = {"by": by or columns["by"], "leave_out": sorted(still_out.union(leave_out))}
        with warnings.catch_warnings(action="ignore"):  # The files' writers give them.
            shown = [repr(found.column) for found in breakdowns(fit, **columns)]
        if arguments.title is not None or by or leave_out:
            write_layout(
                folder.path, title if arguments.title is None else arguments.title, columns
            )
        folder.publish(fit)
    print_topics(fit)
    print(f"\nTopics are shown by: {', '.join(shown) or 'no column'}. Open {folder.path / REPORT}")
