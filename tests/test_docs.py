"""The manual's code runs, its links lead somewhere, and its figures are the recorded ones."""

import doctest
import importlib
import json
import re
import shutil

import pymc as pm
import pytest

import vslda_ppl as vs
from validation.manual.figures import PAGES, PASSAGE, ROOT, TEMPLATES, fill
from validation.study import RESULTS

WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("vslda_ppl", "custom_steps")
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(page):
        exec(compile(block, str(page), "exec"), namespace)
    assert "vs" in namespace


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "docs" / "tutorial.ipynb"], ids=lambda page: page.name
)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_figures_are_those_of_the_results(page):
    text = page.read_text("utf-8")
    assert text == fill(text), "Run `python -m validation manual`."


def test_each_template_fills_one_passage():
    used = [name for page in PAGES for _, name in PASSAGE.findall(page.read_text("utf-8"))]
    assert sorted(used) == sorted(path.name for path in TEMPLATES.iterdir())


def test_a_changed_result_outdates_its_page(tmp_path):
    change = {"chains": 12345}
    path = shutil.copytree(RESULTS, tmp_path / "results") / "recovery.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | change), "utf-8")
    text = (ROOT / "docs" / "validation.md").read_text("utf-8")
    assert "12345" not in text
    assert "12345" in fill(text, path.parent)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_in_docstrings_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testmod(importlib.import_module(name), extraglobs={"pm": pm, "vs": vs})
    assert result.failed == 0 < result.attempted
