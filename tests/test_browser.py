"""The proofreading app in Chromium, with two people at once."""

import os
import shutil

import pytest
from conftest import text_of
from playwright.sync_api import expect, sync_playwright
from reviewing import reviewing

from wenyuan.archive.corrections import Log
from wenyuan.review.users import Users

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def app(archive):
    with reviewing(archive) as client:
        yield client


@pytest.fixture
def open_as(browser, app, archive):
    errors, contexts = [], []

    def opened(name, view):
        contexts.append(browser.new_context(viewport={"width": 1300, "height": 760}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        contexts[-1].request.get(f"{app.url}/login?token={Users(archive).add(name)}")
        page.goto(f"{app.url}/#{view}")
        expect(page.locator("#view > *").first).to_be_visible()
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not errors


def enter(page, text):
    page.keyboard.insert_text(text)  # as an input method commits it
    page.keyboard.press("Enter")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def shows(page, text):
    expect(page.locator(".columns")).to_contain_text(text)


def tells(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def test_editing_a_page(open_as, archive):
    page = open_as("甲", "page")
    press(page, "/")
    enter(page, "古之学者")
    page.click(".hit")
    expect(page.locator(".text .selected")).to_have_text(list("古之學者"))
    enter(page, "合")
    press(page, "ArrowDown")
    enter(page, "分開")
    press(page, "+")
    enter(page, "添")
    press(page, "ArrowDown", "Delete")
    shows(page, "合分開添甚難")
    assert "\n合分開添甚難" in text_of(archive)
    press(page, "Enter")
    expect(page.locator(".text .selected")).to_have_text("難")
    press(page, "Control+z", "Control+z")
    shows(page, "添書甚難")
    press(page, "Control+y")
    shows(page, "添甚難")
    page.locator(".text span").last.click()
    press(page, "Delete")
    expect(page.locator(".text .selected")).to_have_text("之")


def test_a_dragged_box_inserts_where_it_is_and_a_merge_stays_in_its_column(open_as, archive):
    page = open_as("甲", "page?at=2")
    place = page.locator(".whole .mark.selected").bounding_box()
    press(page, "Delete")
    shows(page, "鈔書記")
    page.mouse.move(place["x"], place["y"])
    page.mouse.down()
    page.mouse.move(place["x"] + place["width"], place["y"] + place["height"], steps=3)
    page.mouse.up()
    enter(page, "少")
    shows(page, "鈔書少記")
    press(page, "ArrowDown", "ArrowDown", "ArrowDown", "Shift+ArrowDown")
    enter(page, "合")
    tells(page, "within one column")
    assert text_of(archive).startswith("鈔書少記卷一\n論")


def test_what_an_input_method_leaves_is_not_saved(open_as, archive):
    page = open_as("甲", "page")
    for typed, told in {
        "\u3000": "Nothing was typed",
        "chao": "letters or digits",
        "抄1": "抄1",
        "⿰木": "lacks",
    }.items():
        enter(page, typed)
        tells(page, told)
    method = page.context.new_cdp_session(page)
    method.send("Input.imeSetComposition", {"text": "抄", "selectionStart": 1, "selectionEnd": 1})
    method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    method.send("Input.insertText", {"text": "抄"})
    expect(page.locator("#entry")).to_have_value("抄")
    assert not Log(archive).entries()
    enter(page, "\U000e0100")
    shows(page, "抄\U000e0100書")
    assert [len(entry.edits[0].glyphs) for entry in Log(archive).entries()] == [1]


def test_two_people_on_one_glyph(open_as, archive):
    first, second = open_as("甲", "page"), open_as("乙", "page")
    enter(first, "抄")
    shows(first, "抄書")
    enter(second, "杪")
    tells(second, "now reads 抄")
    shows(second, "抄書")
    press(second, "Control+z")
    tells(second, "Nothing to undo")
    first.get_by_text("Mark as checked").click()
    expect(first.locator(".status")).to_contain_text("checked by 甲")
    second.reload()
    second.get_by_role("button", name="Confirm").click()
    expect(second.locator(".status")).to_contain_text("confirmed by 乙")
    assert text_of(archive).startswith("抄")


def test_only_a_doubt_that_was_seen_is_answered(open_as, archive):
    page = open_as("甲", "doubt")
    assert page.locator("#bar").evaluate("bar => bar.position") == 0
    for count, answer in enumerate(
        (lambda: press(page, "Enter", "Enter"), page.locator(".choices button").first.dblclick), 1
    ):
        expect(page.locator(".doubt.seen")).to_be_visible()
        answer()
        expect(page.locator("#counts")).to_contain_text(f"{count} checked")
        expect(page.locator(".doubt.seen")).to_be_visible()
        assert len(Log(archive).entries()) == count


def test_grids(open_as, archive):
    page = open_as("甲", "character?char=之")
    page.set_viewport_size({"width": 700, "height": 420})
    assert page.locator(".tile").count() > 20
    assert page.locator(".tile").first.bounding_box()["height"] > 100
    press(page, "Space", "ArrowRight", "Space")
    with page.expect_request("**/similar?*also=*"):
        enter(page, "蓋蓋")
    expect(page.locator("h2")).to_contain_text("look like the 蓋")
    assert [edit.glyphs[0][0] for edit in Log(archive).entries()[0].edits] == ["蓋", "蓋"]
    press(page, "Alt+2")
    page.get_by_label("Go to a character").fill("書")
    press(page, "Enter")
    expect(page.locator("h2")).to_contain_text("書: ")


def test_a_match_on_two_pages_a_label_and_a_stopped_server(open_as, app):
    page = open_as("甲", "search?query=之藏論")
    page.click(".hit")
    expect(page.locator(".text .selected")).to_have_text(["之", "藏"])
    press(page, "PageDown")
    expect(page.locator(".text .selected")).to_have_text(["論"])
    page.get_by_label("Page", exact=True).fill("卷一 2b")
    press(page, "Enter")
    shows(page, "論收藏")
    page.context.set_offline(True)
    enter(page, "甲")
    tells(page, "does not answer")
