import json

import cv2
import numpy as np
import pytest
from conftest import SAMPLE_BOOK, sample, shared, wenyuan
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from rapidfuzz.distance import Levenshtein

from wenyuan.export.text import page_text
from wenyuan.layout import morphology, notes
from wenyuan.layout.blots import find_blots
from wenyuan.layout.seams import cut_pieces
from wenyuan.models import load_model
from wenyuan.reading.finish import finish_pages
from wenyuan.reading.stages import draft_pages
from wenyuan.synthesis.pages import horizontal_page, sample_pen, vertical_page

PAGE, TEXT = sample(4)


def read(image, model="classical", direction=None):
    model = load_model(model)
    return finish_pages(draft_pages([lambda: np.ascontiguousarray(image)], model, direction), model)[0]


def assert_reads(page, text, errors=3):
    assert Levenshtein.distance(page.text, text) <= errors, page.text


@pytest.fixture(scope="module")
def clean():
    return read(PAGE)


@pytest.fixture(scope="module")
def pen(clean):
    """Writes with glyphs cut from the sample page."""
    body = [glyph for glyph in clean.glyphs if not glyph.note]
    return sample_pen(
        {each.char: 255 - PAGE[each.box.top : each.box.bottom, each.box.left : each.box.right] for each in body}
    )


def test_columns_notes_and_boxes(clean):
    assert_reads(clean, TEXT)
    assert "水火二者最為大患(近水則生蟲/近火則可危)不可不防" in page_text(clean, mark_notes=True)
    covered = np.zeros(PAGE.shape, bool)
    for glyph in clean.glyphs:
        covered[glyph.box.top : glyph.box.bottom, glyph.box.left : glyph.box.right] = True
        assert glyph.candidates[0][0] == glyph.char
        assert 0 <= glyph.confidence <= 1
    assert covered.mean() < 0.3
    assert (
        cv2.erode(255 - PAGE, np.ones((3, 3)))[120:-120, 125:-125].astype(bool)[~covered[120:-120, 125:-125]].sum() < 20
    )


@pytest.mark.parametrize(
    ("centre", "lines", "expected", "kind"),
    [
        (50, [0] * 7, "一二三四五六七", 0),
        (30, [0] * 7, "一二四五三六七", 1),
        (66, [0] * 7, "一二五三四六七", 2),
        (66, [0, 0, 0, 0, 1, 1, 1], "一二三四五六七", 0),
    ],
)
def test_a_glyph_off_the_axis_does_not_part_a_note(centre, lines, expected, kind):
    boxes = np.array([(0, across - 10, 20, across + 10) for across in (25, 25, 75, centre, 25, 75, 50)])
    order, kinds = notes.rejoin(np.array(lines), np.array([1, 1, 2, 0, 1, 2, 0]), boxes)
    assert "".join("一二三四五六七"[place] for place in order) == expected
    assert kinds[expected.index("四")] == kind


def test_the_statistical_recognizer_reads_pages_too():
    assert_reads(read(PAGE, "classical-mqdf"), TEXT, errors=8)


@pytest.mark.parametrize("degrees", [-5, 1.5, 5])
def test_skew(clean, degrees):
    turn = cv2.getRotationMatrix2D((500, 600), degrees, 1) + [[0, 0, 60], [0, 0, 60]]
    page = read(cv2.warpAffine(PAGE, turn, np.add(PAGE.shape[::-1], 120), borderValue=255))
    assert_reads(page, TEXT)
    assert page.skew == pytest.approx(-degrees, abs=0.2)
    centres = [np.reshape(each.glyphs[0].box, (2, 2)).mean(0) for each in (clean, page)]
    assert np.allclose(turn @ [*centres[0], 1], centres[1], atol=4)


@pytest.mark.parametrize("pixels", [25, 250])
def test_character_sizes(pixels):
    scale = pixels / 52
    assert_reads(read(cv2.resize(PAGE, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)), TEXT, errors=5)


def test_shaded_paper_show_through_and_a_dark_border():
    reverse = cv2.GaussianBlur(cv2.resize(sample(2)[0], PAGE.shape[::-1])[:, ::-1], (0, 0), 1.5) / 255
    scan = (0.15 + 0.85 * PAGE / 255) * (0.72 + 0.28 * reverse) * np.linspace(150, 240, PAGE.shape[1])
    assert_reads(read(np.pad(scan.astype(np.uint8), ((70, 0), (0, 90)), constant_values=12)), TEXT)


def test_a_rubbing_reads_as_its_positive(clean):
    assert read(255 - PAGE).text == clean.text


def test_red_ink_is_its_own_layer_and_a_seal_hides_nothing(pen):
    red = np.full(PAGE.shape, 255, np.uint8)
    note = vertical_page(["後之得此書者"], pen, 40, ruled=False)[70:-70, 80:-80]
    red[650 : 650 + len(note), 800 : 800 + note.shape[1]] = note
    cv2.rectangle(red, (250, 150), (520, 420), 0, 14)
    page = read(np.dstack([PAGE, np.minimum(PAGE, red), np.minimum(PAGE, red)]))
    assert_reads(page, TEXT)
    assert [line.text for line in page.lines if line.region == "red"] == ["後之得此書者"]


def test_a_whole_leaf_keeps_its_centre_strip_out_of_the_text(pen):
    columns = [
        "藏書之室宜高而明南北有",
        "窗以通風氣水火二者最為",
        "大患不可不防有來求觀者",
        "當欣然與之不可深閉固拒",
    ] * 2
    page = read(vertical_page(columns, pen, strip="藏書"))
    assert_reads(page, "\n".join(columns) + "\n", errors=1)
    assert [line.text[:2] for line in page.lines if line.region == "strip"] == ["藏書"]


def test_two_tiers_are_read_top_then_bottom():
    other, text = sample(1)
    assert_reads(read(np.vstack([PAGE[:, :1000], other[:, :1000]])), TEXT + text, errors=5)


def test_table_cells_are_not_merged(pen):
    image = vertical_page(["藏書之室 南北有窗", "水火二者 不可不防", "每歲秋日 天氣晴和", "後之得此 幸念其成"], pen)
    image[320:322, 96:-96] = 0
    assert read(image).text.split() == [
        "藏書之室",
        "南北有窗",
        "水火二者",
        "不可不防",
        "每歲秋日",
        "天氣晴和",
        "後之得此",
        "幸念其成",
    ]


def test_horizontal_text_is_detected_and_can_be_forced(pen):
    lines = ["藏書之室宜高而明南北有窗以通風氣", "有來求觀者當欣然與之不可深閉固拒", "後之得此書者幸念其成之不易"]
    image = horizontal_page(lines, pen, spacing=0.12)
    assert read(image).direction == "horizontal"
    assert_reads(read(image), "\n".join(lines) + "\n", errors=1)
    assert read(image, direction="vertical").direction == "vertical"


def empty_frame():
    return vertical_page([" " * 20] * 8, None)


def speckled():
    return np.where(np.random.default_rng(0).random((900, 600)) < 0.01, 0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "image",
    [
        np.full((900, 600), 255),
        np.zeros((900, 600)),
        np.zeros((1, 1)),
        np.zeros((3, 900)),
        empty_frame(),
        speckled(),
        215 + PAGE // 8,
    ],
    ids=["white", "black", "pixel", "sliver", "frame", "specks", "show-through"],
)
def test_no_text_is_invented(image):
    assert read(image.astype(np.uint8)).text == ""


def test_a_blot_is_reported_as_unread():
    image = PAGE.copy()
    cv2.circle(image, (845, 900), 24, 0, -1)
    page = read(image)
    assert_reads(page, TEXT)
    assert any(box.left < 845 < box.right and box.top < 900 < box.bottom for box in page.unread)


def test_a_gloss_beside_a_column_leaves_it_whole_and_is_reported(pen):
    columns = ["藏書之室宜高而明", "南北有窗以通風氣", "水火二者最為大患", "有來求觀者當欣然"]
    image, gloss = vertical_page(columns, pen, ruled=False), 255 - pen("書", 26)
    image[250 : 250 + len(gloss), 250 : 250 + gloss.shape[1]] = gloss
    page = read(image)
    assert page.text.split() == columns
    assert any(box.left < 260 < box.right and box.top < 260 < box.bottom for box in page.unread)


def test_a_strip_that_the_fold_has_halved_stays_out_of_the_text(pen):
    columns = ["藏書藏書藏書", "南北有窗以通風氣", "水火二者最為大患", "有來求觀者當欣然", "大患不可不防有來"]
    assert read(vertical_page(columns, pen, ruled=False)[:, :-140]).text.split() == columns[1:]


def test_a_seam_goes_round_interlocking_strokes():
    band = np.array(
        [[1, 1, 1, 0, 1, 1], [1, 1, 0, 0, 1, 1], [1, 1, 0, 1, 1, 1], [1, 0, 0, 1, 1, 1], [1, 0, 1, 1, 1, 1]], np.uint8
    )
    labels, pieces, cuts = cut_pieces(band, 2)
    assert pieces[:, 4].tolist() == [9, 14]
    assert not cuts.any()
    assert labels[0, 2] == 1 and labels[4, 2] == 2


def test_read_writes_text_and_overlays_and_goes_on_past_a_bad_page(tmp_path):
    (tmp_path / "bad.png").write_bytes(b"")
    result = wenyuan(
        "read", tmp_path / "bad.png", SAMPLE_BOOK, "--out", tmp_path / "a", "--overlay", "--workers", 2, code=3
    )
    assert "bad.png: the file is empty" in result.stderr
    assert Image.open(tmp_path / "a" / "page-1.overlay.png").height >= 1000
    alone = wenyuan("read", SAMPLE_BOOK, "--workers", 1).stdout
    assert alone == "".join((tmp_path / "a" / f"page-{number}.txt").read_text("utf-8") + "\n" for number in range(1, 5))
    assert json.loads(wenyuan("evaluate", SAMPLE_BOOK, tmp_path / "a", "--json").stdout)["accuracy"] >= 0.98


def test_real_manuscript_pages():
    from wenyuan.export.evaluation import compare

    paths = sorted(shared("pages/siku/learn").glob("*.tif"))[30:35]
    model = load_model("classical")
    pages = finish_pages(
        draft_pages([lambda path=path: np.asarray(Image.open(path).convert("L")) for path in paths], model), model
    )
    truths = {path.stem: path.with_suffix(".gt.txt").read_text("utf-8") for path in paths}
    assert compare(truths, {path.stem: page.text for path, page in zip(paths, pages, strict=True)})["accuracy"] > 0.93


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=24), elements=st.booleans(), fill=st.nothing()))
def test_blots_agree_with_opencv(ink):
    blots = find_blots(ink.view(np.uint8))
    expected = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:]
    assert sorted(np.transpose(blots[:5]).tolist()) == sorted(expected.tolist())
    assert np.array_equal(blots.mask(blots.area > 0), ink)


@pytest.mark.parametrize("window", [(1, 1), (3, 1), (1, 7), (5, 13), (41, 3)])
def test_morphology_agrees_with_counting(window):
    mask = (np.random.default_rng(0).random((30, 40)) < 0.97).view(np.uint8)
    whole = (morphology.count(mask, *window) == window[0] * window[1]).view(np.uint8)
    assert (morphology.grown(1 - mask, *window) == (morphology.count(1 - mask, *window) > 0)).all()
    assert (morphology.opened(mask, *window) == (morphology.count(whole, *window) > 0)).all()
