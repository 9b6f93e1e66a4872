"""The generated passages of the manual.

A passage lies between the lines `<!-- generated from NAME -->` and `<!-- end generated -->`, and is
what the Jinja template NAME makes of the results. A template has these functions and filters:

    result("recovery")          a results file, as it is
    table("bench-fit", ...)     the rows of one or more files, as a data frame
    recorded("sbc-*")           a data frame with a row for each file that matches, and its "name"
    frame | rows                its rows, as dictionaries
    number | f(".1%")           the number in that format; nothing if it is missing
    numbers | span(".1%")       "1.0% to 2.5%"
    corpus | title              its name in prose
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from validation.study import RESULTS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEMPLATES = Path(__file__).with_name("templates")
PASSAGE = re.compile(
    r"^(<!-- generated from (\S+) -->\n).*?(?=^<!-- end generated -->)", re.M | re.S
)
TITLES = {
    "20ng": "20 Newsgroups",
    "20ng-comp": "20 Newsgroups `comp.*`",
    "ap": "AP",
    "bbc": "BBC news",
    "german": "German news",
    "kos": "KOS",
    "nips-abstracts": "NIPS abstracts",
    "nips-full": "Full NIPS",
    "siggraph": "SIGGRAPH",
    "sotu": "State of the Union",
    "survey": "Survey answers",
    "tweets": "Airline tweets",
}


def fill(text: str, results: Path = RESULTS) -> str:
    """A page, with each generated passage made afresh from the files in `results`."""

    def result(name: str) -> dict[str, Any]:
        return json.loads((results / f"{name}.json").read_text("utf-8"))

    def table(*names: str) -> pd.DataFrame:
        return pd.DataFrame([row for name in names for row in result(name)["rows"]])

    def recorded(pattern: str) -> pd.DataFrame:
        names = sorted(path.stem for path in results.glob(f"{pattern}.json"))
        return pd.DataFrame([result(name) | {"name": name} for name in names])

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"result": result, "table": table, "recorded": recorded}
    environment.filters |= {
        "rows": lambda frame: frame.to_dict("records"),
        "f": _formatted,
        "span": _span,
        "title": lambda corpus: TITLES.get(corpus, f"`{corpus}`"),
    }
    return PASSAGE.sub(lambda m: f"{m[1]}\n{environment.get_template(m[2]).render()}\n", text)


def _formatted(number: float | None, spec: str) -> str:
    return "" if pd.isna(number) else format(number, spec)


def _span(numbers: Iterable[float], spec: str) -> str:
    known = [number for number in numbers if not pd.isna(number)]
    least, most = format(min(known), spec), format(max(known), spec)
    return least if least == most else f"{least} to {most}"
