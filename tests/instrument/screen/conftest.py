from contextlib import ExitStack

import pytest

from tests.instrument.screen.kiosk import PATIENCE_S, SMALL_PANEL, chromium, served

# The screen makes neither element, so one can only have come from typed markup.
_WATCH_FOR_MARKUP = """new MutationObserver(() => {
    if (document.querySelector("img, b")) throw new Error("typed markup became an element");
}).observe(document, { childList: true, subtree: true })"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_screen(browser, make_bench):
    """Gives a page on a bench, or on an address. No script may fail, and no request leave it."""
    mishaps = []
    with ExitStack() as opened:

        def open_page(bench=None, address=None, viewport=SMALL_PANEL):
            address = address or opened.enter_context(served(bench.instrument))
            context = browser.new_context(viewport=viewport, reduced_motion="reduce")
            page = opened.enter_context(context).new_page()
            page.set_default_timeout(1000 * PATIENCE_S)
            page.add_init_script(_WATCH_FOR_MARKUP)
            page.on("pageerror", mishaps.append)
            own = (address, "chrome-extension://", "chrome://")  # Chromium's PDF viewer.
            page.on("request", lambda sent: sent.url.startswith(own) or mishaps.append(sent))
            page.goto(address)
            return page

        yield open_page
    assert mishaps == []
