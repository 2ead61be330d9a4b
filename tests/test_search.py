import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLE_BOOK, SAMPLE_CORPUS, digitize_here, reprocess_here, wenyuan
from PIL import Image, ImageDraw
from reviewing import reviewing

from wenyuan.archive.corrections import Log
from wenyuan.language.variants import fold, fold_for_search


@pytest.fixture(scope="module")
def app(sample_archive, tmp_path_factory):
    with reviewing(shutil.copytree(sample_archive, tmp_path_factory.mktemp("search") / "archive")) as client:
        yield client


def matches(app, query, **options):
    return [fold(hit["match"]) for hit in app.get("search", query=query, **options)["glyphs"]]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("而後，能讀", ["而後能讀"]),
        ("学者得书", ["學者得書"]),
        ("一家之藏論行", ["一家之藏論行"]),
        ("能讀一字", ["能讀一字"]),
        ("別爲説", ["別為說"]),
        ("學?得", ["學者得"]),
        ("學？得", ["學者得"]),
        ("学者 清晨", ["學者", "清晨"]),
        ("学者 秋日", []),
        ("清晨|学者｜無此語", ["學者", "清晨"]),
        ("秋日 | 学者 清晨", ["學者", "清晨"]),
    ],
)
def test_a_phrase_is_found_across_breaks_and_forms(app, query, found):
    assert matches(app, query) == found


@pytest.mark.parametrize("pair", ["逾踰", "游遊", "修脩", "谥諡", "托託", "秘祕", "里裏", "里裡", "叹歎", "叹嘆"])
def test_old_forms_fold(pair):
    assert len(set(fold_for_search(pair))) == 1


def test_rare_forms_and_descriptions_are_found_and_listed_as_csv(archive):
    with reviewing(archive) as app:
        for glyph, char in zip(app.glyphs(), ["荅", "曰", "皐", "艸", "⿰木目", "⿱木目", "="], strict=False):
            app.relabel(glyph, char)
        assert [len(matches(app, query)) for query in ("答曰", "皋草", "草⿰木目", "⿰木日", "〓")] == [1, 1, 1, 0, 2]
        assert app.get("search", query="⿱木目")["glyphs"][0]["match"] == "⿱木目"
    rows = pd.read_csv(io.StringIO(wenyuan("search", archive, "之|紙墨", "--csv").stdout))
    assert rows.columns[0] == "book" and set(rows.match) == {"之", "紙墨"} and len(rows) > 20


def test_layers_paging_and_matches_on_two_pages(app):
    assert [len(matches(app, "近水", layer=layer)) for layer in ("all", "main", "notes")] == [1, 0, 1]
    every = app.get("search", query="之")
    paged = [
        hit
        for offset in range(0, every["total"], 7)
        for hit in app.get("search", query="之", most=7, offset=offset)["glyphs"]
    ]
    assert paged == every["glyphs"] and every["total"] > 20
    (hit,) = app.get("search", query="之藏論")["glyphs"]
    assert [(part["name"], len(part["boxes"])) for part in hit["parts"]] == [("page-1", 2), ("page-2", 1)]
    assert "no character" in app.get("search", 400, query=" ，?")["error"]


def test_search_by_phrase_and_by_image(archive, tmp_path):
    (hit,) = json.loads(wenyuan("search", archive, "书成之后", "--json").stdout)["matches"]
    assert (hit["book"], hit["page"], hit["line"], hit["leaf"]) == ("鈔書", "page-3", 2, "[卷一 2a]")
    Image.open(SAMPLE_BOOK / "page-3.png").crop(np.add(hit["boxes"][0], (-4, -2, 4, 2)).tolist()).save(
        tmp_path / "a.png"
    )
    found = json.loads(wenyuan("search", archive, "--image", tmp_path / "a.png", "--json").stdout)["matches"]
    assert [each["match"] for each in found[:10]] == ["書"] * 10


@pytest.mark.parametrize("margin", [0, 0.2, 0.4])
def test_a_snip_is_found_whatever_its_margin_holds(app, margin):
    glyphs = [each for each in app.glyphs(2) if each["char"] == "書" and not each["half"]]
    for glyph in glyphs[:3]:
        snip, reach = io.BytesIO(), margin * (glyph["box"][3] - glyph["box"][1])
        Image.open(SAMPLE_BOOK / "page-3.png").crop(np.add(glyph["box"], (-reach, -reach, reach, reach)).tolist()).save(
            snip, "PNG"
        )
        found = app.http.post("/api/image", content=snip.getvalue()).json()["glyphs"]
        assert [each["char"] for each in found[:5]] == ["書"] * 5


def test_documents_are_found(tmp_path, served):
    wenyuan("corpus", "ingest", SAMPLE_CORPUS, "--archive", tmp_path / "texts", env=served)
    phrase = json.loads(SAMPLE_CORPUS.read_text("utf-8").splitlines()[3])["text"][:5]
    found = json.loads(wenyuan("search", tmp_path / "texts", phrase, "--json").stdout)["matches"]
    assert (found[0]["match"], found[0]["before"], "document" in found[0]) == (phrase, "", True)


def test_the_index_follows_the_archive_and_can_be_lost(archive, tmp_path):
    with reviewing(archive) as app:
        app.relabel(app.glyphs()[0], "𠀀")
        early = Log(archive).path.read_bytes()
        (tmp_path / "一").mkdir()
        shutil.copy(SAMPLE_BOOK / "page-3.png", tmp_path / "一")
        digitize_here(archive, tmp_path / "一")
        assert app.get("search", query="书成之后")["total"] == 2
        assert app.get("search", query="书成之后", book="一")["total"] == 1
        assert app.get("session")["books"] == ["一", "鈔書"]
        reprocess_here(archive, "classical-mqdf")
        app.relabel(app.get("page", book="鈔書", name="page-1")["glyphs"][1] | {"book": "鈔書", "name": "page-1"}, "𠀁")
        shutil.rmtree(archive / "index")
        assert matches(app, "𠀀𠀁") == ["𠀀𠀁"]
        Log(archive).path.write_bytes(early)
        assert (matches(app, "𠀀𠀁"), matches(app, "𠀀")) == ([], ["𠀀"])
    for file in (archive / "index").iterdir():
        file.write_bytes(b"damaged" * 1000)
    assert json.loads(wenyuan("search", archive, "𠀀", "--json").stdout)["total"] == 1


def test_a_correction_brings_the_same_reading_forward_and_undo_puts_it_back(archive):
    def offered():
        return "".join(glyph["char"] for glyph in app.get("doubts")["glyphs"])

    with reviewing(archive) as app:
        before = offered()
        for glyph in app.get("character", char="書")["glyphs"][-2:]:
            app.relabel(glyph, "晝")
        assert offered()[:10].count("書") > before[:10].count("書")
        app.retrace("undo")
        app.retrace("undo")
        assert offered() == before


def test_unread_ink_brings_the_nearest_glyph_forward(tmp_path):
    image = Image.open(SAMPLE_BOOK / "page-1.png").convert("L")
    ImageDraw.Draw(image).circle((845, 900), 24, fill=0)
    image.save(tmp_path / "blotted.png")
    digitize_here(tmp_path / "archive", tmp_path / "blotted.png")
    with reviewing(tmp_path / "archive") as app:
        boxes = np.array([glyph["box"] for glyph in app.glyphs()])
        nearest = boxes[np.hypot(*((boxes[:, :2] + boxes[:, 2:]) / 2 - (845, 900)).T).argmin()].tolist()
        assert nearest in [glyph["box"] for glyph in app.get("doubts", most=4)["glyphs"]]
