"""Passages that are printed white on a dark band or panel, which are turned over to read as the rest of the page."""

from collections.abc import Iterator

import cv2
import numpy as np

# Panels are sought on a copy of about so many pixels, and these lengths are in its pixels.
_PIXELS = 350_000
# An enclosed light mark that is no larger than this may be a glyph or a part of one. A panel is at least this thick.
_LARGEST_MARK = 70
_THINNEST = 11
# Paper is looked for in every so many rows and columns.
_SEED_STEP = 4
# A panel fills this share of the rectangle around it. It is this long for its thickness, or this thick, as no glyph is.
_SOLID = 0.6
_ELONGATED = 2.2
_THICK = 110
# It is darker than this share of the paper's shade, and varies by no more shades than this.
_DARK = 0.75
_EVEN = 45
# It goes on where it is lighter by no more than this share of the way to the paper.
_AS_DARK = 0.42
# It has so many marks that are this long, unlike the flecks of a black bar. They take a share of it in this range.
_FEWEST_MARKS = 4
_SHORTEST_MARK = 5
_MARKED = (0.02, 0.42)


def with_panels_turned(image: np.ndarray) -> np.ndarray:
    """A grey [H, W] or RGB [H, W, 3] scan. It is not copied unless it has a panel."""
    step = max(1, round(np.sqrt(len(image) * image.shape[1] / _PIXELS)))
    size = max(1, image.shape[1] // step), max(1, len(image) // step)
    sampled = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    small = _grey(sampled)
    paper = float(np.percentile(small[::8, ::8], 80))
    turned = image
    for outline in _solid_patches((small < _DARK * paper).view(np.uint8)):
        corners = ((_lengthened(outline, small, paper) + 0.5) * np.divide(image.shape[1::-1], size)).astype(np.int32)
        left, top, width, height = cv2.boundingRect(corners)
        left, top = max(0, left - 3 * step), max(0, top - 3 * step)
        window = np.s_[top : top + height + 6 * step, left : left + width + 6 * step]
        # A woodblock prints its black unevenly.
        grey = cv2.medianBlur(_grey(turned[window]), step | 1)
        patch = cv2.fillPoly(np.zeros_like(grey), [corners - (left, top)], 1)
        edge = np.ones((2 * step + 1,) * 2, np.uint8)
        ink = _light_marks(grey, cv2.erode(patch, edge, borderValue=0).view(bool), paper, step)
        if ink is not None:
            turned = image.copy() if turned is image else turned
            is_changed = cv2.dilate(patch, edge, iterations=2).view(bool)
            tint = np.median(sampled[small >= paper], axis=0)
            turned[window][is_changed] = np.multiply.outer(1 - ink[is_changed], tint)
    return turned


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def _solid_patches(is_dark: np.ndarray) -> Iterator[np.ndarray]:
    """The outlines of what is dark, thick and shaped like a panel, once the small marks in it are filled."""
    # Half of a panel is dark, which little of a page of text is.
    if cv2.blur(is_dark * 255, (2 * _THINNEST, 2 * _THINNEST)).max() < 120:
        return
    thick = cv2.morphologyEx(_with_marks_filled(is_dark), cv2.MORPH_OPEN, np.ones((_THINNEST,) * 2, np.uint8))
    outlines, family = cv2.findContours(thick, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for outline, (_, _, hole, parent) in zip(outlines, family[0] if outlines else (), strict=True):
        shorter, longer = sorted(cv2.minAreaRect(outline)[1])
        is_shaped = longer > _ELONGATED * shorter or shorter > _THICK
        # A scanner's bed has the page as a hole in it.
        if hole < 0 and parent < 0 and is_shaped and cv2.contourArea(outline) > _SOLID * shorter * longer:
            yield outline


def _with_marks_filled(is_dark: np.ndarray) -> np.ndarray:
    """1 everywhere but on the paper, which is whatever is joined to a straight, light stretch longer than any mark."""
    is_unflooded = 1 - is_dark
    stretch = np.ones((1, _LARGEST_MARK), np.uint8)
    level = cv2.erode(is_unflooded[::_SEED_STEP], stretch, borderValue=0)[:, ::_SEED_STEP]
    upright = cv2.erode(is_unflooded[:, ::_SEED_STEP], stretch.T, borderValue=0)[::_SEED_STEP]
    is_seed = level | upright
    while (left := is_seed & is_unflooded[::_SEED_STEP, ::_SEED_STEP]).any():
        row, column = divmod(int(left.argmax()), left.shape[1])
        cv2.floodFill(is_unflooded, None, (_SEED_STEP * column, _SEED_STEP * row), 0)
    return is_dark | is_unflooded


def _lengthened(outline: np.ndarray, grey: np.ndarray, paper: float) -> np.ndarray:
    """A band's convex outline, carried on for as long as it stays dark. Its glyphs may have broken it into pieces."""
    left, top, width, height = cv2.boundingRect(outline)
    if width > height:
        return _lengthened(np.ascontiguousarray(outline[..., ::-1]), grey.T, paper)[..., ::-1]
    shades = grey[:, left : left + width].mean(1)
    own = shades[top : top + height].mean()
    is_band = cv2.blur(shades[:, None], (1, width // 2 | 1))[:, 0] < own + _AS_DARK * (paper - own)
    is_band[top : top + height] = True
    breaks = np.r_[-1, np.flatnonzero(~is_band), len(is_band)]
    first = breaks[breaks < top].max() + 1
    last = breaks[breaks > top].min() - 1
    ends = [(x, y) for x in (left, left + width - 1) for y in (first, last) if not top - 2 <= y <= top + height + 1]
    return cv2.convexHull(np.vstack([outline[:, 0], np.array(ends, np.int32).reshape(-1, 2)]))


def _light_marks(grey: np.ndarray, inside: np.ndarray, paper: float, step: int) -> np.ndarray | None:
    """How light [H, W] each pixel inside a patch is, from 0 to 1. None unless the patch holds writing."""
    if not inside.any():
        return None
    dark, ground, lightest = np.percentile(grey[inside][:: step**2], (10, 45, 99.5))
    if lightest - ground < paper / 4 or ground - dark > _EVEN:
        return None
    is_light = inside & (grey > (ground + lightest) / 2)
    marks = cv2.connectedComponentsWithStats(is_light.view(np.uint8))[2][1:]
    marks = marks[marks[:, 2:4].min(1) > _SHORTEST_MARK * step]
    if len(marks) < _FEWEST_MARKS or not _MARKED[0] < marks[:, cv2.CC_STAT_AREA].sum() / inside.sum() < _MARKED[1]:
        return None
    floor = ground + (ground - dark)
    return inside * ((grey - floor) / max(1, lightest - floor)).clip(0, 1)
