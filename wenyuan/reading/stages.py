"""The stages from a scan to its draft. Each is a function from one frozen record to the next."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from wenyuan.glyphs.features import extract
from wenyuan.layout.outputs import Role
from wenyuan.layout.segmentation import Ink, Segmentation
from wenyuan.models.reading import Model
from wenyuan.models.second_reader import SecondReader
from wenyuan.reading import candidates, checks, handwriting
from wenyuan.reading.assembly import assemble
from wenyuan.reading.decoding import decode_ink
from wenyuan.reading.direction import better_direction
from wenyuan.reading.hand_models import agreeing_model, fluent_model
from wenyuan.reading.pages import Classified, PageInks, PageRequest, WithFeatures, WithGlyphs
from wenyuan.reading.second_reading import with_doubts_read
from wenyuan.reading.segmenting import segment_alone, segment_main_ink, segment_page, survey_alone
from wenyuan.reading.stops import with_stops
from wenyuan.reading.survey import Survey
from wenyuan.records.drafts import Draft

# A detection is offered the punctuation marks if the detector is this sure that it is one.
_SURE_STOP = 0.8


def survey(request: PageRequest) -> Survey | None:
    """Survey one page of a book's sample."""
    return survey_alone(request)


def segment(request: PageRequest) -> PageInks[Segmentation]:
    """Decode the scan, part its inks and find their glyphs."""
    return segment_page(request)


def normalize(page: PageInks[Segmentation]) -> PageInks[WithGlyphs]:
    """Cut each glyph out, and find the warp that evens out its strokes."""
    return page.each(lambda ink: WithGlyphs(ink, candidates.cut(ink, ink.detected.glyphs.boxes, page.recognizer)))


def features(page: PageInks[WithGlyphs]) -> PageInks[WithFeatures]:
    """Measure what the recognizer reads of each glyph."""
    return page.each(lambda ink: WithFeatures(*ink, extract(ink.glyphs, page.recognizer.features)))


def classify(page: PageInks[WithFeatures]) -> PageInks[Classified]:
    """Find each glyph's likeliest characters."""

    def classified(ink: WithFeatures) -> Classified:
        detections = ink.segmentation.detected.glyphs
        found = candidates.scored(detections.boxes, ink.glyphs, ink.features, page.recognizer)
        is_stop = detections.roles[:, Role.PUNCTUATION] > _SURE_STOP
        scores = with_stops(found.scores, found.embeddings, is_stop, page.recognizer)
        return Classified(ink.segmentation, found._replace(scores=scores))

    return page.each(classified)


def decode(page: PageInks[Classified]) -> Draft:
    """Put the glyphs in order, and choose among other cuts of the doubtful ones.

    Only here does a page show whether it was segmented rightly, so this stage alone may call the earlier ones again.
    """
    if checks.belies_own_text(page):
        page = _classified(segment_alone(page.request, trusting_text=False))
    if not checks.fits_survey(page):
        page = _classified(segment_alone(page.request))
    page = _read_by(checks.model_for_script(page), page)
    if page.text is None:
        page = _without_show_through(_in_better_direction(page))
    is_handwritten = handwriting.is_handwritten(page)
    second_reader = page.request.model.second_reader
    if is_handwritten and second_reader:
        page = _with_lines_read(page, second_reader)
    elif is_handwritten:
        page = _read_by(fluent_model(page), page)
    decoded = page.each(lambda ink: decode_ink(ink, page.model.drafting, page.request.direction))
    if second_reader:
        decoded = decoded.each(partial(with_doubts_read, reader=second_reader))
    return assemble(decoded, is_handwritten)


STAGES: tuple[Callable[[Any], Any], ...] = (segment, normalize, features, classify, decode)


def draft_page(request: PageRequest) -> Draft:
    """Take one page through all the stages."""
    return decode(_classified(segment(request)))


def _classified(page: PageInks[Segmentation]) -> PageInks[Classified]:
    return classify(features(normalize(page)))


def _read_by(model: Model, page: PageInks[Classified]) -> PageInks[Classified]:
    return page if model is page.model else _classified(replace(page, model=model).each(lambda ink: ink.segmentation))


def _with_lines_read(page: PageInks[Classified], reader: SecondReader) -> PageInks[Classified]:
    assert page.main
    main = handwriting.with_lines_read(page.main.segmentation, page.request.load(1).pixels, reader)
    model = agreeing_model(main, page.request.model)
    return _classified(replace(page.each(lambda ink: ink.segmentation), main=main, model=model))


def _in_better_direction(page: PageInks[Classified]) -> PageInks[Classified]:
    if page.main is None or page.request.direction:
        return page
    segmentation, candidates = page.main
    direction = better_direction(segmentation, candidates.scores, page.model.drafting)
    if direction is None:
        return page
    return _with_main_ink(replace(page, request=page.request._replace(direction=direction)), segmentation.source)


def _without_show_through(page: PageInks[Classified]) -> PageInks[Classified]:
    ink = checks.without_pale_marks(page.main.segmentation) if page.main else None
    if ink is None:
        return page
    cleared = _with_main_ink(page, ink)
    assert page.main
    return cleared if cleared.main and checks.reads_better(cleared.main, page.main, page.recognizer) else page


def _with_main_ink(page: PageInks[Classified], ink: Ink) -> PageInks[Classified]:
    assert page.main
    segmentation = segment_main_ink(ink, page.main.segmentation.view.simplified(), page.request, page.model)
    main = _classified(PageInks(page.request, page.width, page.height, page.model, segmentation, None)).main
    return replace(page, main=main)
