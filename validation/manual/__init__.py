"""Rewrite the manual's measured figures from the files in validation/results."""

import argparse

from validation.manual import figures


def main(argv: list[str]) -> int:
    """Rewrite each page that is out of date."""
    argparse.ArgumentParser(prog="python -m validation manual", description=__doc__).parse_args(
        argv
    )
    for page in figures.PAGES:
        text = page.read_text("utf-8")
        if (filled := figures.fill(text)) != text:
            page.write_text(filled, "utf-8")
            print(f"Rewrote {page.relative_to(figures.ROOT)}")
    return 0
