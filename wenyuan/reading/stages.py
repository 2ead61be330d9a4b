"""The stages from scans to drafts. Each takes a batch of pages; `draft_pages` puts them in order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.drafts import Cuts, Draft, joined
from wenyuan.errors import InputError
from wenyuan.glyphs.features import extract
from wenyuan.glyphs.normalization import Warp
from wenyuan.layout.detector import shipped_detector
from wenyuan.layout.outputs import Role
from wenyuan.layout.straighten import straighten, survey, usual_size
from wenyuan.models import Model
from wenyuan.reading.candidates import Candidates
from wenyuan.reading.choose import choose_cuts, propose_recuts
from wenyuan.reading.direction import order_lines, reverse_headings
from wenyuan.reading.impression import first_impression, without_ghosts
from wenyuan.reading.joining import join_parts
from wenyuan.reading.layer import Layer
from wenyuan.records import Direction
from wenyuan.scans.ink import separate

Loader = Callable[[], np.ndarray]
Shapes = tuple[list[np.ndarray], list[Warp]]
# Red notes are usually this much smaller than the text.
_RED_SIZE = 0.8
_SURE_STOP = 0.8
_WARM: set[str] = set()


class Ingested(NamedTuple):
    width: int
    height: int
    embedding_id: str
    layers: list[Layer]


def ingest(loaders: Sequence[Loader], model: Model, turns: int | None) -> list[Ingested | InputError]:
    """Decode each scan, part its inks and find how it lies. One that cannot be decoded gives its error instead."""
    pages: list[Ingested | InputError] = []
    for load in loaders:
        try:
            pages.append(_ingest(load(), model, turns))
        except InputError as error:
            pages.append(error)
    return pages


def _ingest(image: np.ndarray, model: Model, forced_turns: int | None) -> Ingested:
    height, width = image.shape[:2]
    inks, layers = separate(image), []
    del image
    main = survey(inks.main, shipped_detector())
    model, turns = first_impression(main, model, forced_turns) if main else (model, None)
    if main and turns is not None:
        main = without_ghosts(main, model, turns)
        layers.append(Layer(straighten(main, turns), model.drafting, red=False))
    if inks.red is not None:
        size = _RED_SIZE * main.size * main.to_scan[0, 0] if main else None
        if red := survey(inks.red, shipped_detector(), size):
            layers.append(Layer(straighten(red, turns or 0), model.drafting, red=True))
    return Ingested(width, height, model.embedding_id(), layers)


def detect(layers: Sequence[Layer]) -> None:
    """Find the glyphs on each upright page."""
    for layer in layers:
        layer.detected, layer.leftovers = layer.page.detect(shipped_detector())


def normalize(layers: Sequence[Layer]) -> list[Shapes]:
    """Cut each glyph out, and find the warp that evens out its strokes."""
    for layer in layers:
        layer.candidates = Candidates(layer.page, usual_size(layer.detected.glyphs.sure.boxes), layer.model.recognizer)
    return [layer.candidates.cut(layer.detected.glyphs.boxes) for layer in layers]


def features(layers: Sequence[Layer], shapes: Sequence[Shapes]) -> list[np.ndarray]:
    """Measure what the recognizer reads of each glyph."""
    return [extract(*own, layer.model.recognizer.features) for layer, own in zip(layers, shapes, strict=True)]


def classify(layers: Sequence[Layer], vectors: Sequence[np.ndarray]) -> None:
    """Find each glyph's likeliest characters."""
    for layer, rows in zip(layers, vectors, strict=True):
        layer.candidates.classify(rows, layer.detected.glyphs.roles[:, Role.PUNCTUATION] > _SURE_STOP)


def order(layers: Sequence[Layer], direction: Direction | None) -> None:
    """Put the glyphs into lines, in the given direction or the likelier one."""
    for layer in layers:
        layer.detected = layer.detected._replace(glyphs=join_parts(layer.detected.glyphs, layer.candidates))
        layer.direction, layer.order = order_lines(layer, direction)


def decode(layers: Sequence[Layer]) -> None:
    """Try other cuts where a glyph is doubtful, and choose among them by shape and by sense."""
    for layer in layers:
        glyphs, candidates = layer.detected.glyphs, layer.candidates
        layer.recuts = propose_recuts(layer.order, glyphs, candidates)
        if len(layer.recuts.boxes):
            candidates.classify(extract(*candidates.cut(layer.recuts.boxes), candidates.recognizer.features))
        layer.choice = choose_cuts(layer.runs, glyphs, layer.recuts, candidates, layer.model)
        reverse_headings(layer)


class Stages(NamedTuple):
    """The stage functions, or wrappers that report on them."""

    ingest: Callable[..., list[Ingested | InputError]] = ingest
    detect: Callable[..., None] = detect
    normalize: Callable[..., list[Shapes]] = normalize
    features: Callable[..., list[np.ndarray]] = features
    classify: Callable[..., None] = classify
    order: Callable[..., None] = order
    decode: Callable[..., None] = decode


PLAIN = Stages()


def draft_pages(
    loaders: Sequence[Loader],
    model: Model,
    direction: Direction | None = None,
    stages: Stages = PLAIN,
    stored: bool = False,
    turns: int | None = None,
) -> list[Draft | InputError]:
    """Cut pages into glyphs. Each page's draft is the same whatever else is in the batch."""
    pages = stages.ingest(loaders, model, turns)
    decoded = [page for page in pages if isinstance(page, Ingested)]
    stages.detect([layer for page in decoded for layer in page.layers])
    for page in decoded:
        page.layers[:] = [layer for layer in page.layers if len(layer.detected.glyphs.sure.boxes)]
    layers = [layer for page in decoded for layer in page.layers]
    stages.classify(layers, stages.features(layers, stages.normalize(layers)))
    stages.order(layers, direction)
    stages.decode(layers)
    return [_draft(page, direction, stored) if isinstance(page, Ingested) else page for page in pages]


def warm_up(model: Model) -> None:
    """Read a column of 田. The first reading on a machine compiles code, which must not count as a page's time."""
    if model.embedding_id() in _WARM:
        return
    _WARM.add(model.embedding_id())
    page = np.full((400, 200), 255, np.uint8)
    for top in range(40, 340, 50):
        for shift in (0, 17):
            cv2.rectangle(page, (80 + shift, top), (97 + shift, top + 36), 0, 2)
            cv2.line(page, (80, top + 18), (114, top + 18), 0, 2)
    draft_pages([lambda: page], model, stored=True)


def _draft(page: Ingested, direction: Direction | None, stored: bool) -> Draft:
    def in_pixels(boxes: np.ndarray) -> np.ndarray:
        whole = np.c_[np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:4])].astype(int)
        return whole.clip([0, 0, 1, 1], [page.width - 1, page.height - 1, page.width, page.height])

    draft = Draft(page.width, page.height, direction or "vertical", 0.0, joined([]), page.embedding_id)
    parts, lines = list[Cuts](), 0
    for layer in page.layers:
        unread, missed = layer.unread()
        draft.unread = np.r_[draft.unread, in_pixels(unread)]
        draft.missed += missed
        if not len(layer.choice.candidates):
            continue
        cuts, marks = layer.cuts(stored), layer.marks()
        draft.marks = np.r_[draft.marks, np.c_[in_pixels(marks), marks[:, 4].astype(int)]]
        if not parts:
            draft.direction, draft.skew = layer.direction, layer.page.skew
        if not layer.red:
            draft.misplaced = float(layer.order.doubt[layer.choice.detections][cuts.region == 0].sum())
        parts.append(cuts._replace(line=cuts.line + lines, box=in_pixels(cuts.box)))
        lines += cuts.line[-1] + 1
    draft.cuts = joined(parts)
    return draft
