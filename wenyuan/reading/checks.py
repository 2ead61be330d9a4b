"""What a page's first reading says of the way in which it was segmented."""

import numpy as np

from wenyuan.glyphs.recognizer import Recognizer
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import shipped_detector
from wenyuan.layout.segmentation import Segmentation, segment_ink
from wenyuan.reading.legibility import LEGIBLE, count_scripts, legibilities, legibility
from wenyuan.reading.orientation import best_trial, sample_glyphs
from wenyuan.reading.pages import Classified, PageInks
from wenyuan.scans.ink import above, show_through_level

# In a book that is hard to read, a page with this share of its legibility is as good as the others.
_AS_LEGIBLE = 0.8
# A quick score takes many simplified forms for traditional ones, so each that it does find counts for this many.
_SIMPLIFIED_FAVOUR = 3
# A glyph that is less legible than this does more harm than good.
_ILLEGIBLE = 0.25
_MOST_MIRRORED = 32


def fits_survey(page: PageInks[Classified]) -> bool:
    """Whether a page reads as the sample of its book did. If not, it may be turned, or be in another script or hand."""
    survey, models = page.request.survey, page.request.model
    if survey is None or page.main is None:
        return True
    segmentation, candidates = page.main
    characters = np.flatnonzero(segmentation.detected.glyphs.are_characters)
    surer = characters[: len(characters) // 2 + 1]
    if legibilities(candidates.scores)[surer].mean() < min(LEGIBLE, _AS_LEGIBLE * survey.legibility):
        return False
    if models.alternative is None:
        return True
    if page.model is models and not count_scripts(candidates.scores, page.recognizer).is_simplified(_SIMPLIFIED_FAVOUR):
        return True
    # The model of simplified print reads 愛 as 爱 without a doubt, so only the two side by side can tell.
    sample = sample_glyphs(segmentation.ink.darkness, segmentation.in_ink(candidates.boxes[characters]))
    trial = best_trial(sample, models, forced_turns=0)
    return trial is not None and trial.model is page.model


def without_pale_marks(segmentation: Segmentation) -> Segmentation | None:
    """The ink segmented again without its soft, pale marks, if it has many: show-through, or a grey watermark."""
    boxes = segmentation.in_ink(segmentation.detected.glyphs.sure.boxes)
    if not len(boxes):
        return None
    stray = len(boxes) // 32
    left, top = np.sort(boxes[:, :2], axis=0)[stray].clip(0).astype(int)
    right, bottom = np.sort(boxes[:, 2:], axis=0)[-1 - stray].astype(int)
    text = segmentation.ink.darkness[top:bottom, left:right]
    level = show_through_level(text, geometry.usual_size(boxes)) if text.size else None
    if level is None:
        return None
    cleared = segmentation.source._replace(darkness=above(segmentation.source.darkness, level))
    return segment_ink(cleared, segmentation.view.simplified(), shipped_detector())


def reads_better(cleared: Classified, whole: Classified, recognizer: Recognizer) -> bool:
    """Whether the pale marks were no writing. Faint writing is as pale, but reads worse without itself."""
    return _legible_glyphs(cleared) > _legible_glyphs(whole) or _lost_only_mirror_images(cleared, whole, recognizer)


def _legible_glyphs(ink: Classified) -> float:
    """About how many glyphs are clearly some character, less a share for the others."""
    are_characters = ink.segmentation.detected.glyphs.are_characters
    return float((legibilities(ink.candidates.scores)[are_characters] - _ILLEGIBLE).sum())


def _lost_only_mirror_images(cleared: Classified, whole: Classified, recognizer: Recognizer) -> bool:
    kept = cleared.segmentation.in_scan(cleared.segmentation.detected.glyphs.characters.boxes)
    boxes = whole.segmentation.in_scan(whole.candidates.boxes)
    is_kept = geometry.shared_area(boxes[:, None], kept[None]).any(1)
    lost = np.flatnonzero(whole.segmentation.detected.glyphs.are_characters & ~is_kept)[:_MOST_MIRRORED]
    if not len(lost):
        return False
    mirrored = list(map(np.fliplr, whole.candidates.glyphs.glyphs.take(lost).glyphs()))
    return legibility(mirrored, recognizer) > legibilities(whole.candidates.scores)[lost].mean()
