"""The editor's view and the reading edition, in Chromium."""

import docx
import pytest
from browsing import enter, needs_chromium, press, settled
from conftest import reprocess_here
from lxml import etree, html
from playwright.sync_api import expect

from wenyuan.archive.reader import Archive
from wenyuan.export.formats import export

pytestmark = needs_chromium


def test_punctuation_a_heading_and_a_label_are_edited_and_stand_once_after_a_reprocess(open_as, archive, tmp_path):
    page = open_as("甲", "edition")
    page.locator(".letter").nth(11).click()
    press(page, "Shift+ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown", "2")
    expect(page.locator(".running .heading").last).to_contain_text("古之學者")
    press(page, "ArrowDown", "ArrowDown", "!", "]")
    expect(page.locator(".running i.checked").filter(has_text="！」")).to_have_count(1)
    press(page, "@")
    enter(page, "卷九 7b")
    expect(page.get_by_label("Leaf")).to_have_attribute("placeholder", "卷九 7b")
    press(settled(page), "PageDown")
    expect(page.get_by_label("Leaf")).to_have_attribute("placeholder", "卷九 8a")
    reprocess_here(archive, from_scans=True)
    for format in ("html", "docx", "tei", "mandoku"):
        export(Archive(archive), format, tmp_path)
    web, tei = html.parse(str(tmp_path / "鈔書.html")), etree.parse(tmp_path / "鈔書.xml")
    paragraphs = docx.Document(tmp_path / "鈔書.docx").paragraphs
    mandoku = (tmp_path / "鈔書/鈔書_009.txt").read_text("utf-8")
    texts = (
        web.find(".//main").text_content(),
        "".join(each.text for each in paragraphs),
        "".join(tei.getroot().itertext()),
        mandoku,
    )
    assert [text.count("得書！」") for text in texts] == [1] * 4
    assert [each.text_content() for each in web.iterfind(".//h4")] == ["古之學者"]
    assert [each.text for each in paragraphs if each.style.name == "Heading 3"] == ["古之學者"]
    assert ["".join(each.itertext()) for each in tei.iterfind(".//{*}div/{*}div/{*}div/{*}head")] == ["古之學者"]
    assert mandoku.count("**** 古之學者¶") == mandoku.count("<pb:鈔書_009-7b>") == texts[1].count("〔卷九 7b〕") == 1
    assert len(web.xpath("//*[@data-label='卷九 7b']")) == len(tei.findall(".//{*}pb[@n='卷九 7b']")) == 1


def test_marks_are_removed_and_checked_and_paragraphs_broken_and_joined(open_as):
    page = open_as("甲", "edition")
    paragraphs, automatic = page.locator(".running p"), page.locator(".running i:not(.checked):not(:empty)")
    before = paragraphs.count(), automatic.count()
    page.locator(".letter").nth(12).click()
    press(page, "ArrowLeft", "Backspace")
    expect(automatic).to_have_count(before[1] - 1)
    press(page, "Enter")
    expect(paragraphs).to_have_count(before[0] + 1)
    press(page, "Enter", "=")
    expect(automatic).to_have_count(0)
    expect(paragraphs).to_have_count(before[0])


@pytest.fixture
def edition(visit, archive, tmp_path):
    export(Archive(archive), "html", tmp_path)
    return lambda width, height: visit((tmp_path / "鈔書.html").as_uri(), viewport={"width": width, "height": height})


def test_columns_scroll_and_the_place_outlives_a_switch(edition):
    page = edition(700, 330)
    main, first, last = page.locator("main"), page.locator("main h2"), page.locator("main p").last
    page.mouse.move(500, 200)
    page.mouse.wheel(0, 300)
    expect(first).not_to_be_in_viewport()
    press(page, "Home")
    expect(first).to_be_in_viewport()
    press(page, "PageDown")
    assert main.evaluate("main => main.scrollLeft") < -300
    press(page, "End")
    expect(last).to_be_in_viewport()
    page.get_by_role("link", name="論校讎第三").click()
    page.get_by_label("Vertical").uncheck()
    expect(page.locator("h3", has_text="論校讎第三")).to_be_in_viewport()


def test_the_editions_own_search_and_copying_with_the_citation(edition):
    page = edition(1000, 600)
    for query, count in {"学者得书甚难": "1 / 1", "能讀一字": "1 / 1", "清晨|秋日": "1 / 2", "無此語": "0 / 0"}.items():
        press(page, "Control+f")
        enter(page, query)
        expect(page.locator("#count")).to_have_text(count)
    copied = page.evaluate(
        """() => {
          getSelection().selectAllChildren(document.querySelectorAll("h3")[2]);
          const event = new ClipboardEvent("copy", { clipboardData: new DataTransfer() });
          document.dispatchEvent(event);
          return event.clipboardData.getData("text/plain");
        }"""
    )
    assert copied == "論校讎第三\n——《鈔書》[卷一 2a]"


def test_on_a_phone_the_contents_and_every_switch_are_one_tap_away(edition):
    page = edition(375, 667)
    page.get_by_text("☰").click()
    for each in (*page.locator(".switches label").all(), page.locator("nav a.juan")):
        expect(each).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="論收藏第四").click()
    expect(page.locator("h3").last).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
