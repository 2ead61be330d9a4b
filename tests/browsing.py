"""Fixtures and steps for the tests in a browser."""

import os
import shutil
import time

import pytest
from playwright.sync_api import expect, sync_playwright
from reviewing import reviewing

from wenyuan.review.users import Users

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
expect.set_options(timeout=30_000)
# Each of the app's requests takes at least so many seconds, as over a slow network.
DELAY = 0.2


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if os.environ.get("WENYUAN_BROWSER") == "firefox":
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=shutil.which("firefox-esr"))
            return
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def app(archive):
    with reviewing(archive) as client:
        yield client


@pytest.fixture
def visit(browser):
    """Opens an address in a new browser profile. No script may fail."""
    errors, contexts = [], []

    def opened(address, delay=0, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(
            f"""const plain = fetch;
            window.fetch = async (...given) => {{
              await new Promise((resolve) => setTimeout(resolve, {500 * delay}));
              const response = await plain(...given);
              await new Promise((resolve) => setTimeout(resolve, {500 * delay}));
              return response;
            }};"""
        )
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def open_as(visit, app, archive):
    def opened(name, view, delay=DELAY, **options):
        page = visit(f"{app.url}/login?token={Users(archive).add(name)}#{view}", delay, **options)
        expect(page.locator("#view > *").first).to_be_visible()
        return settled(page)

    return opened


def settled(page):
    """Once all that was asked for has been done."""
    for _ in range(2):
        time.sleep(0.03)
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return page


def enter(page, text):
    page.keyboard.insert_text(text)  # as an input method commits it
    page.keyboard.press("Enter")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tells(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def corners(locator):
    box = locator.bounding_box()
    return (box["x"], box["y"]), (box["x"] + box["width"], box["y"] + box["height"])
