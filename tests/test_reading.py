import json
import shutil

import cv2
import numpy as np
import pytest
from conftest import ROOT, SAMPLE_BOOK, digitize_here, sample, wenyuan
from PIL import Image
from rapidfuzz.distance import Levenshtein

from wenyuan import api
from wenyuan.edition.book import Letter
from wenyuan.export.text import column_text
from wenyuan.pipeline.evaluation import compare, find_readings
from wenyuan.records.errors import InputError
from wenyuan.training.synthesis.pages import horizontal_page, sample_pen, vertical_page

PAGE, TEXT = sample(4)


def read(image, model="auto", direction=None):
    return api.read(np.ascontiguousarray(image), model, direction)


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
    assert "水火二者最為大患(近水則生蟲/近火則可危)不可不防" in [
        column_text([Letter(glyph, 0) for glyph in line.glyphs], mark_notes=True) for line in clean.lines
    ]
    covered = np.zeros(PAGE.shape, bool)
    for glyph in clean.glyphs:
        covered[glyph.box.top : glyph.box.bottom, glyph.box.left : glyph.box.right] = True
        assert glyph.candidates[0][0] == glyph.char
        assert 0 <= glyph.confidence <= 1
    assert covered.mean() < 0.3
    assert (
        cv2.erode(255 - PAGE, np.ones((3, 3)))[120:-120, 125:-125].astype(bool)[~covered[120:-120, 125:-125]].sum() < 20
    )


def test_simplified_print_is_given_to_the_modern_model():
    page = read(np.asarray(Image.open(ROOT / "tests/fixtures/simplified.png")))
    assert page.model == "modern"
    assert page.text.split()[2:4] == ["结果显示约有三成旧书需要修补", "购买纸线与工具共计花费三千元"]


def test_the_statistical_recognizer_reads_pages_too():
    assert_reads(read(PAGE, "classical-mqdf"), TEXT, errors=8)


@pytest.mark.parametrize("degrees", [-14, 1.5, 8])
def test_skew(clean, degrees):
    turn = cv2.getRotationMatrix2D((500, 600), degrees, 1) + [[0, 0, 160], [0, 0, 160]]
    page = read(cv2.warpAffine(PAGE, turn, np.add(PAGE.shape[::-1], 320), borderValue=255))
    assert_reads(page, TEXT)
    assert page.skew == pytest.approx(-degrees, abs=0.2)
    centres = [np.reshape(each.glyphs[0].box, (2, 2)).mean(0) for each in (clean, page)]
    assert np.allclose(turn @ [*centres[0], 1], centres[1], atol=4)


@pytest.mark.parametrize("pixels", [18, 250])
def test_character_sizes(pixels):
    scale = pixels / 52
    assert_reads(read(cv2.resize(PAGE, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)), TEXT, errors=5)


def test_shaded_paper_show_through_and_a_dark_border():
    reverse = cv2.GaussianBlur(cv2.resize(sample(2)[0], PAGE.shape[::-1])[:, ::-1], (0, 0), 1.5) / 255
    scan = (0.15 + 0.85 * PAGE / 255) * (0.72 + 0.28 * reverse) * np.linspace(150, 240, PAGE.shape[1])
    assert_reads(read(np.pad(scan.astype(np.uint8), ((70, 0), (0, 90)), constant_values=12)), TEXT)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_page_is_read_upright_and_keeps_its_own_coordinates(clean, turns):
    page = read(np.rot90(PAGE, turns))
    assert_reads(page, clean.text, errors=1)
    assert page.skew % 360 == pytest.approx(-90 * turns % 360, abs=0.3)
    first = np.zeros(PAGE.shape, bool)
    first[
        clean.glyphs[0].box.top : clean.glyphs[0].box.bottom, clean.glyphs[0].box.left : clean.glyphs[0].box.right
    ] = 1
    left, top, right, bottom = page.glyphs[0].box
    assert np.rot90(first, turns)[top:bottom, left:right].mean() > 0.75


def keystoned():
    height, width = PAGE.shape
    corners = np.float32([(0, 0), (width, 0), (0, height), (width, height)])
    narrowed = corners + np.float32([(0.13 * width, 0), (-0.13 * width, 0), (0, 0), (0, 0)])
    return cv2.warpPerspective(PAGE, cv2.getPerspectiveTransform(corners, narrowed), (width, height), borderValue=255)


def bent():
    rows, columns = np.indices(PAGE.shape, np.float32)
    return cv2.remap(PAGE, columns + 40 * np.sin(rows / 400), rows, cv2.INTER_LINEAR, borderValue=255)


def watermarked(colour):
    mark = np.full((*PAGE.shape, 3), 255, np.uint8)
    for y in (300, 650, 1000):
        cv2.putText(mark, "ARCHIVE", (60, y), cv2.FONT_HERSHEY_SIMPLEX, 7, colour, 22)
    return np.minimum(mark, PAGE[..., None])


SCANNED = {
    "keystone": keystoned,
    "bent": bent,
    "wide pixels": lambda: cv2.resize(PAGE, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA),
    "tall pixels": lambda: cv2.resize(PAGE, None, fx=0.55, fy=1, interpolation=cv2.INTER_AREA),
    "faded": lambda: 190 + PAGE // 9,
    "dark paper": lambda: 15 + PAGE // 6,
    "black bed": lambda: np.pad(40 + PAGE // 2, 700, constant_values=8),
    "blue watermark": lambda: watermarked((60, 110, 230)),
    "grey watermark": lambda: watermarked((165, 165, 165)),
    "strong show-through": lambda: np.minimum(
        PAGE, 128 + cv2.GaussianBlur(np.roll(PAGE[:, ::-1], 20, 1), (0, 0), 2.5) // 2
    ),
    "printed in red": lambda: np.dstack([np.full_like(PAGE, 245), PAGE, PAGE]),
    "beside a woodcut": lambda: np.hstack([cv2.resize(woodcut(), (700, len(PAGE))), PAGE]),
}


@pytest.mark.parametrize("name", SCANNED)
def test_a_page_reads_however_it_was_scanned(name):
    assert_reads(read(SCANNED[name]()), TEXT, errors=5)


def test_a_scroll_is_read_across_its_tiles(clean):
    page = read(cv2.resize(np.hstack([PAGE] * 9), None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA))
    assert_reads(page, 9 * clean.text, errors=18)


def test_four_pages_on_a_sheet_are_read_from_the_top_right():
    images, texts = zip(*(sample(number) for number in (1, 2, 3, 4)), strict=True)
    one, two, three, four = (np.pad(each, ((0, 1350 - len(each)), (0, 0)), constant_values=255) for each in images)
    sheet = np.block([[two, one], [four, three]])
    assert_reads(read(sheet), "".join(texts), errors=12)


def test_indents_gaps_and_reading_marks_are_kept(pen):
    columns = ["藏書之室宜高而明", "  南北有窗 以通", "水火二者最為大患", " 有來求觀者"]
    image = vertical_page(columns, pen, ruled=False)
    cv2.circle(image, (252, 290), 9, 0, 2)
    page = read(image)
    assert page.text.split() == [column.replace(" ", "") for column in columns]
    assert [line.indent for line in page.lines] == [0, 2, 0, 1]
    assert [glyph.gap for glyph in page.lines[1].glyphs] == [2, 0, 0, 0, 1, 0]
    assert [(mark.char, mark.box.left < 252 < mark.box.right) for mark in page.marks] == [("○", True)]


@pytest.mark.parametrize("place", [(24, 24), (36, 12), (12, 36)], ids=["centred", "top right", "bottom left"])
def test_printed_commas_and_full_stops_are_read_in_their_places(pen, place):
    comma, stop, (x, y) = np.zeros((48, 48), np.uint8), np.zeros((48, 48), np.uint8), place
    cv2.circle(comma, (x, y - 2), 3, 255, -1, cv2.LINE_AA)
    cv2.ellipse(comma, (x - 3, y - 2), (6, 9), 0, 0, 80, 255, 1, cv2.LINE_AA)
    cv2.circle(stop, (x, y), 5, 255, 1, cv2.LINE_AA)
    columns = ["藏書之室，宜高而明。", "南北有窗，以通水火。", "二者，最為大患。有來"]
    stops = {"，": comma, "。": stop}
    image = vertical_page(columns, lambda char, em: stops[char] if char in stops else pen(char, em), ruled=False)
    assert read(image, "classical").text.split() == columns


def test_a_title_page_and_a_heading_from_the_right(pen):
    assert read(np.pad(vertical_page(["藏書室"], pen, 90, ruled=False), 300, constant_values=255)).text == "藏書室\n"
    columns = ["藏書之室宜高而明", "南北有窗以通風氣", "水火二者最為大患", "有來求觀者當欣然"] * 2
    image = np.pad(vertical_page(columns, pen), ((60, 0), (0, 0)), constant_values=255)
    heading = horizontal_page(["防不可不"], pen, 56, spacing=0.4)[70:-110, 100:-100]
    image[20 : 20 + len(heading), 250 : 250 + heading.shape[1]] = heading
    assert read(image).text.split() == ["不可不防", *columns]


def test_a_page_that_is_too_small_to_read_says_so(clean):
    page = read(cv2.resize(PAGE, None, fx=0.16, fy=0.16, interpolation=cv2.INTER_AREA))
    assert {"low accuracy", "glyphs too small"} <= set(page.flags)
    assert page.expected_accuracy < 0.9 < 0.97 < clean.expected_accuracy
    assert clean.flags == ()


def test_a_rubbing_reads_as_its_positive(clean):
    assert read(255 - PAGE).text == clean.text


def test_dark_paper_on_a_white_mount_is_no_rubbing():
    mounted = np.pad(15 + PAGE // 4, ((120, 120), (0, 0)), constant_values=60)
    mounted[70:105] = mounted[-105:-70] = 255
    assert_reads(read(mounted), TEXT)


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
    ]
    columns = [first + second for first in columns for second in columns if first != second]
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


def halftone():
    rows, columns = np.indices((1500, 1200))
    tone = np.sin(rows / 170) * np.cos(columns / 230)
    return 255 * (np.sin((rows + columns) / 3) * np.sin((rows - columns) / 3) > 0.8 * tone)


def woodcut():
    rng, image = np.random.default_rng(0), np.full((1200, 900), 255, np.uint8)
    lines = rng.uniform(0, 1200, (250, 1, 2)) + rng.normal(0, 7, (250, 12, 2)).cumsum(1).cumsum(1)
    return cv2.polylines(image, list(lines.astype(np.int32)), False, 0, 3)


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
        215 + cv2.GaussianBlur(PAGE[:, ::-1], (0, 0), 1.5) // 8,
        90 + PAGE[:, ::-1] // 2,
        halftone(),
        woodcut(),
    ],
    ids=[
        "white",
        "black",
        "pixel",
        "sliver",
        "frame",
        "specks",
        "show-through",
        "strong show-through",
        "halftone",
        "woodcut",
    ],
)
def test_no_text_is_invented(image):
    page = read(image.astype(np.uint8))
    assert (page.text, page.flags, page.is_doubtful) == ("", ("blank",), False)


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


def test_a_transcription_is_not_compared_with_its_namesake_in_another_book(tmp_path):
    for book, number in (("甲", 1), ("乙", 2)):
        (tmp_path / "scans" / book).mkdir(parents=True)
        shutil.copy(SAMPLE_BOOK / f"page-{number}.png", tmp_path / "scans" / book / "1.png")
    digitize_here(tmp_path / "archive", tmp_path / "scans")
    truths = {"1": sample(1)[1]}
    with pytest.raises(InputError, match="both have a page named 1"):
        find_readings(truths, tmp_path / "truth", tmp_path / "archive", "auto")
    readings = find_readings(truths, tmp_path / "甲", tmp_path / "archive", "auto")
    assert compare(truths, readings)["accuracy"] > 0.95
