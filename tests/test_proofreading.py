import functools
import json
import os
import shutil
import threading
import time
from dataclasses import replace

import httpx
import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLE_BOOK, digitize_here, reprocess_here, sample, wenyuan
from PIL import Image, ImageDraw

from wenyuan.archive.corrections import Edit, Log, apply
from wenyuan.archive.reader import Archive
from wenyuan.archive.store import Store
from wenyuan.export.formats import export
from wenyuan.models import Model, load_model
from wenyuan.review import queries
from wenyuan.review.index import Index
from wenyuan.review.server import ReviewServer
from wenyuan.review.views import Views
from wenyuan.training.learning import lessons
from wenyuan.training.learning.alignment import Aligner
from wenyuan.training.learning.transcripts import read_transcript
from wenyuan.training.sets import read_set

TRUTH = "".join(sample(number)[1] for number in range(1, 5)).replace("\n", "")
COLUMN = np.array([[0, top, 10, top + 10] for top in (0, 10, 20)])


@pytest.fixture
def archive(sample_archive, tmp_path):
    return shutil.copytree(sample_archive, tmp_path / "archive")


def text_of(archive, page="page-1"):
    return Archive(archive).reading("鈔書", page).page.text


def after(boxes, replaces, glyphs):
    return [slot.char or slot.source for slot in apply(np.array(boxes), [Edit("", "", replaces, glyphs)], True)]


def test_edits_relabel_delete_split_merge_and_insert():
    first, second, third = COLUMN.tolist()
    assert after(COLUMN, [second], [("甲", second)]) == [0, "甲", 2]
    assert after(COLUMN, [second], []) == [0, 2]
    assert after(COLUMN, [second], [("甲", [0, 10, 10, 15]), ("乙", [0, 15, 10, 20])]) == [0, "甲", "乙", 2]
    assert after(COLUMN, [second, third], [("甲", [0, 10, 10, 30])]) == [0, "甲"]
    assert after(COLUMN, [], [("甲", [0, 19, 10, 23])]) == [0, 1, "甲", 2]
    assert after([], [], [("甲", first)]) == ["甲"]


def test_an_edit_still_applies_when_the_cuts_change():
    second = COLUMN[1].tolist()
    assert after([[0, 0, 10, 9], [1, 10, 10, 14], [0, 15, 9, 21], [0, 22, 10, 30]], [second], [("甲", second)]) == [
        0,
        "甲",
        3,
    ]
    assert after(COLUMN + 1, [], [("甲", second)]) == [0, "甲", 2]


def test_corrections_survive_a_torn_log_and_reprocessing_and_reach_exports(archive, tmp_path):
    box = Archive(archive).reading("鈔書", "page-1").page.glyphs[0].box
    Log(archive).path.write_text('{"id": "torn", "edi')
    Log(archive).add([Edit("鈔書", "page-1", [box], [("𠀀", box)])])
    reprocess_here(archive, "classical-mqdf")
    for format, name in {"txt": "鈔書/page-1.txt", "alto": "鈔書/page-1.xml", "tei": "鈔書.xml"}.items():
        export(Archive(archive), format, tmp_path / format)
        assert "𠀀書小" in (tmp_path / format / name).read_text("utf-8")
    before = Log(archive).path.read_bytes()
    Log(archive).undo()
    assert Log(archive).path.read_bytes().startswith(before)
    assert "𠀀" not in text_of(archive)


@pytest.mark.parametrize(
    ("query", "match"),
    [
        ("而後，能讀", "而後能讀"),
        ("学者得书", "學者得書"),
        ("一家之藏論行", "一家之藏論行"),
        ("能讀一字", "能讀一字"),
        ("別爲説", "別為說"),
    ],
    ids=["column", "simplified", "page", "around a note", "variants"],
)
def test_a_phrase_is_found_across_breaks_and_forms(sample_archive, query, match):
    from wenyuan.language.variants import fold

    assert [fold(hit["match"]) for hit in Views(Index(Archive(sample_archive))).search(query)["glyphs"]] == [match]


def test_search_by_phrase_and_by_image(sample_archive, tmp_path):
    (hit,) = json.loads(wenyuan("search", sample_archive, "书成之后", "--json").stdout)["matches"]
    assert (hit["book"], hit["page"], hit["line"]) == ("鈔書", "page-3", 2)
    Image.open(SAMPLE_BOOK / "page-3.png").crop(np.add(hit["boxes"][0], (-4, -2, 4, 2)).tolist()).save(
        tmp_path / "a.png"
    )
    found = json.loads(wenyuan("search", sample_archive, "--image", tmp_path / "a.png", "--json").stdout)["matches"]
    assert [each["match"] for each in found[:10]] == ["書"] * 10


def test_alignment_labels_misreadings_and_reports_the_rest():
    page = TRUTH[100:200]
    read = page[:10] + "龍" + page[11:40] + "天地玄黃宇宙洪荒" + page[48:70] + page[71:]
    found = Aligner(TRUTH).align(read)
    assert found.truth == page
    assert found.labels[10] == page[10]
    assert not found.labels.keys() & set(range(40, 48))
    assert [each.kind for each in found.differences] == ["differs", "not aligned", "only in transcript"]
    assert Aligner(TRUTH).align("天地玄黃宇宙洪荒日月盈昃辰宿列張") is None


def test_every_form_of_transcript_gives_the_same_text(sample_archive, tmp_path):
    (tmp_path / "a.txt").write_text("#+TITLE: 題\n<pb:KR_1a>¶\n　子曰：「學(而時/習)&KR0001;[木*目]。」¶", "utf-16")
    assert read_transcript(tmp_path / "a.txt") == "子曰學而時習〓〓"
    assert read_transcript(SAMPLE_BOOK) == TRUTH
    export(Archive(sample_archive), "page", tmp_path / "page")
    assert read_transcript(tmp_path / "page") == "".join(
        each.page.text for each in Archive(sample_archive).readings()
    ).replace("\n", "")


def test_learning_teaches_a_character_that_the_model_lacks(archive, tmp_path):
    full = load_model("classical")
    kept = np.array(full.recognizer.characters) != "書"
    arrays = {name: getattr(full.recognizer, name)[kept] for name in ("prototypes", "log_priors", "extents")}
    characters = [each for each in full.recognizer.characters if each != "書"]
    Model(replace(full.recognizer, characters=characters, **arrays), full.language).save(tmp_path / "base")
    (tmp_path / "e.txt").write_text("序言在前" + TRUTH.replace("朱點", "丹點")[30:] + "後記", "utf-8")
    options = ["--transcript", tmp_path / "e.txt", "--model", tmp_path / "base", "--glyphs", tmp_path / "g.parquet"]
    out = wenyuan("learn", archive, *options, "--out", tmp_path / "m").stdout
    assert "added 1 character" in out
    assert "held-out" in out
    collation = pd.read_csv(tmp_path / "m.collation.csv")
    assert ["differs", "朱", "丹"] in collation[["kind", "scan", "transcript"]].values.tolist()
    assert sum(each.char == "之" for each in read_set(tmp_path / "g.parquet")) > 20
    store = Store(archive)
    for name in ("base", "m"):
        model = str(tmp_path / name)
        assert reprocess_here(store.path, model)[1].pages_reread == 4
        assert ("藏書之室" in text_of(archive, "page-4")) == (name == "m")

    (tmp_path / "e.txt").write_text("天地玄黃宇宙洪荒" * 50, "utf-8")
    assert (
        "another text"
        in wenyuan("learn", archive, "--transcript", tmp_path / "e.txt", "--out", tmp_path / "n", code=2).stderr
    )
    assert not (tmp_path / "n").exists()


def test_corrections_alone_teach_a_form_and_spoil_nothing(archive, tmp_path):
    edits = [
        Edit("鈔書", each.name, [glyph.box], [("畫", glyph.box)])
        for each in Archive(archive).readings()
        for glyph in each.page.glyphs
        if glyph.char == "書" and each.name in ("page-1", "page-2")
    ]
    Log(archive).add(edits)
    before, opened = text_of(archive, "page-4"), Archive(archive)
    lessons.learn(load_model(), lessons.with_features(opened, list(lessons.gather(opened, None, None)))).save(
        tmp_path / "m"
    )
    store, model = Store(archive), str(tmp_path / "m")
    assert reprocess_here(store.path, model)[1].pages_reread == 4
    assert text_of(archive, "page-4").replace("畫", "書") == before != text_of(archive, "page-4")


@pytest.fixture
def app(archive):
    with ReviewServer(Views(Index(Archive(archive))), 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_server_answers_only_its_own_pages(app, archive):
    edit = [{"page": 0, "replaces": [], "glyphs": [["甲", [1, 1, 9, 9]]]}]
    with httpx.Client(base_url=app, trust_env=False) as client:
        assert client.get("/api/progress", headers={"Host": "elsewhere.example"}).status_code == 403
        assert client.post("/api/correct", json=edit, headers={"Origin": "http://elsewhere.example"}).status_code == 403
        assert client.get("/%2e%2e/server.py").status_code == 404
        assert client.get("/picture?page=-1").status_code == client.get("/picture?page=archive.json").status_code == 400
        assert client.post("/api/correct", json=[edit[0] | {"glyphs": [["甲", [9, 9, 1, 1]]]}]).status_code == 400
        assert not Log(archive).entries()
        assert client.post("/api/correct", json=edit).json()["checked"] == 1
    assert "甲" in text_of(archive)


def test_a_correction_brings_the_same_reading_forward_and_undo_puts_it_back(archive):
    views = Views(index := Index(Archive(archive)))
    places = np.flatnonzero(index.glyphs["char"] == index.code("書"))

    def rank():
        return queries.doubtful(index, len(index.glyphs)).tolist().index(places[-1])

    before, glyph = rank(), views.glyph(places[0])
    views.correct([{"page": glyph["page"], "replaces": [glyph["box"]], "glyphs": [["晝", glyph["box"]]]}])
    assert rank() < before - 10
    views.undo()
    assert rank() == before


def test_unread_ink_brings_the_nearest_glyph_forward(tmp_path):
    image = Image.open(SAMPLE_BOOK / "page-1.png").convert("L")
    ImageDraw.Draw(image).circle((845, 900), 24, fill=0)
    image.save(tmp_path / "blotted.png")
    digitize_here(tmp_path / "archive", tmp_path / "blotted.png")
    index = Index(Archive(tmp_path / "archive"))
    boxes = index.glyphs["box"]
    nearest = np.hypot(*((boxes[:, :2] + boxes[:, 2:]) / 2 - (845, 900)).T).argmin()
    assert index.glyphs["confidence"][nearest] > np.sort(index.glyphs["confidence"])[5]
    assert nearest in queries.doubtful(index, 3)


def delayed(view):
    @functools.wraps(view)
    def answer(*arguments, **options):
        time.sleep(0.2)
        return view(*arguments, **options)

    return answer


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_proofreading_in_a_browser(app, archive, monkeypatch):
    from playwright.sync_api import expect, sync_playwright

    # Views arrive late, as on a busy machine, so that keys are pressed while one is on its way.
    for name in ("similar", "characters", "page"):
        monkeypatch.setattr(Views, name, delayed(getattr(Views, name)))
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags, chromium_sandbox=os.geteuid() != 0
        )
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))

        def enter(text, checked):
            page.keyboard.insert_text(text)  # as an input method commits it
            page.keyboard.press("Enter")
            expect(page.locator("#counts")).to_contain_text(f"{checked} checked")

        page.goto(app)
        second = page.locator(".choices button").nth(1).inner_text()[-1]
        page.keyboard.press("2")
        expect(page.locator("#counts")).to_contain_text("1 checked")
        assert Log(archive).entries()[0]["edits"][0]["glyphs"][0][0] == second
        page.keyboard.press("Control+z")
        expect(page.locator("#counts")).to_contain_text("0 checked")

        page.goto(f"{app}/#character?char=書")
        expect(page.locator("h2")).to_contain_text("書: ")
        for key in ("Space", "ArrowRight", "Space"):
            page.keyboard.press(key)
        enter("<b>", 2)
        expect(page.locator("h2")).to_contain_text("look like the <b>")
        expect(page.locator(".tile b").first).to_have_text("書")
        page.click("#undo")
        expect(page.locator("#counts")).to_contain_text("0 checked")

        page.keyboard.press("/")
        page.keyboard.insert_text("古之学者")
        page.keyboard.press("Enter")
        page.click(".hit")
        expect(page.locator(".text .selected")).to_have_text(list("古之學者"))
        enter("合", 1)
        page.keyboard.press("ArrowDown")
        enter("分開", 3)
        page.keyboard.press("+")
        expect(page.locator("#notice")).to_contain_text("missing")
        enter("添", 4)
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Delete")
        expect(page.locator(".text")).to_contain_text("合分開添甚難")
        assert "\n合分開添甚難" in text_of(archive)
        assert not errors
        browser.close()
