"""The report, as headless Chromium shows it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, matched_tree, shuffled

MARKUP = [
    "</script><script>document.title='changed'</script>",
    "<img src=x onerror=document.title='changed'>",
    "<!--<script>",
    '"><b>&amp;{{ 1 }}$x^$',
    "茶\x01",
]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def fit():
    vocabulary = [*MARKUP, "long" * 60, "Steam", "teapot", "tea", *(f"w{j}" for j in range(26))]
    tree = matched_tree(draws=60, vocabulary=vocabulary)
    texts = [*MARKUP, "long" * 50]
    corpus = vs.Corpus.from_dataset(tree["corpus"])
    corpus = replace(corpus, ids=texts, excerpts=texts, notes=[f"source: {MARKUP[1]}"])
    tree["corpus"] = corpus.to_dataset()
    return fit_of(shuffled(tree))


@pytest.fixture(scope="module")
def report(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    vs.write_report(fit, path, title=MARKUP[0])
    return path


def open_offline(browser, path):
    """Open a report, and check that it raises no error and asks for no other file."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    return page


@pytest.fixture(scope="module")
def page(browser, report):
    return open_offline(browser, report)


def found(page, query="", kind="all"):
    page.select_option("#kind", kind)
    page.fill("#search", query)
    return page.locator("#rows td:first-child").all_text_contents()


def test_markup_stays_text(page):
    assert page.text_content("h1") == MARKUP[0]
    assert set(MARKUP) <= set(page.locator(".bars .word").all_text_contents())
    for part in ".documents bdi", ".documents p":
        assert set(MARKUP[2:]) <= set(page.locator(part).all_text_contents())
    for word in MARKUP[:4]:
        assert found(page, word)[0] == word
    assert page.title() == f"{MARKUP[0]} · {MARKUP[1]}"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 3)


def test_the_verdict_and_the_plots_are_shown(page, fit):
    assert page.text_content(".headline") == fit.diagnose().headline
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")


def test_a_fit_that_was_never_saved_names_its_software(page):
    assert f"numpy {np.__version__}" in page.text_content("#run")


def test_topics_have_the_numbers_of_the_fit(page, fit):
    for topic, rows in fit.top_words().groupby("topic"):
        shown = page.locator(f"#topic-{topic} .bars .word").all_text_contents()
        assert shown == rows["word"].tolist()
    page.click("svg [data-topic='7'] .number")
    assert page.text_content(":target .badge") == "7"
    page.click("#topic-7 .word >> text='Steam'")
    main = (fit.topics["Steam"] * fit.shares).idxmax()
    cells = page.locator("#rows tr:first-child td").all_text_contents()
    assert (cells[0], cells[2], cells[3]) == ("Steam", "1.000", f"Topic {main}")


def test_search(page, fit):
    assert found(page, " TEA") == ["tea", "teapot", "Steam"]
    assert set(found(page, kind="background")) == set(fit.inclusion.index[~fit.informative])
    assert found(page, "zebra") == []
    assert len(found(page)) == 15
    page.click("#more")
    assert page.text_content("#matches") == "Showing 35 of 35."


@pytest.mark.parametrize("width", [340, 768, 1280])
def test_the_page_is_never_wider_than_the_screen(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    found(page, "long")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_large_vocabulary_stays_small_and_searchable(browser, tmp_path):
    phi = np.random.default_rng(0).dirichlet(np.full(110_000, 0.1), 5)
    fit = fit_of(matched_tree(phi, chains=1, draws=2, n_documents=19_000))
    vs.write_report(fit, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 4e6
    page = open_offline(browser, tmp_path / "report.html")
    assert "Provisional" in page.text_content("header")
    assert found(page, "w109999") == ["w109999"]
    assert len(found(page, "w")) == 15
    assert page.locator("*").count() < 2000


def test_a_report_is_not_replaced_unless_asked(fit, report):
    with pytest.raises(FileExistsError, match="overwrite=True"):
        vs.write_report(fit, report)
