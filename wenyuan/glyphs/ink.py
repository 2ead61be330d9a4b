"""The form in which every glyph function takes its input.

A *glyph* is a C-contiguous uint8 array [row, column] in which 0 is paper and 255 is full ink, cropped to its ink.
"""

import cv2
import numpy as np

INKED = 128
# Larger glyphs are reduced: the features see 16 cells across at most, so more pixels only cost time.
MAX_SIDE = 80
# Ink that a snip's edge cuts is a neighbour's, unless this share of it lies further in than the margin.
_MARGIN = 0.15
_OWN_SHARE = 0.3
_TIGHT = 0.92


def as_glyph(grey: np.ndarray) -> np.ndarray:
    """Turn a grey image [H, W] of one character, in either polarity, into a glyph.

    Otsu's threshold splits the pixels in two. Paper is the side that holds most of the border and the area.
    """
    return crop(_ink(grey))


def snipped_glyph(grey: np.ndarray) -> np.ndarray:
    """As `as_glyph`, for a snip from a page, whose margin may hold rules and parts of the neighbours."""
    ink = _ink(grey)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((ink >= INKED // 2).view(np.uint8))
    height, width = ink.shape
    rows, columns = (slice(round(_MARGIN * side), side - round(_MARGIN * side)) for side in (height, width))
    inside = np.bincount(labels[rows, columns].ravel(), minlength=count)
    left, top, across, down, area = stats.T
    is_cut = (left == 0) | (top == 0) | (left + across == width) | (top + down == height)
    is_foreign = is_cut & (inside < _OWN_SHARE * area)
    own = ink * ~is_foreign[labels]
    # In a tight snip, the character's own strokes reach the edges, and what is left would fill it no less.
    _, _, kept_width, kept_height = cv2.boundingRect((own >= INKED // 2).view(np.uint8))
    has_margin = 0 < kept_width < _TIGHT * width and kept_height < _TIGHT * height
    return crop(own if has_margin and area[1:][~is_foreign[1:]].sum() > area[1:].sum() / 3 else ink)


def _ink(grey: np.ndarray) -> np.ndarray:
    grey = np.asarray(grey)
    if grey.ndim != 2 or grey.size == 0:
        raise ValueError(f"a glyph image has two dimensions and some pixels, not the shape {grey.shape}")
    if grey.min() == grey.max():
        return np.zeros((1, 1), np.uint8)
    grey = grey.astype(np.float32)
    levels = ((grey - grey.min()) * (255 / np.ptp(grey))).astype(np.uint8)
    light = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1].astype(bool)
    border = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
    paper = light if border.mean() + light.mean() >= 1 else ~light
    paper_level = np.median(grey[paper])
    ink_level = grey[~paper].mean()
    ink = np.clip((grey - paper_level) / (ink_level - paper_level), 0, 1)
    return (ink * 255).astype(np.uint8)


def crop(ink: np.ndarray) -> np.ndarray:
    """Crop ink [H, W] to its extent and bound its size. Blank input gives one pixel of paper."""
    left, top, width, height = cv2.boundingRect((ink >= INKED // 2).view(np.uint8))
    if width == 0:
        return np.zeros((1, 1), np.uint8)
    return bounded(ink[top : top + height, left : left + width])


def bounded(glyph: np.ndarray) -> np.ndarray:
    """Reduce a glyph to at most MAX_SIDE pixels each way."""
    height, width = glyph.shape
    scale = MAX_SIDE / max(height, width)
    if scale >= 1:
        return np.ascontiguousarray(glyph)
    return cv2.resize(
        glyph, (max(1, round(width * scale)), max(1, round(height * scale))), interpolation=cv2.INTER_AREA
    )
