"""A page on its way through the stages. Each stage takes one of these frozen records, and gives the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np

from wenyuan.glyphs.normalization import Normalized
from wenyuan.glyphs.recognizer import Recognizer
from wenyuan.layout.segmentation import Segmentation
from wenyuan.models.reading import Model
from wenyuan.reading.candidates import Candidates
from wenyuan.reading.survey import Survey
from wenyuan.records.own_text import OwnText
from wenyuan.records.page import Direction
from wenyuan.scans.images import Decoded

# Decodes a scan, which it may reduce by the factor that it is given.
Loader = Callable[[int], Decoded]
Work = TypeVar("Work")
NextWork = TypeVar("NextWork")


class PageRequest(NamedTuple):
    """A page to read, and how."""

    load: Loader
    model: Model
    direction: Direction | None = None
    quarter_turns: int | None = None  # anticlockwise, where a proofreader has set them
    survey: Survey | None = None  # of its book; with none, the page is surveyed by itself
    is_stored: bool = False  # whether its draft is for an archive, which keeps more than reading needs


@dataclass(frozen=True)
class PageInks(Generic[Work]):
    """What a stage has made of each of a page's inks. One that holds no glyph is None."""

    request: PageRequest
    width: int
    height: int
    model: Model  # the one that suits the page
    main: Work | None
    red: Work | None
    text: OwnText | None = None  # of a PDF, which the main ink's glyphs were taken from

    @property
    def recognizer(self) -> Recognizer:
        return self.model.drafting.recognizer

    def each(self, step: Callable[[Work], NextWork]) -> "PageInks[NextWork]":
        """The page once each of its inks has taken a step."""
        main: Any = None if self.main is None else step(self.main)
        red: Any = None if self.red is None else step(self.red)
        return cast(PageInks[NextWork], replace(self, main=main, red=red))


class WithGlyphs(NamedTuple):
    segmentation: Segmentation
    glyphs: Normalized  # one for each detection


class WithFeatures(NamedTuple):
    segmentation: Segmentation
    glyphs: Normalized
    features: np.ndarray  # [N, F] uint8


class Classified(NamedTuple):
    segmentation: Segmentation
    candidates: Candidates
