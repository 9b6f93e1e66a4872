"""The report, as headless Chromium shows it."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import vslda_ppl as vs
from tests.synthetic_fits import fit_of, grid_topics, matched_tree, merged, shuffled

MARKUP = [
    "</script><script>document.title='changed'</script>",
    "<img src=x onerror=document.title='changed'>",
    "<!--<script>",
    '"><b>&amp;{{ 1 }}$x^$',
    "茶\x01",
]
WORDS = [*MARKUP, "long" * 60, "Steam", "teapot", "tea", "government", "e", "mail", "tax_rate"]
FOLDER = "archive/2024/" + "correspondence_" * 8
BODY = "The first sentence follows the headline. " * 13 + "The end."
PRIVATE = ["Not for sharing", "Ann Lee", "ann@example.org", "secretive", "clinic", "empty-id"]
N = 60
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def fit():
    """One chain merges topics 2 and 7, and one alone holds the last word informative."""
    vocabulary = [*WORDS, *(f"w{j}" for j in range(22))]
    phi = [grid_topics()] * 3 + [merged(grid_topics())]
    tree = matched_tree(phi, draws=60, n_documents=N, vocabulary=vocabulary)
    tree["posterior"]["s"].values[0, :, -1] = 1
    theta = tree["estimates"]["theta"].values
    theta[:, ::2, 0] += 3
    theta[:, range(2, 7), range(3, 8)] += 99
    theta[:, [7, 8], 8] += 99
    tree["corpus"]["words"].values = words = tree["corpus"]["words"].values.copy()
    words[48:64] = [*range(8), *range(1, 9)]  # Documents 7 and 8 differ in one word.
    theta /= theta.sum(axis=2, keepdims=True)
    corpus = replace(
        vs.Corpus.from_dataset(tree["corpus"]),
        ids=["first", PRIVATE[5], *MARKUP, *(f"{FOLDER}{d}.txt" for d in range(7, N))],
        excerpts=["first", "", *MARKUP, *(f"Headline {d}\n{BODY}" for d in range(7, N))],
        metadata={
            MARKUP[3]: [*MARKUP[1:3] * 29, PRIVATE[1], PRIVATE[1]],
            "sent": pd.date_range("2024-01-01", periods=N).strftime("%d/%m/%Y"),
            "contact": [PRIVATE[2], "bo@example.org"] * 30,
            PRIVATE[4]: ["north", "south"] * 30,
        },
        pruned=pd.Series({PRIVATE[3]: 1, "rare": 1}),
        notes=[f"source: {MARKUP[1]}", f"skipped a title: {PRIVATE[0]}"],
    )
    tree["corpus"] = corpus.to_dataset()
    return fit_of(shuffled(tree)).rename({1: MARKUP[1], 3: "Tea and government spending"})


@pytest.fixture(scope="module")
def report(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    vs.write_report(fit, path, title=MARKUP[0], leave_out=[PRIVATE[4]])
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


@pytest.fixture(params=[1280, 390], ids=["desktop", "phone"])
def screen(request, page):
    page.set_viewport_size({"width": request.param, "height": 800})
    page.evaluate("scrollTo(0, 0)")
    return page


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def each(page, selector, function):
    values = page.eval_on_selector_all(selector, f"all => all.map({function})")
    assert values
    return values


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
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_the_file_holds_no_more_than_the_manual_lists(report):
    content = report.read_text(encoding="utf-8")
    assert [text for text in PRIVATE if text in content] == []


def test_the_first_screen_names_the_topics_and_says_which_are_reliable(screen, fit):
    boxes = each(screen, "p, dd, li", "x => [x.getBoundingClientRect().top, x.innerText]")
    shown = " ".join(text for top, text in boxes if top < 800)
    for text in fit.diagnose().answer, fit.names[3], "Reliable", "Use with care":
        assert text in shown
    assert not [word for word in ("R-hat", "ESS", "vs.") if word in shown]
    assert screen.text_content("#verdict .headline") == fit.diagnose().headline


def test_a_topic_has_one_name_everywhere(page, fit):
    for selector in ".index .name", ".topic h3 .name", "#stability .name":
        assert texts(page, selector) == fit.names.tolist()
    assert texts(page, "#groups figcaption .name") == 2 * fit.names.tolist()
    assert texts(page, "svg [data-topic='3'] .label") == [fit.names[3]]


def test_topics_are_shown_by_group_and_by_date(screen, fit):
    assert texts(screen, "#groups h2") == [f"Topics by {MARKUP[3]}", "Topics by sent"]
    shares = fit.prevalence(MARKUP[3]).loc[1, "share"].drop(PRIVATE[1])
    first = "#groups figure:first-child"
    assert texts(screen, f"{first} li") == [f"{level}{x:.1%}" for level, x in shares.items()]
    assert texts(screen, ".leading dt:has-text('<img') + dd .name") == [fit.names[1]]
    assert texts(screen, f"{first} .x span")[0] == "2024-01-01"
    assert screen.is_visible(f"{first} .band")


def test_each_chain_plot_is_explained(screen, fit):
    captions = texts(screen, ".traces figcaption p")
    assert len(set(captions)) == screen.locator(".traces .chart").count() == 6
    assert f"differs from the {fit.informative.sum()} words" in captions[1]
    assert screen.inner_text("#length").startswith("Yes")
    assert "dashed line" in screen.inner_text("#stability") and "hollow" in screen.inner_text(
        "#stability"
    )
    assert screen.locator("#stability .hollow:visible").count() == (~fit.found).sum().sum() > 0


def test_charts_fit_the_screen_and_their_labels_can_be_read(screen):
    size = "x => parseFloat(getComputedStyle(x).fontSize) * (x.getScreenCTM?.().a ?? 1)"
    assert min(each(screen, ".chart span, .levels *, .legend span, svg text:visible", size)) >= 11
    rights = each(screen, ".chart, .scale", "x => x.getBoundingClientRect().right")
    assert max(rights) <= screen.viewport_size["width"]


def test_long_ids_are_shown_whole(screen):
    labels = f".documents small:has-text('{FOLDER}')"
    cut = "x => x.scrollHeight > x.clientHeight + 1 || x.scrollWidth > x.clientWidth + 1"
    assert not any(each(screen, labels, cut))
    assert all("%" in label and label.endswith(".txt") for label in texts(screen, labels))


def test_an_excerpt_has_its_headline_apart_and_opens(screen):
    excerpt = screen.locator(".documents li:has(details)").first
    assert excerpt.locator("h4").inner_text().startswith("Headline")
    body = excerpt.locator("p")
    assert body.text_content() == BODY
    heights = []
    for _ in range(2):
        body.click()
        heights.append(body.bounding_box()["height"])
    assert heights[0] > 3 * heights[1]


def test_near_duplicates_take_one_place(screen, fit):
    assert set(fit.documents[9].nlargest(2).index) == {f"{FOLDER}7.txt", f"{FOLDER}8.txt"}
    ids = texts(screen, "#topic-9 .documents bdi:visible")
    assert len(ids) == 3
    assert (f"{FOLDER}7.txt" in ids) != (f"{FOLDER}8.txt" in ids)


def test_search_says_why_a_word_is_not_listed(screen):
    assert found(screen, "government", kind="background") == []
    assert "filter hides “government”" in screen.inner_text("#why")
    assert found(screen, PRIVATE[3]) == []
    assert "2 words pruned" in screen.inner_text("#why")
    assert found(screen, "E-mail") == ["e", "mail"]
    assert "counted as “e” and “mail”" in screen.inner_text("#why")
    assert found(screen, "tax rate") == ["tax_rate"]
    assert screen.inner_text("#why") == ""


def test_the_filter_and_the_table_agree_after_back(screen):
    for leave in lambda: screen.click("#topic-3 .word"), lambda: screen.goto("about:blank"):
        screen.click("nav >> text=Topics")
        found(screen, kind="background")
        leave()
        screen.go_back()
        shown = screen.locator("#rows td:first-child").all_text_contents()
        assert shown == found(screen, screen.input_value("#search"), screen.input_value("#kind"))


def test_the_table_marks_unreliable_words_and_breaks_none(screen):
    found(screen, "w21")
    assert screen.locator("#rows td:visible").last.inner_text() == "disagree"
    found(screen, "government")
    assert each(screen, "#rows td:first-child bdi", "x => x.getClientRects().length") == [1]


def test_the_search_box_is_one_tab_from_its_link(screen):
    screen.press("nav >> text=Words", "Enter")
    screen.keyboard.press("Tab")
    assert screen.evaluate("document.activeElement.id") == "search"


def test_the_first_printed_page_is_full(browser, tmp_path):
    """Columns break where pages do, so the body is set in columns the size of a sheet of A4."""
    vs.write_report(fit_of(matched_tree(np.eye(45), chains=1, draws=2)), tmp_path / "report.html")
    page = open_offline(browser, tmp_path / "report.html")
    page.set_viewport_size({"width": 720, "height": 1040})
    page.emulate_media(media="print")
    page.evaluate("document.body.style = 'height: 1040px; columns: 720px; column-fill: auto'")
    boxes = each(page, "#summary li", "x => x.getBoundingClientRect().toJSON()")
    assert any(box["bottom"] > 0.9 * 1040 and box["right"] <= 720 for box in boxes)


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
    assert (cells[0], cells[2], cells[3]) == ("Steam", "100%", f"{main}. {fit.names[main]}")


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
    assert "Provisional" in page.text_content(".index")
    assert found(page, "w109999") == ["w109999"]
    assert len(found(page, "w")) == 15
    assert page.locator("*").count() < 2000


def test_passages_are_shown_with_their_whole_texts(browser, tmp_path):
    tree = matched_tree(draws=5)
    corpus = vs.Corpus.from_dataset(tree["corpus"])
    ids = [f"{text}#{number}" for text in "ab" for number in (1, 2, 3)]
    cut = replace(corpus, ids=ids, rows=[0, 0, 0, 1, 1, 1], passage_words=8)
    tree["corpus"] = cut.to_dataset()
    fit = fit_of(tree)
    vs.write_report(fit, tmp_path / "report.html")
    other = open_offline(browser, tmp_path / "report.html")
    assert "2 texts" in other.inner_text("h1")
    assert "6 passages" in other.inner_text("header")
    whole = fit.texts[1].sort_values(ascending=False)
    assert texts(other, "#topic-1 .texts small") == [f"{x:.0%} of {id}" for id, x in whole.items()]


def test_a_report_is_not_replaced_unless_asked(fit, report):
    with pytest.raises(FileExistsError, match="overwrite=True"):
        vs.write_report(fit, report)
