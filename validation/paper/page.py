"""The documentation page and its images, from the results alone."""

from pathlib import Path

import jinja2

from validation.paper import fitting, published, rivals, tables
from validation.paper import protocol as plan
from validation.paper.figures import FIGURES
from validation.paper.results import Results
from vslda_ppl.results.atomic import replacing

TEMPLATE = Path(__file__).with_name("page.md.jinja")


def text(results: Results) -> str:
    """The page, in Markdown."""
    template = jinja2.Template(
        TEMPLATE.read_text(encoding="utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    modules = {"tables": tables, "plan": plan, "published": published, "rivals": rivals}
    minutes = sum(row["cpu_seconds"] for row in results.rows("fits")) / 60
    return template.render(
        results=results, p=results.protocol, minutes=minutes, particles=fitting.PARTICLES, **modules
    )


def render(results: Results, page: Path) -> None:
    """Write the page, and its figures into the folder `images` beside it."""
    for name, draw in FIGURES.items():
        with replacing(page.parent / "images" / f"paper-{name}.png") as temporary:
            draw(results).savefig(temporary, dpi=110)
    with replacing(page) as temporary:
        temporary.write_text(text(results), encoding="utf-8")
