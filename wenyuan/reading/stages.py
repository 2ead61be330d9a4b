"""The stages from scans to drafts. Each takes a batch of pages; `draft_pages` puts them in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wenyuan.errors import InputError
from wenyuan.glyphs.features import extract
from wenyuan.glyphs.ink import pack
from wenyuan.glyphs.normalization import Warp, fit_warp
from wenyuan.glyphs.recognizer import quantize
from wenyuan.layout import notes
from wenyuan.layout import segment as layouts
from wenyuan.layout.rules import sort_marks
from wenyuan.layout.straighten import Straightened, straighten
from wenyuan.models import Model
from wenyuan.reading import direction as directions
from wenyuan.reading.choose import Choice, choose_cuts
from wenyuan.reading.draft import REGIONS, Cuts, Draft, joined
from wenyuan.reading.search import Search
from wenyuan.records import Direction
from wenyuan.scans.ink import separate

Loader = Callable[[], np.ndarray]
# Line elements are stored in a byte each, in units of one over this.
LINE_ELEMENT_SCALE = 400


@dataclass
class Sheet:
    """One layer of ink on a page, as far as the stages have taken it."""

    page: Straightened
    red: bool
    settled: bool = False  # whether its direction is beyond doubt
    search: Search = field(init=False)
    choice: Choice = field(init=False)


class Ingested(NamedTuple):
    width: int
    height: int
    sheets: list[Sheet]


class Proposal(NamedTuple):
    search: Search
    candidates: np.ndarray
    glyphs: list[np.ndarray]
    warps: list[Warp]


def ingest(loaders: Sequence[Loader]) -> list[Ingested | InputError]:
    """Decode, binarize and deskew. A scan that cannot be decoded gives its error in its place."""
    pages: list[Ingested | InputError] = []
    for load in loaders:
        try:
            image = load()
        except InputError as error:
            pages.append(error)
            continue
        layers = [straighten(layer) if layer else None for layer in separate(image)]
        sheets = [Sheet(layer, red=index > 0) for index, layer in enumerate(layers) if layer]
        pages.append(Ingested(image.shape[1], image.shape[0], sheets))
    return pages


def segment(sheets: Sequence[Sheet], model: Model, chosen: Sequence[Direction | None]) -> None:
    """Find each sheet's lines and candidate cuts, in the chosen direction or the likelier one."""
    for sheet, direction in zip(sheets, chosen, strict=True):
        marks, size = sort_marks(sheet.page.ink, sheet.page.size), sheet.page.size
        direction, sheet.settled = (direction, True) if direction else directions.guess(marks.text, size)
        layout = layouts.segment(marks, size, sheet.page.to_scan, direction)
        sheet.search = Search(layout, model.recognizer, model.marks)


def normalize(wanted: Sequence[tuple[Search, np.ndarray]]) -> list[Proposal]:
    proposals = []
    for search, candidates in wanted:
        glyphs = [search.layout.glyph(candidate) for candidate in candidates.tolist()]
        warps = [fit_warp(glyph, search.recognizer.normalization) for glyph in glyphs]
        proposals.append(Proposal(search, candidates, glyphs, warps))
    return proposals


def features(proposals: Sequence[Proposal]) -> list[np.ndarray]:
    return [extract(each.glyphs, each.warps, each.search.recognizer.features) for each in proposals]


def classify(proposals: Sequence[Proposal], vectors: Sequence[np.ndarray]) -> None:
    for (search, candidates, glyphs, warps), rows in zip(proposals, vectors, strict=True):
        embeddings = search.recognizer.embed(rows)
        search.accept(candidates, embeddings, search.recognizer.score(embeddings, quick=True))
        search.shapes += zip(glyphs, warps, strict=True)


def recognize(sheets: Sequence[Sheet], stages: "Stages") -> bool:
    """One round of the search on every sheet. Returns whether any had candidates to recognize."""
    wanted = [(sheet.search, each) for sheet in sheets if len(each := sheet.search.propose())]
    if wanted:
        proposals = stages.normalize(wanted)
        stages.classify(proposals, stages.features(proposals))
    return bool(wanted)


def recut(sheets: Sequence[Sheet]) -> None:
    """Try other cuts wherever the likeliest ones were not recognized."""
    while recognize(sheets, PLAIN):
        pass


def decode(sheets: Sequence[Sheet], model: Model) -> None:
    for sheet in sheets:
        sheet.choice = choose_cuts(sheet.search, model)


class Stages(NamedTuple):
    """The stage functions, or wrappers that report on them."""

    ingest: Callable[..., list[Ingested | InputError]] = ingest
    segment: Callable[..., None] = segment
    normalize: Callable[..., list[Proposal]] = normalize
    features: Callable[..., list[np.ndarray]] = features
    classify: Callable[..., None] = classify
    recut: Callable[..., None] = recut
    decode: Callable[..., None] = decode


PLAIN = Stages()


def draft_pages(
    loaders: Sequence[Loader],
    model: Model,
    direction: Direction | None = None,
    stages: Stages = PLAIN,
    stored: bool = False,
) -> list[Draft | InputError]:
    """Cut pages into glyphs. Each page's draft is the same whatever else is in the batch.

    Only drafts that are to be `stored` get line elements, which the reading does not need.
    """
    model, pages = model.drafting, stages.ingest(loaders)
    sheets = [sheet for page in pages if isinstance(page, Ingested) for sheet in page.sheets]
    _read(sheets, [direction] * len(sheets), model, stages)
    doubtful = [each for each in sheets if not each.settled and directions.is_doubtful(each.search, each.choice, model)]
    if doubtful:
        others = [Sheet(sheet.page, sheet.red) for sheet in doubtful]
        _read(others, [directions.OTHER[sheet.search.layout.direction] for sheet in doubtful], model, PLAIN)
        for sheet, other in zip(doubtful, others, strict=True):
            if directions.is_better(*(directions.merit(each.search, each.choice, model) for each in (other, sheet))):
                sheet.search, sheet.choice = other.search, other.choice
    return [_draft(page, stored) if isinstance(page, Ingested) else page for page in pages]


def warm_up(model: Model) -> None:
    """Read a few crosses. The first reading on a machine compiles code, which must not count as a page's time."""
    page = np.full((400, 200), 255, np.uint8)
    for top in range(40, 340, 60):
        page[top + 18 : top + 22, 80:120] = page[top : top + 40, 98:102] = 0
    draft_pages([lambda: page], model, "vertical", stored=True)


def _read(sheets: Sequence[Sheet], chosen: Sequence[Direction | None], model: Model, stages: Stages) -> None:
    stages.segment(sheets, model, chosen)
    recognize(sheets, stages)
    stages.recut(sheets)
    stages.decode(sheets, model)


def _draft(page: Ingested, stored: bool) -> Draft:
    limits = np.array([page.width, page.height] * 2)
    parts, unread, lines = [], [np.empty((0, 4), int)], 0
    for sheet in page.sheets:
        layout = sheet.search.layout
        unread.append(layout.in_scan(sheet.choice.unread))
        if len(sheet.choice.candidates):
            cuts = _cuts(sheet, stored)
            parts.append(cuts._replace(line=cuts.line + lines, box=np.clip(cuts.box, 0, limits)))
            lines += cuts.line[-1] + 1
    main = page.sheets[0] if page.sheets else None
    direction, skew = (main.search.layout.direction, main.page.skew) if main else ("vertical", 0.0)
    return Draft(page.width, page.height, direction, skew, joined(parts), np.clip(np.concatenate(unread), 0, limits))


def _cuts(sheet: Sheet, stored: bool) -> Cuts:
    search, layout, (candidates, cells, _, _) = sheet.search, sheet.search.layout, sheet.choice
    order, kinds = notes.rejoin(cells, layout.kinds[candidates], layout.boxes[candidates])
    candidates = candidates[order]
    rows = search.row[candidates]
    glyphs, warps = zip(*(search.shapes[row] for row in rows.tolist()), strict=True)
    elements = extract(glyphs, warps, "fuzzy") if stored else np.empty((len(rows), 0))
    return Cuts(
        line=np.unique(cells, return_inverse=True)[1],
        region=np.array([REGIONS.index("red" if sheet.red else cell.region) for cell in layout.cells])[cells],
        note=kinds,
        box=layout.in_scan(layout.boxes[candidates]),
        extent=search.extents[rows].astype(np.float32),
        line_elements=np.minimum(255, elements * LINE_ELEMENT_SCALE + 0.5).astype(np.uint8),
        ink=np.array([pack(glyph) for glyph in glyphs], object),
        **quantize("embedding", np.concatenate(search.embeddings)[rows]),
    )
