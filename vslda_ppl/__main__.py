"""``python -m vslda_ppl`` is the ``vslda`` command."""

import sys

from vslda_ppl.cli import main

if __name__ == "__main__":
    sys.exit(main())
