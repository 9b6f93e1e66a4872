"""The ``vslda`` command.

Its modules reach the library through the lazy names of `vslda_ppl`, or import it inside functions,
so that help and mistakes are answered before the numerical packages load.
"""

from vslda_ppl.cli.entry import main

__all__ = ["main"]
