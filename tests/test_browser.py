"""Proofreading in Chromium, over a slow network. An action applies only to what was chosen and can be seen."""

import json
import random
import re
from pathlib import Path

import pytest
from browsing import corners, drag, enter, needs_chromium, press, settled, tells
from conftest import ROOT, sample, text_of, wenyuan
from playwright.sync_api import expect

from wenyuan.archive.corrections import Log
from wenyuan.review.users import Users

pytestmark = needs_chromium


def shows(page, text):
    expect(page.locator(".columns")).to_contain_text(text)


def letter(page, place):
    return page.locator(".text span").nth(place)


def test_editing_a_page(open_as, archive):
    page = open_as("甲", "page")
    letter(page, 11).click()
    letter(page, 14).click(modifiers=["Shift"])
    expect(page.locator(".text .selected")).to_have_text(list("古之學者"))
    enter(page, "合")
    shows(page, "合得書")
    letter(page, 12).click()
    enter(page, "分開")
    shows(page, "合分開")
    letter(page, 13).click()
    press(page, "+")
    enter(page, "添")
    shows(page, "開添書")
    letter(page, 15).click()
    press(page, "Delete", "Delete")
    shows(page, "合分開添甚難")
    assert "\n合分開添甚難" in text_of(archive)
    press(page, "Control+z")
    shows(page, "添書甚難")
    press(page, "Control+y")
    shows(page, "添甚難")


def test_a_hit_selects_nothing_and_typed_text_is_kept(open_as, archive):
    page = open_as("甲", "search?query=能讀一字")
    page.click(".hit")
    expect(page.locator(".text .found")).to_have_text(list("能讀一字"))
    press(settled(page), "Enter")
    tells(page, "Nothing is selected")
    enter(page, "論收藏")
    expect(page.locator("#entry")).to_have_value("論收藏")
    assert not Log(archive).entries()


def test_a_match_on_two_pages_a_label_and_a_stopped_server(open_as):
    page = open_as("甲", "search?query=之藏論")
    page.click(".hit")
    expect(page.locator(".text .found")).to_have_text(["之", "藏"])
    press(settled(page), "PageDown")
    expect(page.locator(".text .found")).to_have_text(["論"])
    page.get_by_label("Page", exact=True).fill("卷一 2b")
    press(page, "Enter")
    shows(page, "論收藏")
    letter(settled(page), 0).click()
    page.context.set_offline(True)
    enter(page, "甲")
    tells(page, "does not answer")
    expect(page.locator("#entry")).to_have_value("甲")
    page.context.set_offline(False)
    press(page, "Enter")
    tells(page, "Saved")
    shows(page, "甲收藏")


def test_drawn_boxes(open_as, archive):
    page = open_as("甲", "page")
    marks = page.locator(".whole .mark")
    start, end = corners(marks.nth(2))
    marks.nth(2).click()
    press(page, "Delete")
    shows(page, "鈔書記")
    drag(settled(page), start, end)
    enter(page, "少")
    shows(page, "鈔書少記")
    (left, top), (right, bottom) = corners(settled(page).locator(".whole .mark").nth(5))
    page.get_by_text("Layout").click()
    page.get_by_text("Add a column").click()
    drag(page, (right - 3, bottom - 3), (right + 14, bottom + 60))
    enter(page, "補行")
    shows(page, "補行")
    assert text_of(archive).split()[:2] == ["補行", "鈔書少記卷一"]


def test_a_region_is_drawn_and_read(open_as, archive):
    page, lines = open_as("甲", "page"), text_of(archive).split()
    page.get_by_text("Read a region").click()
    (left, top), _ = corners(page.locator(".whole .mark").nth(6))
    _, (right, bottom) = corners(page.locator(".whole .mark").nth(10))
    drag(page, (left - 8, top - 6), (right + 12, bottom + 6))
    page.get_by_label("Place in the order").select_option("last")
    page.get_by_text("Read it").click()
    expect(page.locator(".column").last).to_have_text(lines[1])
    assert text_of(archive).split() == [lines[0], *lines[2:], lines[1]]


def test_what_an_input_method_leaves_is_not_saved(open_as, archive):
    page = open_as("甲", "page", delay=0)
    letter(page, 0).click()
    for typed, told in {
        "\u3000": "Nothing was typed",
        "chao": "letters",
        "抄1": "抄1",
        "，": "marks",
        "⿰木": "lacks",
    }.items():
        enter(page, typed)
        tells(page, told)
        press(page, "Escape")
    method = page.context.new_cdp_session(page)
    method.send("Input.imeSetComposition", {"text": "抄", "selectionStart": 1, "selectionEnd": 1})
    method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    method.send("Input.insertText", {"text": "抄"})
    expect(page.locator("#entry")).to_have_value("抄")
    assert not Log(archive).entries()
    enter(page, "\U000e0100")
    tells(page, "Saved")
    assert text_of(archive).startswith("抄\U000e0100書")


def test_the_choice_outlives_a_save_and_a_refusal(open_as, archive):
    first, second = open_as("甲", "page"), open_as("乙", "page")
    letter(first, 0).click()
    enter(first, "抄")
    letter(first, 2).click()
    settled(first)
    enter(first, "少")
    shows(first, "抄書少")
    letter(second, 1).click()
    enter(second, "晝")
    letter(second, 2).click()
    shows(second, "抄晝少")
    letter(settled(first), 1).click()
    enter(first, "畫")
    tells(first, "now reads 晝")
    expect(first.locator("#entry")).to_have_value("畫")
    expect(first.locator(".text .selected")).to_have_text("晝")
    press(first, "Enter")
    shows(first, "抄畫少")


def test_undo_takes_back_the_last_step_and_shows_one_that_is_out_of_sight(open_as, archive):
    first, second = open_as("甲", "page"), open_as("乙", "page?book=鈔書&name=page-2")
    letter(second, 0).click()
    enter(second, "倫")
    first.get_by_text("Mark as checked").dblclick()
    expect(first.locator(".status")).to_contain_text("checked by 甲")
    expect(settled(first).locator("#notice")).to_have_text("Saved")
    press(settled(second), "PageUp")
    second.get_by_role("button", name="Confirm").click()
    expect(second.locator(".status")).to_contain_text("confirmed by 乙")
    press(second, "Control+z")
    tells(second, "Undone: the confirmation")
    press(settled(second), "Control+z")
    expect(second.locator("#step")).to_contain_text("論 → 倫")
    assert text_of(archive, "page-2").startswith("倫")
    press(second, "Control+z")
    tells(second, "Undone: 論 → 倫")
    assert text_of(archive, "page-2").startswith("論")


def test_only_a_doubt_that_was_seen_is_answered(open_as, archive):
    page = open_as("甲", "doubt")
    answers = lambda: press(page, "Alt+1", "Enter", "Enter"), page.locator(".choices button").first.dblclick
    for count, answer in enumerate(answers, 1):
        expect(page.locator(".doubt.seen")).to_be_visible()
        answer()
        expect(page.locator("#counts")).to_contain_text(f"{count} checked")
        expect(settled(page).locator(".doubt.seen")).to_be_visible()
        assert len(Log(archive).entries()) == count
    enter(page, "，")
    tells(page, "Nothing was saved")
    assert len(Log(archive).entries()) == 2


def test_grids(open_as, archive):
    page = open_as("甲", "character?char=之", viewport={"width": 700, "height": 460})
    press(page, "Enter")
    tells(page, "Nothing is selected")
    last = page.locator(".tile").last
    last.click()
    scrolled = page.locator(".grid").evaluate("grid => grid.scrollTop")
    press(page, "Delete", "Delete")
    expect(last).to_have_class(re.compile("deleted"))
    assert settled(page).locator(".grid").evaluate("grid => grid.scrollTop") == scrolled > 0
    page.locator(".tile").first.click()
    page.locator(".grid").evaluate("grid => grid.scrollTo(0, 9999)")
    press(page, "Delete")
    tells(page, "out of sight")
    assert len(Log(archive).entries()) == 1
    page.locator(".tile").nth(1).click()
    enter(page, "蓋")
    expect(page.locator("h2")).to_contain_text("look-alikes of 蓋")
    press(page, "=")
    expect(page.locator("h2")).to_contain_text("look like the 蓋")
    press(settled(page), "Enter")
    tells(page, "Nothing is selected")
    assert [[edit.glyphs[0][0] for edit in entry.edits] for entry in Log(archive).entries()[1:]] == [["蓋", "蓋"]]


def test_every_difference_is_shown_counted_and_answered_in_its_place(app, archive, tmp_path, open_as):
    text = "".join(sample(number)[1] for number in range(1, 4)).replace("其硯", "其石硯").replace("朱點", "丹點")
    (tmp_path / "e.txt").write_text(text, "utf-8")
    wenyuan("collate", archive, "--transcript", tmp_path / "e.txt", "--out", tmp_path / "out")
    app.change("check")
    page = open_as("甲", "difference")
    kinds = page.get_by_label("Kind")
    expect(kinds).to_contain_text("not aligned (1)")
    kinds.select_option("only in transcript")
    expect(page.locator("#count")).to_have_text("1 of 1")
    expect(page.locator(".doubt.seen .choices button")).to_have_text(["1nothing", "2石"])
    enter(page, "端")
    expect(page.locator(".doubt")).to_contain_text("No difference of this kind")
    assert "其端硯" in text_of(archive)
    page.get_by_label("Kind").select_option("not aligned")
    expect(page.locator(".doubt.seen .choices")).to_be_visible()
    press(page, "Enter")
    expect(page.locator("#count")).to_have_text("0 of 0")
    assert app.server.bench.team.progress()["pages_checked"] == 1


def test_the_book_and_the_language_are_kept_and_a_removed_user_is_told(open_as, archive):
    page = open_as("甲", "doubt", locale="zh-TW")
    expect(page.locator("nav a").first).to_have_text("書庫")
    page.locator("#book").select_option("鈔書")
    page.get_by_label("Language").select_option("zh-Hans")
    page.reload()
    expect(page.locator("#book")).to_have_value("鈔書")
    expect(page.locator("nav a").first).to_have_text("书库")
    Users(archive).remove("甲")
    page.locator("nav a").nth(3).click()
    expect(page.locator("body")).to_contain_text("请打开你的个人链接")


def test_a_character_that_no_font_has_is_shown_from_the_scan(app, open_as):
    app.relabel(app.glyphs()[0], "\U0003fffd")
    page = open_as("甲", "page", delay=0)
    expect(letter(page, 0).locator("img")).to_have_js_property("complete", True)
    assert page.locator(".text img").count() == 1


def test_every_message_has_its_translations():
    folder = ROOT / "wenyuan/review/static"
    scripts = "".join(map(Path.read_text, set(folder.rglob("*.js")) - {folder / "messages.js"}))
    messages = (folder / "messages.js").read_text("utf-8")
    for english in re.findall(r'\bt\(\s*"((?:[^"\\]|\\.)*)"', scripts):
        found = re.search(rf'^  "?{re.escape(english)}"?: \[\s*"(.*?)",\s*"(.*?)",?\s*\]', messages, re.MULTILINE)
        assert found, english
        assert all(
            sorted(re.findall(r"\{\d\}", each)) == sorted(re.findall(r"\{\d\}", english)) for each in found.groups()
        )


_SELECTED_IN_SIGHT = """() => [...document.querySelectorAll("#view .selected[data-key]")].filter((node) => {
  const { left, top, width, height } = node.getBoundingClientRect();
  const there = document.elementsFromPoint(left + width / 2, top + height / 2);
  return there.includes(node);
}).map((node) => node.dataset.key)"""
_KEYS = "Enter Enter Delete Backspace Space Escape ArrowDown ArrowLeft Shift+ArrowDown PageDown * 1 2 = +"
_KEYS += " Alt+1 Alt+2 Alt+3 Alt+7"


@pytest.mark.parametrize("seed", range(2))
def test_random_keys_and_clicks_change_only_what_was_selected_and_in_sight(open_as, archive, seed):
    rng, page = (
        random.Random(seed),
        open_as("甲", ("page", "character?char=之")[seed], delay=0.02, viewport={"width": 900, "height": 500}),
    )
    changed = []

    def note(request):
        if request.url.endswith("api/correct?"):
            changed.extend(
                f"{each['book']}/{each['name']}/{','.join(map(str, box))}"
                for each in json.loads(request.post_data)
                for box in each["replaces"]
            )

    page.on("request", note)
    count = 0
    for _ in range(160):
        allowed, draw = page.evaluate(_SELECTED_IN_SIGHT), rng.random()
        if draw < 0.25:
            page.mouse.click(rng.randrange(200, 880), rng.randrange(130, 430), click_count=rng.choice([1, 1, 1, 2]))
        elif draw < 0.35:
            page.mouse.wheel(rng.randrange(-300, 300), rng.randrange(-300, 300))
            page.wait_for_timeout(150)
        elif draw < 0.5:
            enter(page, rng.choice(["甲", "乙丙", "，"]))
            press(settled(page), "Escape") if page.locator("#entry").input_value() else None
        else:
            press(page, rng.choice(_KEYS.split()))
        settled(page)
        assert set(changed) <= set(allowed)
        count += len(changed)
        changed.clear()
    assert count > 3
