"""From a scan to the glyphs of each of its inks: as its book's survey says, or else by a survey of its own."""

import numpy as np

from wenyuan.layout import affine
from wenyuan.layout.detector import shipped_detector
from wenyuan.layout.scales import find_at_any_scale
from wenyuan.layout.segmentation import Ink, Segmentation, segment_ink
from wenyuan.layout.views import ENOUGH_GLYPHS, View, best_view
from wenyuan.reading.pages import PageInks, PageRequest
from wenyuan.reading.survey import Survey, survey_page
from wenyuan.scans.images import Decoded
from wenyuan.scans.ink import Inks, is_negative, separate

# Red notes are usually this much smaller than the text.
_RED_SIZE = 0.8
# A scan with more or fewer pixels than its book's, by this factor, was made in another way.
_OTHER_SCAN = 2.5
# Glyphs that differ from the book's by this factor may have been seen in pieces, or reduced too far.
_OTHER_SIZE = 1.7


def survey_alone(request: PageRequest) -> tuple[Survey | None, Inks]:
    """The survey of one page, and its inks at full size."""
    pixels = request.load(1).pixels
    is_light_on_dark = is_negative(pixels)
    inks = separate(255 - pixels if is_light_on_dark else pixels)
    del pixels
    return survey_page(inks.main, is_light_on_dark, request.model, request.quarter_turns), inks


def segment_alone(request: PageRequest) -> PageInks[Segmentation]:
    """Segment a page by its own survey."""
    survey, inks = survey_alone(request)
    height, width = inks.main.shape
    main = _segment_reduced(inks.main, survey.view) if survey else None
    red = None
    if inks.red is not None and (view := _red_view(main.view) if main else _own_view(inks.red)):
        red = _segment_reduced(inks.red, view)
    model = request.model.member(survey.embedding_id) if survey else request.model
    return PageInks(request._replace(survey=None), width, height, model, main, red)


def segment_as_surveyed(request: PageRequest, survey: Survey) -> PageInks[Segmentation] | None:
    """Segment a page by its book's survey. None if the scan, or what is found on it, is unlike the book's."""
    scan = request.load(survey.view.reduction)
    if not _is_near(scan.width * scan.height, survey.pixels, _OTHER_SCAN):
        return None
    inks, to_scan = _reduced_inks(scan, survey)
    main = segment_ink(Ink(inks.main, to_scan), survey.view, shipped_detector())
    if main is None or len(main.detected.glyphs.characters.boxes) < ENOUGH_GLYPHS:
        return None
    if not _is_near(main.view.glyph_size, survey.view.glyph_size, _OTHER_SIZE):
        return None
    red = None if inks.red is None else segment_ink(Ink(inks.red, to_scan), _red_view(main.view), shipped_detector())
    return PageInks(request, scan.width, scan.height, request.model.member(survey.embedding_id), main, red)


def _reduced_inks(scan: Decoded, survey: Survey) -> tuple[Inks, np.ndarray]:
    """A scan's inks at the size that the survey asks for, and the map from them to the scan."""
    pixels, to_decoded = affine.resized(scan.pixels, scan.reduction / survey.view.reduction)
    inks = separate(255 - pixels if survey.is_negative else pixels)
    return inks, affine.scaling(scan.reduction, scan.reduction) @ to_decoded


def _segment_reduced(darkness: np.ndarray, view: View) -> Segmentation | None:
    return segment_ink(Ink(*affine.resized(darkness, 1 / view.reduction)), view, shipped_detector())


def _red_view(main: View) -> View:
    return main._replace(scale=main.scale / _RED_SIZE).simplified()


def _own_view(darkness: np.ndarray) -> View | None:
    found = find_at_any_scale(darkness, shipped_detector())
    return best_view(found, View()).simplified() if found else None


def _is_near(value: float, usual: float, factor: float) -> bool:
    return usual / factor < value < usual * factor
