"""The book, built from the committed outputs and opened from disk."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from browser import drawn_text, offline_page

import islands
from islands.cli import main
from islands.files import COMMITTED, HOME, NOTEBOOKS
from islands.reproduce.book.conf import list_arguments
from islands.reproduce.book.pages import result_page


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.feed(path.read_text(encoding="utf-8"))
        self.ids = {tag.get("id") for _, tag in self.tags}

    def handle_starttag(self, name, attributes):
        self.tags.append((name, dict(attributes)))


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("islands.cli.workplace", lambda: folder)
        assert main(["--book"]) == 0
    return folder / "build" / "book"


@pytest.fixture(scope="module")
def pages(book):
    return {path: Page(path) for path in book.rglob("*.html") if "_static" not in path.parts}


def test_it_holds_every_notebook_doc_and_result(book):
    sources = [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("experiments/*.ipynb"), *HOME.glob("docs/*.md")]
    sources += [*COMMITTED.glob("*.png"), *COMMITTED.glob("*.csv")]
    assert [path for path in sources if not (book / path.relative_to(HOME).with_suffix(".html")).exists()] == []


def test_no_link_is_broken_and_nothing_loads_from_a_network(pages):
    for path, page in pages.items():
        for name, tag in page.tags:
            address = urlsplit(tag.get("href") or tag.get("src") or "")
            if address.scheme or address.netloc:
                assert name == "a", (path, tag)
            elif address.path or address.fragment:
                target = (path.parent / unquote(address.path)).resolve() if address.path else path
                assert target.exists(), (path, tag)
                assert not address.fragment or unquote(address.fragment) in pages[target].ids, (path, tag)
            assert "myst" not in tag.get("class", "").split(), f"{path} has a link that Sphinx could not resolve"


def test_the_lessons_keep_their_alt_texts_and_folds(book, pages):
    lesson = book / "notebooks" / "03_losses.html"
    images = [tag for name, tag in pages[lesson].tags if name == "img"]
    assert images and all(len(tag["alt"].split()) >= 6 for tag in images)
    assert all(f"Show the {what}" in lesson.read_text(encoding="utf-8") for what in ("set-up", "solution"))


def test_the_reference_has_every_public_name(book, pages):
    assert {f"islands.{name}" for name in islands.__all__} <= pages[book / "reference.html"].ids


def test_an_arguments_meaning_stays_under_its_bullet():
    lines = ["fps: one", "    two", "    three", "", "    code"]
    list_arguments(None, "function", "fit", None, None, lines)
    assert lines == ["* `fps`: one", "  two", "  three", "", "    code"]


def test_a_tables_cells_stay_text(tmp_path):
    pd.DataFrame({"label": ["<script>$x$"]}).to_csv(tmp_path / "table.csv", index=False)
    page = result_page(tmp_path, "table", "A title")
    assert "&lt;script&gt;$x$" in page and "mathjax_ignore" in page


def test_search_finds_sinkhorn_and_the_maths_is_set(book):
    with offline_page() as page:
        page.goto((book / "search.html").as_uri() + "?q=Sinkhorn")
        page.locator("#search-results a[href*='03_losses']").first.click()
        page.wait_for_selector("mjx-container[display]")
        assert page.locator("mjx-merror").count() == 0


def test_no_code_breaks_inside_a_word_on_a_phone(book):
    with offline_page(width=390) as page:
        page.goto((book / "docs" / "api.html").as_uri())
        lines = page.locator("td code .pre").evaluate_all("words => words.map(word => word.getClientRects().length)")
        assert len(lines) > 100 and max(lines) == 1


def test_both_explorers_answer_their_sliders_on_a_phone(book):
    with offline_page(width=390) as page:
        page.goto((book / "notebooks" / "11_explorer.html").as_uri())
        forecasts, selection = (page.locator(".explorer").nth(number) for number in (0, 1))
        forecasts.locator("input[name=precision]").fill("85")
        forecasts.get_by_text("Islands at 85%").wait_for()
        selection.locator("input[name=beta]").fill("0")
        assert "without any choosing: +0.0" in drawn_text(selection)
        selection.locator("input[name=beta]").fill("1")
        assert "without any choosing: +0.0" not in drawn_text(selection)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
