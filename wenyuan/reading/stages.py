"""The stages from a scan to its draft. Each is a function from one frozen record to the next."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from wenyuan.drafts import Draft
from wenyuan.glyphs.features import extract
from wenyuan.layout.outputs import Role
from wenyuan.layout.segmentation import Segmentation
from wenyuan.reading import candidates, checks
from wenyuan.reading.assembly import assemble
from wenyuan.reading.decoding import decode_ink
from wenyuan.reading.pages import Classified, PageInks, PageRequest, WithFeatures, WithGlyphs
from wenyuan.reading.segmenting import segment_alone, segment_as_surveyed, survey_alone
from wenyuan.reading.stops import with_stops
from wenyuan.reading.survey import Survey

# A detection is offered the punctuation marks if the detector is this sure that it is one.
_SURE_STOP = 0.8


def survey(request: PageRequest) -> Survey | None:
    """Survey one page of a book's sample."""
    return survey_alone(request)[0]


def segment(request: PageRequest) -> PageInks[Segmentation]:
    """Decode the scan, part its inks and find their glyphs."""
    as_surveyed = segment_as_surveyed(request, request.survey) if request.survey else None
    return as_surveyed or segment_alone(request)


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
    if not checks.fits_survey(page):
        page = _classified(segment_alone(page.request))
    page = _without_show_through(page)
    return assemble(page.each(lambda ink: decode_ink(ink, page.model.drafting, page.request.direction)))


STAGES: tuple[Callable[[Any], Any], ...] = (segment, normalize, features, classify, decode)


def draft_page(request: PageRequest) -> Draft:
    """Take one page through all the stages."""
    return decode(_classified(segment(request)))


def _classified(page: PageInks[Segmentation]) -> PageInks[Classified]:
    return classify(features(normalize(page)))


def _without_show_through(page: PageInks[Classified]) -> PageInks[Classified]:
    segmentation = checks.without_pale_marks(page.main.segmentation) if page.main else None
    if segmentation is None:
        return page
    cleared = _classified(PageInks(page.request, page.width, page.height, page.model, segmentation, None)).main
    assert cleared and page.main
    return replace(page, main=cleared) if checks.reads_better(cleared, page.main, page.recognizer) else page
