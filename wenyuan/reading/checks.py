"""What a page's first reading says of the way in which it was segmented."""

import numpy as np

from wenyuan.glyphs.recognizer import Recognizer
from wenyuan.language.variants import fold_for_search, is_simplified, is_traditional
from wenyuan.layout import boxes as geometry
from wenyuan.layout.segmentation import Ink, Segmentation
from wenyuan.models.reading import Model
from wenyuan.reading.legibility import LEGIBLE, count_scripts, legibilities, legibility
from wenyuan.reading.orientation import best_trial, sample_glyphs
from wenyuan.reading.pages import Classified, PageInks
from wenyuan.records.han import is_han
from wenyuan.scans.ink import above, show_through_level

# In a book that is hard to read, a page with this share of its legibility is as good as the others.
_AS_LEGIBLE = 0.8
# A quick score takes many simplified forms for traditional ones, so each that it does find counts for this many.
_SIMPLIFIED_FAVOUR = 3
# So many glyphs that the scripts write differently show which one a page has.
_FEWEST_TELLING = 4
_MOST_TELLING = 12
# A glyph that is less legible than this does more harm than good.
_ILLEGIBLE = 0.25
_MOST_MIRRORED = 32
# Some letters and marks look like Han glyphs, but never this share of a text.
_DENIED_SHARE = 0.3


def fits_survey(page: PageInks[Classified]) -> bool:
    """Whether a page reads as the sample of its book did. If not, it may be turned, or be in another hand."""
    survey = page.request.survey
    if survey is None or page.main is None:
        return True
    segmentation, candidates = page.main
    characters = np.flatnonzero(segmentation.detected.glyphs.are_characters)
    surer = legibilities(candidates.scores)[characters[: len(characters) // 2 + 1]]
    return len(surer) > 0 and surer.mean() >= min(LEGIBLE, _AS_LEGIBLE * survey.legibility)


def model_for_script(page: PageInks[Classified]) -> Model:
    """The one that suits the page's script, now that all its glyphs have been seen."""
    models = page.request.model
    if page.main is None or models.load_alternatives is None:
        return page.model
    segmentation, candidates = page.main
    characters = np.flatnonzero(segmentation.detected.glyphs.are_characters)
    read = page.model.drafting.characters[candidates.scores.classes[characters, 0]]
    if page.model is models and not count_scripts(read).is_simplified(_SIMPLIFIED_FAVOUR):
        return page.model
    # The model of simplified print reads 愛 as 爱 without a doubt, so only the two side by side can tell.
    telling = characters[[is_simplified(each) or is_traditional(each) for each in read]]
    if len(telling) < _FEWEST_TELLING:
        return page.model
    sample = sample_glyphs(segmentation.ink.darkness, segmentation.in_ink(candidates.boxes[telling[:_MOST_TELLING]]))
    trial = best_trial(sample, models, forced_turns=0)
    is_other_script = trial is not None and (trial.model is models) != (page.model is models)
    return trial.model if trial and is_other_script else page.model


def belies_own_text(page: PageInks[Classified]) -> bool:
    """Whether a PDF's glyphs are not the characters that it says. Some name them at random, so as not to be copied."""
    if page.main is None or page.text is None:
        return False
    segmentation, candidates = page.main
    given = segmentation.detected.glyphs.given
    is_clear = (given > 0) & (legibilities(candidates.scores) > LEGIBLE)
    readings = [fold_for_search("".join(each)) for each in page.model.characters[candidates.scores.classes[is_clear]]]
    pairs = zip(fold_for_search("".join(map(chr, given[is_clear]))), readings, strict=True)
    are_denied = [told not in read for told, read in pairs if is_han(read[0])]
    return sum(are_denied) > max(len(are_denied) / 2, _DENIED_SHARE * np.count_nonzero(given))


def without_pale_marks(segmentation: Segmentation) -> Ink | None:
    """The ink without its soft, pale marks, if it has many: show-through, or a grey watermark."""
    boxes = segmentation.in_ink(segmentation.detected.glyphs.sure.boxes)
    if not len(boxes):
        return None
    stray = len(boxes) // 32
    left, top = np.sort(boxes[:, :2], axis=0)[stray].clip(0).astype(int)
    right, bottom = np.sort(boxes[:, 2:], axis=0)[-1 - stray].astype(int)
    text = segmentation.ink.darkness[top:bottom, left:right]
    level = show_through_level(text, geometry.usual_size(boxes)) if text.size else None
    return None if level is None else segmentation.source._replace(darkness=above(segmentation.source.darkness, level))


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
