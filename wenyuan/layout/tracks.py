"""Where lines run, roughly: *tracks* through the glyphs that the detector found."""

from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import SURE, Detections
from wenyuan.layout.frames import in_frame
from wenyuan.layout.outputs import Role

# A detection with this score shows that a line passes through it.
_FAINTEST_SEED = 0.3
# In glyph sizes: the next glyph of a line is at most this far on, and this far aside. The halves of a note stand a
# little aside from a column.
_WIDEST_GAP = 2.6
_ASIDE_IN_LINE = 0.3
_ASIDE_IN_COLUMN = 0.22
# Neighbours differ in size by less than this factor if they touch, as a letter and a Han glyph do; else by this.
_UNLIKE_IF_CLOSE = 1.9
_UNLIKE = 1.45
_CLOSE = 0.6
# The height of a Han glyph and of a digit, in ems. Letters and digits are narrower than this for their height.
_HAN_HEIGHT = 0.92
_DIGIT_HEIGHT = 0.76
_NARROW = 0.75
# With these probabilities, a seed may cross the page's direction, and a chain of them surely does.
_CROSSING = 0.7
_SURELY_CROSSING = 0.8
# Glyphs whose gaps are under so many sizes are one line, punctuation and all.
_CLOSE_LINE = 1.5
# Lines are at least so many glyph sizes apart. A heading's size differs from the text's by this factor.
_LEAST_LEADING = 1.35
_OTHER_SIZE = 1.3
# Beside the page's larger glyphs, anything smaller than this is dots or dirt.
_SMALLEST = 0.36
# A track of so many glyphs may lean, and of so many bend.
_LEANING = 6
_BENDING = 20


class Track(NamedTuple):
    """A line's course in its frame."""

    horizontal: bool
    start: float
    end: float
    axis: np.ndarray  # a polynomial, from the place along the line to that across it
    em: float
    weight: float  # of the evidence for it

    def across(self, along: np.ndarray) -> np.ndarray:
        """Where its axis lies. Beyond its ends, that goes straight on."""
        return np.polyval(self.axis, along.clip(self.start, self.end) - self.start)


def seeds_of(glyphs: Detections) -> Detections:
    return glyphs.take(are_seeds(glyphs))


def are_seeds(glyphs: Detections) -> np.ndarray:
    """Marks stand off the axis, and a seal is no line."""
    is_off_axis = glyphs.roles[:, Role.PUNCTUATION] + glyphs.roles[:, Role.SEAL] > 0.5
    return (glyphs.scores > _FAINTEST_SEED) & ~is_off_axis


def horizontal_odds(seeds: Detections) -> np.ndarray:
    """About the probability [N] that each seed's line is horizontal: by the detector, and by its nearest peer."""
    in_line, in_column = (_nearest_gaps(seeds.boxes, horizontal) for horizontal in (True, False))
    by_spacing = 0.5 + (2 * (in_column - in_line)).clip(-0.5, 0.5)
    return (seeds.horizontal + by_spacing) / 2


def find_tracks(seeds: Detections, horizontal: bool) -> list[Track]:
    """Those in the page's direction, and those that cross it. The weightiest come first."""
    chains = crossing_chains(seeds, horizontal)
    tracks = [_track(seeds.take(chain), not horizontal) for chain in chains]
    others = np.setdiff1d(np.arange(len(seeds.scores)), np.concatenate([np.empty(0, int), *chains]))
    chains = [others[chain] for chain in _chains(seeds.boxes[others], horizontal)]
    tracks += [_track(seeds.take(chain), horizontal) for chain in chains if seeds.scores[chain].sum() > 0.8 * SURE]
    usual = np.percentile(geometry.sides(seeds.boxes).max(1), 75) if tracks else 0
    tracks = [track for track in tracks if track.em > _SMALLEST * usual]
    return sorted(tracks, key=lambda track: -track.weight)


def crossing_chains(seeds: Detections, horizontal: bool) -> list[np.ndarray]:
    """Those that seem to cross the page's direction, and are longer than any close line that they would cut through."""
    odds = horizontal_odds(seeds)
    crossing = np.flatnonzero((1 - odds if horizontal else odds) > _CROSSING)
    chains = [crossing[chain] for chain in _chains(seeds.boxes[crossing], not horizontal) if len(chain) > 1]
    lengths = np.zeros(len(odds), int)
    if chains:
        for chain in _chains(seeds.boxes, horizontal, _CLOSE_LINE):
            lengths[chain] = len(chain)
    usual_size = geometry.usual_size(seeds.boxes) if chains else 0

    def is_crossing(chain: np.ndarray) -> bool:
        boxes = in_frame(seeds.boxes[chain], not horizontal)
        cut_through = np.percentile(lengths[chain], 75)
        size = geometry.usual_size(boxes)
        if not 1 / _OTHER_SIZE < size / usual_size < _OTHER_SIZE:
            return len(chain) > cut_through + 0.5
        # Glyphs of the text's size also line up by chance, and as the items of a list.
        is_close = np.median(np.diff(geometry.centres(boxes)[:, 0])) < _LEAST_LEADING * size
        is_sure = np.abs(seeds.horizontal[chain] - horizontal).mean() > _SURELY_CROSSING
        # A heading over columns may be spaced out, but then stands clear of them.
        is_clear = not horizontal and cut_through == 1
        return bool((is_close or is_clear) and is_sure and len(chain) > 2 * cut_through)

    return list(filter(is_crossing, chains))


def _pairs(boxes: np.ndarray, horizontal: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of boxes of which the second may follow the first in a line, nearest first, and their gaps in sizes."""
    boxes = in_frame(boxes, horizontal)
    middles = geometry.centres(boxes)
    sizes = geometry.sides(boxes).max(1)
    first, second = _near(middles, sizes)
    ahead, aside = (middles[second] - middles[first]).T
    larger = np.maximum(sizes[first], sizes[second])
    smaller = np.minimum(sizes[first], sizes[second])
    gaps = (boxes[second, 0] - boxes[first, 2]) / larger
    is_aligned = np.abs(aside) < (_ASIDE_IN_LINE if horizontal else _ASIDE_IN_COLUMN) * larger
    is_alike = larger < smaller * np.where(horizontal & (gaps < _CLOSE), _UNLIKE_IF_CLOSE, _UNLIKE)
    kept = np.flatnonzero((ahead > 0) & (gaps < _WIDEST_GAP) & is_aligned & is_alike)
    kept = kept[np.argsort(ahead[kept], kind="stable")]
    return first[kept], second[kept], gaps[kept]


def _near(middles: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that may be in line. The few large glyphs are sought apart, so that they do not widen the search."""
    usual = float(np.median(sizes)) if len(sizes) else 1
    stretched = middles * (1 / (1.5 * (_WIDEST_GAP + 1)), 2)
    first, second = geometry.neighbours(stretched, usual)
    large = np.flatnonzero(sizes > 1.3 * usual)
    among_large = geometry.neighbours(stretched[large], sizes[large].max(initial=0))
    return np.concatenate([first, large[among_large[0]]]), np.concatenate([second, large[among_large[1]]])


def _nearest_gaps(boxes: np.ndarray, horizontal: bool) -> np.ndarray:
    first, second, gaps = _pairs(boxes, horizontal)
    nearest = np.full(len(boxes), _WIDEST_GAP)
    np.minimum.at(nearest, np.concatenate([first, second]), np.tile(gaps.clip(0), 2))
    return nearest


def _chains(boxes: np.ndarray, horizontal: bool, widest_gap: float = _WIDEST_GAP) -> list[np.ndarray]:
    """The rows of the boxes that follow each other."""
    following = dict[int, int]()
    preceding = dict[int, int]()
    for first, second, gap in zip(*(each.tolist() for each in _pairs(boxes, horizontal)), strict=True):
        if gap < widest_gap and first not in following and second not in preceding:
            following[first] = second
            preceding[second] = first
    chains = [[head] for head in range(len(boxes)) if head not in preceding]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return list(map(np.array, chains))


def _track(seeds: Detections, horizontal: bool) -> Track:
    boxes = in_frame(seeds.boxes, horizontal)
    along, across = geometry.centres(boxes).T
    lengths, heights = geometry.sides(boxes).T
    # A flat glyph, such as 一, shows its size by its length.
    sizes = np.maximum(heights, lengths * (lengths > 3 * heights))
    height = float(np.percentile(sizes, 80))
    is_tall = sizes > 0.85 * height
    is_latin = horizontal and (lengths[is_tall] < _NARROW * sizes[is_tall]).mean() > 0.7
    start = float(boxes[:, 0].min())
    degree = int(is_tall.sum() >= _LEANING) + int(is_tall.sum() >= _BENDING)
    axis = np.polyfit(along[is_tall] - start, across[is_tall], degree)
    em = height / (_DIGIT_HEIGHT if is_latin else _HAN_HEIGHT)
    return Track(horizontal, start, float(boxes[:, 2].max()), axis, em, float(seeds.scores**2 @ sizes**2))
