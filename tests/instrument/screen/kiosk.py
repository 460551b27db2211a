"""Chromium in front of a served instrument. The screen's benchmarks use it too."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from instrument.api.app import bench_app
from instrument.daemon.server import listening, loopback_socket
from tests.instrument.bench import PATIENCE_S

SMALL_PANEL = {"width": 800, "height": 480}
LARGE_PANEL = {"width": 1280, "height": 800}
MARKUP = '<img src=x onerror=alert(1)><b>"&amp;'

_TOO_SMALL_OR_OUTSIDE = """() =>
    [...document.querySelectorAll("a:not(td *), button, input, tr:has(a)")]
    .map((target) => [target, target.getBoundingClientRect()])
    .filter(([, { width, height, right }]) =>
        width && (width < 47.9 || height < 47.9 || right > innerWidth))
    .map(([target]) => target.outerHTML)"""
_LEAN = ["--disable-gpu", "--disable-software-rasterizer", "--disable-smooth-scrolling"]

expect.set_options(timeout=1000 * PATIENCE_S)


@contextmanager
def chromium():
    path = shutil.which("chromium")
    assert path, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=_LEAN, ignore_default_args=["--hide-scrollbars"]
        )


@contextmanager
def served(instrument, port=0):
    with loopback_socket(port) as listener, listening(bench_app(instrument), listener):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def press(page, *names):
    for name in names:
        _press(page, name)


def _press(page, name):
    """The first button, link or choice of that name, on a page fit for gloves."""
    button, link, radio = (
        page.get_by_role(role, name=name, exact=True) for role in ("button", "link", "radio")
    )
    target = button.or_(link).or_(radio).and_(page.locator(":not([inert] *, .leaving *)")).first
    target.wait_for()
    assert page.evaluate(_TOO_SMALL_OR_OUTSIDE) == []
    target.click()


def fill(page, **texts):
    """By the API's name for each box."""
    for name, text in texts.items():
        page.locator(f"input[name={name}]:not([inert] *, .leaving *)").fill(str(text))


def shows(page, *texts, within="#desk"):
    for text in texts:
        expect(page.locator(within)).to_contain_text(text)


def answer(page, verb, **texts):
    """Fill in the sheet, and wait until the instrument has taken it."""
    expect(page.get_by_role("dialog")).to_be_visible()
    fill(page, **texts)
    press(page, verb)
    expect(page.get_by_role("dialog")).to_be_hidden()
