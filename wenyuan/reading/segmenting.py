"""From a scan to the glyphs of each of its inks: as its book's survey says, or else by a survey of its own."""

import numpy as np

from wenyuan.layout import affine
from wenyuan.layout.detector import shipped_detector
from wenyuan.layout.direction import likelier_direction
from wenyuan.layout.scales import find_at_any_scale
from wenyuan.layout.segmentation import Ink, Segmentation, segment_ink
from wenyuan.layout.typeset.page import has_stops, may_have_stops, segment_typeset, segment_with_text
from wenyuan.layout.views import ENOUGH_GLYPHS, WORKING_SIZE, View, best_view
from wenyuan.models.reading import Model
from wenyuan.reading.orientation import best_trial, sample_glyphs
from wenyuan.reading.pages import PageInks, PageRequest
from wenyuan.reading.survey import Survey, survey_page
from wenyuan.records.own_text import OwnText
from wenyuan.scans.images import Decoded
from wenyuan.scans.ink import Inks, is_negative, separate, with_coloured_print

# Red notes are usually this much smaller than the text.
_RED_SIZE = 0.8
# A scan with more or fewer pixels than its book's, by this factor, was made in another way.
_OTHER_SCAN = 2.5
# Glyphs that differ from the book's by this factor may have been seen in pieces, or reduced too far.
_OTHER_SIZE = 1.7
# An image with fewer glyphs than this, or than the text that is drawn over it, is that text's background.
_FEWEST_OF_A_SCAN = 4


def survey_alone(request: PageRequest) -> Survey | None:
    return _surveyed(_scanned(request.load(1)), request)[0]


def segment_page(request: PageRequest) -> PageInks[Segmentation]:
    survey = request.survey
    scan = request.load(survey.view.reduction if survey else 1)
    as_surveyed = _as_surveyed(scan, request, survey) if survey and not scan.text else None
    return as_surveyed or _alone(scan if scan.reduction == 1 else request.load(1), request)


def segment_alone(request: PageRequest, trusting_text: bool = True) -> PageInks[Segmentation]:
    """Segment a page by its own survey."""
    scan = request.load(1)
    return _alone(scan if trusting_text else scan._replace(text=None), request)


def segment_main_ink(ink: Ink, view: View, request: PageRequest, model: Model) -> Segmentation | None:
    """That of a page that has no other."""
    return _segment_inks(Inks(ink.darkness, None), ink.to_scan, view, request, model)[0]


def _scanned(scan: Decoded) -> np.ndarray:
    """A page's pixels without any text that is drawn over its image."""
    return scan.pixels if scan.text is None or scan.text.beneath is None else scan.text.beneath


def _surveyed(pixels: np.ndarray, request: PageRequest) -> tuple[Survey | None, Inks]:
    is_light_on_dark = is_negative(pixels)
    inks = separate(255 - pixels if is_light_on_dark else pixels)
    return survey_page(inks.main, is_light_on_dark, request.model, request.quarter_turns), inks


def _alone(scan: Decoded, request: PageRequest) -> PageInks[Segmentation]:
    request = request._replace(survey=None)
    text = scan.text
    if text and text.beneath is None:
        return _with_own_text(scan, text, request)
    survey, inks = _surveyed(_scanned(scan), request)
    if text and (survey is None or survey.glyphs < max(len(text.characters), _FEWEST_OF_A_SCAN)):
        return _with_own_text(scan, text, request)
    model = request.model.member(survey.embedding_id) if survey else request.model
    main = None
    red = None
    if survey:
        reduced, to_scan = _reduced(inks, survey.view.reduction)
        main, red = _segment_inks(reduced, to_scan, survey.view, request, model)
    if main is None and inks.red is not None and (view := _own_view(inks.red)):
        red = segment_ink(Ink(*affine.resized(inks.red, 1 / view.reduction)), view, shipped_detector())
    return PageInks(request, scan.width, scan.height, model, main, red)


def _with_own_text(scan: Decoded, text: OwnText, request: PageRequest) -> PageInks[Segmentation]:
    """Only what the text leaves over is looked for."""
    size = float(np.median(text.ems))
    turns = text.quarter_turns if request.quarter_turns is None else request.quarter_turns
    view = View(turns, scale=WORKING_SIZE / size, glyph_size=size)
    inks, to_scan = _reduced(with_coloured_print(separate(scan.pixels), size), view.reduction)
    main = segment_with_text(Ink(inks.main, to_scan), view, text, request.direction)
    model = request.model
    if main and len(characters := main.detected.glyphs.characters.boxes):
        trial = best_trial(sample_glyphs(main.ink.darkness, main.in_ink(characters)), model, forced_turns=0)
        model = trial.model if trial else model
    return PageInks(request, scan.width, scan.height, model, main, None, text._replace(beneath=None))


def _as_surveyed(scan: Decoded, request: PageRequest, survey: Survey) -> PageInks[Segmentation] | None:
    """None if the scan, or what is found on it, is unlike the book's."""
    if not _is_near(scan.width * scan.height, survey.pixels, _OTHER_SCAN):
        return None
    pixels, to_decoded = affine.resized(scan.pixels, scan.reduction / survey.view.reduction)
    inks = separate(255 - pixels if survey.is_negative else pixels)
    to_scan = affine.scaling(scan.reduction, scan.reduction) @ to_decoded
    found = segment_ink(Ink(inks.main, to_scan), survey.view, shipped_detector())
    if found is None or len(found.detected.glyphs.characters.boxes) < ENOUGH_GLYPHS:
        return None
    if not _is_near(found.view.glyph_size, survey.view.glyph_size, _OTHER_SIZE):
        return None
    model = request.model.member(survey.embedding_id)
    return PageInks(request, scan.width, scan.height, model, *_completed(found, inks, request, model))


def _segment_inks(
    inks: Inks, to_scan: np.ndarray, view: View, request: PageRequest, model: Model
) -> tuple[Segmentation | None, Segmentation | None]:
    found = segment_ink(Ink(inks.main, to_scan), view, shipped_detector())
    return _completed(found, inks, request, model) if found else (None, None)


def _completed(
    found: Segmentation, inks: Inks, request: PageRequest, model: Model
) -> tuple[Segmentation | None, Segmentation | None]:
    """The main ink and the red, from what the detector has found in the main one."""
    to_scan = found.source.to_scan
    main = _as_typeset(found, request, model)
    if main is not None:
        printed = with_coloured_print(inks, found.view.glyph_size / float(np.linalg.norm(to_scan[:2, 0])))
        if printed is not inks:
            in_colour = segment_ink(Ink(printed.main, to_scan), found.view.simplified(), shipped_detector())
            main = (in_colour and _as_typeset(in_colour, request, model)) or main
            inks = printed
    red = None if inks.red is None else segment_ink(Ink(inks.red, to_scan), _red_view(found.view), shipped_detector())
    return main or found, red


def _as_typeset(found: Segmentation, request: PageRequest, model: Model) -> Segmentation | None:
    """None for columns without punctuation, as in any old book."""
    direction = request.direction or likelier_direction(found.detected.glyphs)
    if direction == "horizontal":
        return segment_typeset(found, direction)
    is_tried = model.is_punctuated or may_have_stops(found.detected.glyphs)
    typeset = segment_typeset(found, direction) if is_tried else None
    return typeset if typeset and has_stops(typeset) else None


def _reduced(inks: Inks, reduction: int) -> tuple[Inks, np.ndarray]:
    """The inks at a lesser size, and the map from them to the scan."""
    main, to_scan = affine.resized(inks.main, 1 / reduction)
    red, coloured = (None if ink is None else affine.resized(ink, 1 / reduction)[0] for ink in inks[1:])
    return Inks(main, red, coloured), to_scan


def _red_view(main: View) -> View:
    return main._replace(scale=main.scale / _RED_SIZE).simplified()


def _own_view(darkness: np.ndarray) -> View | None:
    found = find_at_any_scale(darkness, shipped_detector())
    return best_view(found, View()).simplified() if found else None


def _is_near(value: float, usual: float, factor: float) -> bool:
    return usual / factor < value < usual * factor
