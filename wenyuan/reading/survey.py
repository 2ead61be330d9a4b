"""What is nearly always the same from one page of a book to the next: its glyphs' size, its turn and its model."""

from collections import Counter
from collections.abc import Sequence
from statistics import median, median_low
from typing import NamedTuple, TypeVar

import numpy as np

from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import shipped_detector
from wenyuan.layout.scales import find_at_any_scale
from wenyuan.layout.typeset.latin import latin_turns
from wenyuan.layout.views import ENOUGH_GLYPHS, View, best_view
from wenyuan.models.reading import Model
from wenyuan.reading.orientation import best_trial, sample_glyphs

Item = TypeVar("Item")
# So many pages of a section are surveyed. With no more than twice as many, that would save nothing.
_SAMPLE_PAGES = 3
# A page whose glyphs are less legible than this may be in Latin script.
_HARDLY_HAN = 0.4


class Survey(NamedTuple):
    view: View
    embedding_id: str  # of the model that suits
    is_negative: bool  # light on dark, as a rubbing is
    legibility: float
    glyphs: int  # on a page
    pixels: int  # of a scan


def sample_of(pages: Sequence[Item]) -> list[Item]:
    """The pages from which a book is surveyed. They are spread evenly, and away from its covers."""
    if len(pages) <= 2 * _SAMPLE_PAGES:
        return []
    return [pages[(2 * number + 1) * len(pages) // (2 * _SAMPLE_PAGES)] for number in range(_SAMPLE_PAGES)]


def survey_page(darkness: np.ndarray, is_negative: bool, model: Model, forced_turns: int | None) -> Survey | None:
    """Survey the main ink of a whole scan. One without writing gives None."""
    found = find_at_any_scale(darkness, shipped_detector())
    if found is None:
        return None
    trial = best_trial(sample_glyphs(darkness, found.boxes), model, forced_turns)
    legibility = trial.legibility if trial else 0.0
    turns = latin_turns(darkness, found, forced_turns) if legibility < _HARDLY_HAN else None
    if turns is None:
        if trial is None:
            return None
        turns = trial.quarter_turns
        model = trial.model
    turned = found._replace(boxes=geometry.mapped(found.boxes, affine.rotation(90 * turns)))
    return Survey(
        view=best_view(turned, View(turns)).simplified(),
        embedding_id=model.embedding_id(),
        is_negative=is_negative,
        legibility=legibility,
        glyphs=len(found.boxes),
        pixels=darkness.size,
    )


def combined(surveys: Sequence[Survey | None]) -> Survey | None:
    """A book's survey: the middle of those of its full pages that agree with most. None if it has no full page."""
    full = [survey for survey in surveys if survey and survey.glyphs >= ENOUGH_GLYPHS]
    if not full:
        return None
    ((usual, _),) = Counter(map(_kind, full)).most_common(1)
    alike = [survey for survey in full if _kind(survey) == usual]
    view = View(
        quarter_turns=alike[0].view.quarter_turns,
        stretch=median_low(survey.view.stretch for survey in alike),
        scale=median(survey.view.scale for survey in alike),
        glyph_size=median(survey.view.glyph_size for survey in alike),
    )
    return alike[0]._replace(
        view=view,
        legibility=median(survey.legibility for survey in alike),
        glyphs=median_low(survey.glyphs for survey in alike),
        pixels=median_low(survey.pixels for survey in alike),
    )


def _kind(survey: Survey) -> tuple:
    return survey.view.quarter_turns, survey.embedding_id, survey.is_negative
