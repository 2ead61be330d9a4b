"""A book is surveyed once, and a page that is unlike it still reads right."""

from functools import partial

import cv2
import numpy as np
import pytest
from conftest import ROOT, digitize_here, sample
from PIL import Image
from rapidfuzz.distance import Levenshtein

import wenyuan
from wenyuan.archive.reader import Archive
from wenyuan.layout.views import View
from wenyuan.models.reading import load_model
from wenyuan.pipeline.guards import Failure, run_stage
from wenyuan.pipeline.jobs import PageJob
from wenyuan.pipeline.sharding import batches, shards
from wenyuan.reading import segmenting, stages
from wenyuan.reading.finish import finish_pages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.survey import combined, sample_of
from wenyuan.records.scan import Scan
from wenyuan.scans.images import Decoded, decode
from wenyuan.scans.sources import file_scan

PAGE, TEXT = sample(4)
SIMPLIFIED = np.asarray(Image.open(ROOT / "tests/fixtures/simplified.png").convert("L"))


def request(image, survey=None):
    return PageRequest(lambda _: Decoded.whole(np.ascontiguousarray(image)), load_model(), survey=survey)


def read(image, survey):
    return finish_pages([stages.draft_page(request(image, survey))], load_model())[0].page()


def scaled(image, factor):
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def on_a_page(image):
    page = np.full_like(PAGE, 255)
    page[100 : 100 + len(image), 100 : 100 + image.shape[1]] = image
    return page


@pytest.fixture(scope="module")
def survey():
    return combined([stages.survey(request(sample(number)[0])) for number in (1, 2, 3)])


@pytest.fixture
def own_surveys(monkeypatch):
    """Grows by one for each page that is surveyed."""
    calls, survey_page = [], segmenting.survey_page
    monkeypatch.setattr(segmenting, "survey_page", lambda *given: calls.append(1) or survey_page(*given))
    return calls


def leaning(degrees):
    turn = cv2.getRotationMatrix2D((500, 600), degrees, 0.9)
    return cv2.warpAffine(PAGE, turn, PAGE.shape[::-1], borderValue=255)


@pytest.mark.parametrize(
    ("image", "surveys"),
    [
        (PAGE, 0),
        (leaning(1.5), 0),
        (leaning(-5), 0),
        (on_a_page(scaled(PAGE, 0.7)), 0),
        (on_a_page(scaled(PAGE, 0.35)), 1),
        (np.rot90(PAGE), 1),
        (np.rot90(PAGE, 2), 1),
        (255 - PAGE, 1),
        (scaled(PAGE, 3), 1),
    ],
    ids=["alike", "leaning", "skewed", "smaller", "much smaller", "turned", "upside down", "rubbing", "finer scan"],
)
def test_a_page_is_surveyed_only_if_it_is_unlike_its_book(survey, own_surveys, image, surveys):
    assert Levenshtein.distance(read(image, survey).text, TEXT) <= 5
    assert len(own_surveys) == surveys


def test_a_title_page_and_a_blank_one_in_the_middle_of_a_book(survey):
    glyphs = wenyuan.read(PAGE).lines[0].glyphs[:3]
    left, top = min(glyph.box.left for glyph in glyphs) - 4, glyphs[0].box.top - 4
    title = PAGE[top : glyphs[-1].box.bottom + 2, left : max(glyph.box.right for glyph in glyphs) + 4]
    assert [line.text for line in read(on_a_page(scaled(title, 4)), survey).lines] == [TEXT[:3]]
    assert read(np.full_like(PAGE, 255), survey).flags == ("blank",)


def test_each_script_keeps_its_forms_in_a_book_of_the_other(survey):
    assert read(SIMPLIFIED, survey).text.split()[0] == "纸张经过细致编排才能装订成书"
    page = read(PAGE, stages.survey(request(SIMPLIFIED)))
    assert (page.model, page.text.split()[0]) == ("classical", TEXT.split()[0])


def test_a_book_takes_after_most_of_its_sample(survey):
    turned = stages.survey(request(np.rot90(PAGE)))
    assert turned.view.quarter_turns == 3
    assert combined([turned, survey, None, survey]).view == survey.view
    assert combined([None, survey._replace(glyphs=3)]) is None


def test_a_large_jpeg_is_decoded_small_and_keeps_its_own_coordinates(tmp_path):
    on_its_side = Image.Exif()
    on_its_side[0x0112] = 6
    Image.fromarray(np.rot90(scaled(PAGE, 4))).save(tmp_path / "large.jpg", exif=on_its_side)
    large = PageRequest(partial(decode, file_scan(str(tmp_path / "large.jpg"))), load_model())
    large = large._replace(survey=stages.survey(large))
    assert large.load(large.survey.view.reduction).pixels.shape == PAGE.shape
    page, small = finish_pages([stages.draft_page(large)], load_model())[0].page(), wenyuan.read(PAGE)
    assert (page.width, page.height) == (4 * small.width, 4 * small.height)
    assert Levenshtein.distance(page.text, TEXT) <= 3
    assert np.allclose(page.glyphs[-1].box, 4 * np.array(small.glyphs[-1].box), atol=16)


def test_a_book_reads_the_same_with_any_workers_and_in_an_archive(tmp_path):
    (tmp_path / "book").mkdir()
    for number in range(9):
        image = scaled(sample(1 + number % 4)[0], 0.5 + number / 50)
        Image.fromarray(np.rot90(image, number == 5)).save(tmp_path / "book" / f"{number}.png")
    alone = wenyuan.read_book(tmp_path / "book")
    assert [round(page.skew / 90) for page in alone] == [0, 0, 0, 0, 0, -1, 0, 0, 0]
    assert wenyuan.read_book(tmp_path / "book", workers=2) == alone
    digitize_here(tmp_path / "archive", tmp_path / "book", model="auto")
    stored = [each.page for each in Archive(tmp_path / "archive").readings()]
    assert [[glyph.box for glyph in page.glyphs] for page in stored] == [[g.box for g in p.glyphs] for p in alone]
    assert [page.text for page in stored] == [page.text for page in alone]


def test_a_run_that_is_taken_up_again_surveys_the_same_sample(survey):
    pages = [PageJob(f"{book}{n}", book, str(n), "", Scan("", 0, 0), "draft", "m") for book in "ab" for n in range(12)]
    assert [page.page for page in sample_of(pages[:12])] == ["2", "6", "10"]
    assert batches(pages, pages[20:]) == [(sample_of(pages[12:]), pages[20:])]
    assert list(map(len, shards(pages, survey, 10))) == [10, 10, 4]
    assert len(shards(pages, survey._replace(glyphs=10_000), 10)) == 24


def test_a_page_that_fails_in_a_stage_takes_no_other_with_it():
    first = run_stage(lambda number: 6 // number, [3, 0, 2], 60)
    two, failure, three = run_stage(str, first, 60)
    assert (two, three) == ("2", "3")
    assert isinstance(failure, Failure) and "ZeroDivisionError" in failure.cause


def test_a_page_with_small_notes_is_looked_at_again_if_the_sample_had_none():
    plain = View(scale=0.3, glyph_size=80)
    with_notes = View(scale=0.35, glyph_size=80)
    assert not plain.serves(with_notes)
    assert plain.serves(View(scale=0.35, glyph_size=68))
    assert with_notes.serves(View(scale=0.41, glyph_size=80))
