"""Separating ink from paper, and red ink from black.

*Darkness* is uint8 [H, W]: 0 is paper, whatever its shade, and 255 is the page's own darkest ink.
"""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.scans.panels import with_panels_turned

# The paper's shade is the lightest within this share of the page's side, which is far wider than a stroke.
_PAPER_WINDOW = 1 / 22
_NARROWEST_WINDOW = 21
# The window is this many pixels of the thumbnail on which the shade is found.
_THUMBNAIL_WINDOW = 9
# A scanner's bed is not divided by its own shade, which would turn its noise into ink.
_DARKEST_PAPER = 0.5
# Contrast is stretched as if the ink were at least this dark, so that the grain of a blank page stays faint.
_FAINTEST_INK = 0.16 * 255
# Ink is of another colour where, in the red or the blue channel, it has less than this share of the main ink's
# darkness, and is lighter by at least this much.
_OTHER_COLOUR = 0.5
_FAINTEST_COLOUR = 45
# In the green channel, green ink has under this share of its darkness in the red one; and at its edges, under this.
_GREEN_INK = 0.66
_DARKEST_GREEN = 0.8
# Less of the page than this in another colour is a stain.
_LEAST_COLOUR = 1 / 4000
# A channel in which the main ink has less than this share of its darkness cannot tell other inks from it.
_PALEST_CHANNEL = 0.35
# Pale marks lie between these shades, and further than this share of a glyph's size from any ink.
_SURELY_PAPER = 50
_SURELY_INK = 190
_STROKE_EDGE = 0.08
# They are many with this share of the ink's area, and soft if their shade changes less than this over three pixels.
_MANY_PALE = 0.15
_SOFT = 80
# On a thumbnail, a mark differs from the median of a window this wide by this share of the scan's contrast.
_GROUND_WINDOW = 15
_MARK_CONTRAST = 1 / 8
# Coloured marks within this share of a glyph's size are one patch. It is print if it is this dark, and no more than
# this share of it lies over the main ink.
_COLOUR_REACH = 0.1
_PALEST_PRINT = 85
_MOST_OVER_TEXT = 0.03
# Squared paper is a patch with so many holes, each of which has the area of between so many glyphs.
_FEWEST_SQUARES = 8
_SQUARE_AREAS = (0.5, 2.5)
_RED, _GREEN, _BLUE = range(3)
# A page's shades and colours are judged by about so many pixels, and its polarity by so many.
_SAMPLES = 100_000
_NEGATIVE_SAMPLES = 62_500
_SHADES = np.arange(256)


class Inks(NamedTuple):
    main: np.ndarray
    red: np.ndarray | None  # where the page has red beside its main ink
    coloured: np.ndarray | None = None  # all other inks together, on the main ink's scale


def separate(image: np.ndarray) -> Inks:
    """The darkness of each ink of a grey [H, W] or RGB [H, W, 3] scan.

    Black is dark in every channel. Seals, red notes and coloured watermarks are not, so they drop out of it.
    """
    image = with_panels_turned(image)
    if image.ndim == 2:
        return Inks(_stretched(_darkness(image)), None)
    main = _darkness(cv2.extractChannel(image, _GREEN))
    red = None
    every = None
    sampled = [_darkness(channel) for channel in cv2.split(_sample(image))]
    if _has_green_ink(sampled):
        in_red = _darkness(cv2.extractChannel(image, _RED))
        every = in_red * cv2.dilate(_is_coloured(in_red, main, _GREEN_INK), None)
        main[main < _DARKEST_GREEN * every] = 0
    for channel, gain in _telling_channels(sampled).items():
        other = cv2.convertScaleAbs(_darkness(cv2.extractChannel(image, channel)), alpha=gain)
        coloured = cv2.dilate(_is_coloured(main, other), None, iterations=2)
        every = main * coloured if every is None else cv2.max(every, main * coloured)
        if channel == _RED:
            red = _stretched(cv2.subtract(main, other) * coloured)
        cv2.copyTo(cv2.min(main, other), coloured, main)
    return Inks(_stretched(main), red, every)


def with_coloured_print(inks: Inks, glyph_size: float) -> Inks:
    """A press prints headings, captions and rules in colour. So what stands clear of the main ink joins it.

    Seals, watermarks and a reader's marks lie over the text, or are pale, and stay apart. So do the squares of
    manuscript paper.
    """
    if inks.coloured is None:
        return inks
    is_coloured = (inks.coloured > _SURELY_PAPER).view(np.uint8)
    reach = np.ones((2 * round(_COLOUR_REACH * glyph_size) + 1,) * 2, np.uint8)
    count, patches, statistics, _ = cv2.connectedComponentsWithStats(cv2.dilate(is_coloured, reach))
    over_text = np.bincount(patches[inks.main > _SURELY_INK], minlength=count) / statistics[:, cv2.CC_STAT_AREA]
    darkest = np.zeros(count, np.uint8)
    np.maximum.at(darkest, patches[is_coloured.view(bool)], inks.coloured[is_coloured.view(bool)])
    is_printed = (over_text < _MOST_OVER_TEXT) & (darkest > _PALEST_PRINT)
    is_printed[0] = False
    is_printed &= _count_squares(patches, count, glyph_size) < _FEWEST_SQUARES
    if not is_printed.any():
        return inks
    gains = (255 * is_printed / darkest.clip(1)).astype(np.float32)[patches]
    main = cv2.max(inks.main, cv2.convertScaleAbs(inks.coloured * gains))
    return Inks(main, None if inks.red is None else inks.red * (gains == 0))


def _count_squares(patches: np.ndarray, count: int, glyph_size: float) -> np.ndarray:
    """How many holes [count] of about a glyph's size each labelled patch encloses."""
    outlines, hierarchy = cv2.findContours((patches > 0).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [outline for number, outline in enumerate(outlines) if hierarchy[0, number, 3] >= 0]
    least, most = np.multiply(_SQUARE_AREAS, glyph_size**2)
    corners = [hole[0, 0] for hole in holes if least < cv2.contourArea(hole) < most]
    return np.bincount(np.array([patches[y, x] for x, y in corners], int), minlength=count)


def show_through_level(darkness: np.ndarray, glyph_size: float) -> float | None:
    """How dark the soft, pale marks beside a page's strokes are. None if it has few: thin strokes are sharp."""
    is_ink = (darkness > _SURELY_INK).view(np.uint8)
    is_marked = darkness > _SURELY_PAPER
    inked = np.count_nonzero(is_ink)
    if np.count_nonzero(is_marked) - inked <= _MANY_PALE * inked:
        return None
    reach = 2 * max(1, round(_STROKE_EDGE * glyph_size)) + 1
    is_pale = is_marked & (cv2.dilate(is_ink, np.ones((reach, reach), np.uint8)) == 0)
    if np.count_nonzero(is_pale) <= _MANY_PALE * inked:
        return None
    steepness = cv2.morphologyEx(darkness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return _percentile(_histogram(darkness[is_pale]), 85) if np.median(steepness[is_pale]) < _SOFT else None


def above(darkness: np.ndarray, level: float) -> np.ndarray:
    """With all that is no darker than `level` as paper."""
    return cv2.LUT(darkness, np.clip((_SHADES - level) * 255 / (255 - level), 0, 255).astype(np.uint8))


def _has_green_ink(sampled: list[np.ndarray]) -> bool:
    """Whether a page has green beside a main ink that is not, by the darkness of some pixels in each channel."""
    in_red, in_green, _ = sampled
    if _is_coloured(in_red, in_green, _GREEN_INK).mean() <= _LEAST_COLOUR:
        return False
    inked = in_red > 0.7 * _ink_level(_histogram(in_red))
    return bool(inked.any() and np.percentile(in_green[inked] / in_red[inked], 85) > _DARKEST_GREEN)


def _telling_channels(sampled: list[np.ndarray]) -> dict[int, float]:
    """The channels in which a second ink vanishes, with the gain that makes the main ink as dark there as in green."""
    inked = sampled[_GREEN] > 0.7 * _ink_level(_histogram(sampled[_GREEN]))
    if not inked.any():
        return {}
    gains = {}
    for channel in (_RED, _BLUE):
        # The blackest ink is the main one, though there be more of another.
        share = min(1, float(np.percentile(sampled[channel][inked] / sampled[_GREEN][inked], 85)))
        if share > _PALEST_CHANNEL:
            other = cv2.convertScaleAbs(sampled[channel], alpha=1 / share)
            if _is_coloured(sampled[_GREEN], other).mean() > _LEAST_COLOUR:
                gains[channel] = 1 / share
    return gains


def _is_coloured(in_one: np.ndarray, in_other: np.ndarray, share: float = _OTHER_COLOUR) -> np.ndarray:
    """1 where ink all but vanishes in the other channel. Colour is taken over a few pixels, as JPEG stores it."""
    in_one, in_other = cv2.blur(in_one, (2, 2)), cv2.blur(in_other, (2, 2))
    paler = in_other < cv2.convertScaleAbs(in_one, alpha=share)
    return (paler & (cv2.subtract(in_one, in_other) > _FAINTEST_COLOUR)).view(np.uint8)


def _sample(image: np.ndarray, pixels: int = _SAMPLES) -> np.ndarray:
    step = max(1, round(np.sqrt(len(image) * image.shape[1] / pixels)))
    return _every(step, image)


def _every(step: int, image: np.ndarray) -> np.ndarray:
    """One pixel in so many, each way."""
    size = -(-image.shape[1] // step), -(-len(image) // step)
    return image if step == 1 else cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)


def is_negative(image: np.ndarray) -> bool:
    """Whether the scan has more fine light marks than dark ones, as a rubbing has. A dark bed has neither."""
    grey = _sample(image, _NEGATIVE_SAMPLES)
    if grey.ndim == 3:
        grey = cv2.extractChannel(grey, _GREEN)
    ground = cv2.medianBlur(grey, _GROUND_WINDOW)
    contrast = np.ptp(grey) * _MARK_CONTRAST
    lighter = cv2.subtract(grey, ground) > contrast
    darker = cv2.subtract(ground, grey) > contrast
    return _area_of_marks(lighter) > 2 * _area_of_marks(darker)


def _area_of_marks(is_mark: np.ndarray) -> int:
    """Without what is long and straight, such as a ruler, a frame or the edge of a mount."""
    marks = is_mark.view(np.uint8)
    line = np.ones((1, _GROUND_WINDOW), np.uint8)
    straight = cv2.morphologyEx(marks, cv2.MORPH_OPEN, line) | cv2.morphologyEx(marks, cv2.MORPH_OPEN, line.T)
    return int(np.count_nonzero(marks > cv2.dilate(straight, None)))


def _darkness(grey: np.ndarray) -> np.ndarray:
    """By what share, in 255ths, each pixel is darker than the paper around it."""
    height, width = grey.shape
    window = max(_NARROWEST_WINDOW, _PAPER_WINDOW * np.sqrt(height * width))
    step = round(window / _THUMBNAIL_WINDOW)
    thumbnail = _every(step, grey)
    paper = cv2.morphologyEx(thumbnail, cv2.MORPH_CLOSE, np.ones((_THUMBNAIL_WINDOW,) * 2, np.uint8))
    if paper.min() == 255:
        return 255 - grey
    darkest = max(1, round(_DARKEST_PAPER * _percentile(_histogram(paper), 95)))
    paper = cv2.resize(cv2.blur(paper, (3, 3)), (width, height))
    return cv2.divide(cv2.subtract(paper, grey), cv2.max(paper, darkest), scale=255)


def _ink_level(histogram: np.ndarray) -> float:
    """How dark the middle of a stroke is: well into the darker of Otsu's two classes."""
    shares = histogram / histogram.sum()
    lighter = shares.cumsum()
    their_sum = (shares * _SHADES).cumsum()
    separation = (their_sum[-1] * lighter - their_sum) ** 2 / (lighter * (1 - lighter) + 1e-12)
    return max(_FAINTEST_INK, _percentile(histogram * (separation.argmax() < _SHADES), 85))


def _stretched(darkness: np.ndarray) -> np.ndarray:
    """Put the paper's grain at 0 and the ink at 255."""
    histogram = _histogram(_sample(darkness))
    grain = _percentile(histogram, 35)
    gain = 255 / max(_FAINTEST_INK, _ink_level(histogram) - grain)
    if grain == 0 and gain == 1:
        return darkness
    return cv2.LUT(darkness, np.clip((_SHADES - grain) * gain, 0, 255).astype(np.uint8))


def _histogram(shades: np.ndarray) -> np.ndarray:
    return cv2.calcHist([shades], [0], None, [256], [0, 256]).ravel().astype(float)


def _percentile(histogram: np.ndarray, percent: float) -> float:
    return float(np.searchsorted(histogram.cumsum(), histogram.sum() * percent / 100))
