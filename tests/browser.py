"""Chromium, with no network, for the tests that need a real browser."""

import shutil
from contextlib import contextmanager

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def offline_page(width=1280):
    """A browser tab. An error in its console, or a file that does not load, fails the test."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=program, args=QUIET), []
        page = browser.new_context(offline=True, viewport={"width": width, "height": 900}).new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("requestfailed", lambda request: faults.append(request.url))
        yield page
        browser.close()
    assert faults == []


def drawn_text(explorer):
    """All the words in an explorer's picture."""
    return " | ".join(explorer.locator("svg text").all_text_contents())
