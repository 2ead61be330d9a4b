"""Parting a sheet into the blocks that are read one after another: its tiers, and the pages side by side in each."""

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.outputs import STRIDE

# All lengths are in glyph sizes. A tier is this long; shorter stretches are headings, verses or cells.
_SHORTEST_TIER = 6.5
# With no rule to part them, tiers need this wide a gap, and pages this wide a gutter.
_OPEN_GAP = 2.4
_GUTTER = 2.0
# A gap between tiers may be crossed by this share of the columns: a title in the margin, a stray mark.
_MOST_CROSSING = 0.08
# Two rules this far apart are two frames. Nearer ones are the two lines of one.
_FRAMES_APART = 0.7
# A note in the head margin has so many glyphs, of at most this size beside the text's.
_FEWEST_IN_MARGIN = 4
_MARGIN_SIZE = 0.8
# A stamp there stands this far from the text, and has at most this share of its glyphs.
_STAMP_GAP = 0.8
_STAMP_SHARE = 0.12


def find_blocks(boxes: np.ndarray, is_text: np.ndarray, rules: np.ndarray, size: float) -> list[np.ndarray]:
    """The rows of the glyphs [N, 4] of each block, in reading order. Only those that are surely text can join two."""
    x, y = geometry.centres(boxes).T

    def tiers(rows: np.ndarray) -> list[np.ndarray]:
        tier = np.searchsorted(_tier_borders(boxes[rows[is_text[rows]]], rules, size), y[rows])
        return [rows[tier == each] for each in np.unique(tier)]

    def pages(rows: np.ndarray) -> list[np.ndarray]:
        gaps = _gaps(boxes[rows][:, [0, 2]], 0)
        page = np.searchsorted(gaps[np.diff(gaps)[:, 0] > _GUTTER * size].mean(1), x[rows])
        return [rows[page == each] for each in np.unique(page)[::-1]]

    blocks = []
    for tier in tiers(np.arange(len(boxes))):
        parts = [tiers(page) for page in pages(tier)]
        # Pages that are not themselves in tiers stay together, so that their indents count from one head.
        blocks += [block for part in parts for block in part] if any(len(part) > 1 for part in parts) else [tier]
    return blocks


def are_above_frame(boxes: np.ndarray, is_text: np.ndarray, rules: np.ndarray, size: float) -> np.ndarray:
    """Which glyphs [N, 4] above the first rule are in the head margin: a note in small glyphs, or a stamp by itself."""
    heights = geometry.centres(boxes)[:, 1]
    sizes = geometry.sides(boxes).max(1)
    none = np.zeros(len(boxes), bool)
    if is_text.sum() < 2:
        return none
    left = np.percentile(boxes[is_text, 0], 10)
    right = np.percentile(boxes[is_text, 2], 90)
    ruled = ruled_rows(rules, np.array([left, heights.min(), right, heights.max()]))
    is_above = heights < ruled[0] if len(ruled) else none
    is_below = is_text & ~is_above
    if is_above.sum() < _FEWEST_IN_MARGIN or is_below.sum() < is_above.sum() / 2:
        return none
    is_note = np.percentile(sizes[is_above], 75) < _MARGIN_SIZE * np.percentile(sizes[is_below], 75)
    # A raised head stands above the frame too, but its column goes straight on.
    is_apart = geometry.distance(boxes[is_above, None], boxes[is_below]).min() > _STAMP_GAP * size
    is_stamp = is_apart and is_above.sum() < _STAMP_SHARE * is_below.sum()
    return is_above & ((is_note or is_stamp) and np.ptp(heights[is_above]) < np.ptp(heights[is_below]))


def ruled_rows(rules: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The heights, in pixels, at which a rule crosses most of a box [4]."""
    left, top, right, bottom = (box.clip(0) / STRIDE).astype(int)
    window = rules[max(0, top - 1) : bottom + 2, left : right + 1]
    # A rule that leans a little passes from one row of cells to the next.
    ruled = 2 * (window[:-2] | window[1:-1] | window[2:]).sum(1) > window.shape[1]
    return STRIDE * (max(0, top - 1) + 1.5 + np.flatnonzero(ruled))


def _tier_borders(boxes: np.ndarray, rules: np.ndarray, size: float) -> np.ndarray:
    if len(boxes) < 2:
        return np.empty(0)
    spans = boxes[:, [1, 3]]
    columns = np.diff(spans).sum() / np.ptp(spans)
    gaps = _gaps(spans, int(_MOST_CROSSING * columns))
    left = np.percentile(boxes[:, 0], 10)
    right = np.percentile(boxes[:, 2], 90)
    ruled = ruled_rows(rules, np.array([left, spans.min(), right, spans.max()]))
    # The first and the last of the rules in each gap.
    first, after = ruled.searchsorted(STRIDE * (gaps // STRIDE + (0, 1))).T
    is_ruled = after > first
    spread = ruled[after[is_ruled] - 1] - ruled[first[is_ruled]]
    between_frames = np.zeros(len(gaps), bool)
    between_frames[is_ruled] = spread > _FRAMES_APART * size + 2 * STRIDE
    parts = is_ruled | (np.diff(gaps)[:, 0] > _OPEN_GAP * size)
    gaps = gaps[parts]
    between_frames = between_frames[parts]
    lengths = np.diff(np.r_[spans.min(), gaps.ravel(), spans.max()])[::2]
    both_long = np.minimum(lengths[:-1], lengths[1:]) > _SHORTEST_TIER * size
    return gaps[both_long | between_frames].mean(1)


def _gaps(spans: np.ndarray, crossing: int) -> np.ndarray:
    """The stretches [M, 2] between spans [N, 2] that at most so many of them cover."""
    order = np.argsort(spans.ravel(), kind="stable")
    ends = spans.ravel()[order]
    covered = np.where(order % 2, -1, 1).cumsum() > crossing
    changes = ends[np.flatnonzero(np.diff(covered, prepend=False))]
    return changes[1:-1].reshape(-1, 2)
