"""Where a centre strip can be. A narrow column elsewhere is text, such as a line of parentage in a genealogy."""

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout import groups
from wenyuan.layout.detector import SURE, Detected, Detections
from wenyuan.layout.lines import Lines
from wenyuan.layout.outputs import Role
from wenyuan.records.page import REGIONS

# A strip is at the sheet's edge if no more than this share of the body lies beyond it.
_BEYOND = 0.06
# The lines of one strip lie within so many glyph sizes of each other.
_STRIP_WIDTH = 0.9
_SHORTEST_TITLE = 4
# Losing a line of the text is worse than keeping a line of a strip, so the body's votes count this much more.
_BODY_FAVOUR = 1.3
# But a column with a fishtail is more often a running title. So is an outermost one, the narrower it is: these are
# the favours at these shares of the body's width.
_FISHTAIL_FAVOUR = 0.25
_TITLE_WIDTHS = (0.55, 0.8, 0.9)
_TITLE_FAVOURS = (0.05, 0.2, _BODY_FAVOUR)
# A whole glyph has this score. A column of the text stands between so many pitches from the next.
_WHOLE = 0.85
_USUAL_ROOM = (1.0, 1.3)


def with_true_strips(lines: Lines, detected: Detected, size: float) -> Lines:
    """A sheet has a strip at either edge, as a spread has, or one between its halves, as a whole leaf has."""
    is_strip = lines.region == REGIONS.index("strip")
    is_body = lines.region == 0
    if not (is_strip.any() and is_body.any()):
        return lines
    across, down = geometry.centres(detected.glyphs.boxes[lines.detection]).T
    places = groups.quantiles(across, lines.line, 0.5)[lines.line]
    strips, lengths = np.unique(places[is_strip], return_counts=True)
    shares = np.searchsorted(np.sort(across[is_body]), strips) / is_body.sum()
    edges = shares < _BEYOND, shares > 1 - _BEYOND
    kept = [strips[(lengths * is_at_edge).argmax()] for is_at_edge in edges if is_at_edge.any()]
    # A sheet in tiers may have a title beside each.
    tiers = [down[is_strip & (places == strip)] for strip in kept]
    for strip in strips[np.isin(shares, (0, 1)) & (lengths >= _SHORTEST_TITLE)]:
        middle = down[is_strip & (places == strip)].mean()
        if not any(tier.min() < middle < tier.max() for tier in tiers):
            kept.append(strip)
    tails = detected.fishtails
    kept += list(strips[((tails[:, :1] < strips) & (strips < tails[:, 2:3])).any(0)])
    # A single glyph amid the columns is a heading, such as 又.
    if not kept and lengths.max() > 1:
        kept.append(strips[np.abs(strips - (across.min() + across.max()) / 2).argmin()])
    is_text = is_strip & (np.abs(places[:, None] - kept) > _STRIP_WIDTH * size).all(1)
    return lines._replace(region=lines.region * ~is_text, kind=lines.kind * ~is_text)


def body_favours(glyphs: Detections, column: np.ndarray, place: np.ndarray, has_fishtail: np.ndarray) -> np.ndarray:
    """For each column, how much the detector's votes for the body count against those for a strip or a margin."""
    widths = np.where(_are_roomy(glyphs, column), 1, _outer_widths(glyphs, column, place))
    favours = np.exp(np.interp(widths, _TITLE_WIDTHS, np.log(_TITLE_FAVOURS)))
    return np.where(has_fishtail, np.minimum(favours, _FISHTAIL_FAVOUR), favours)


def _outer_widths(glyphs: Detections, column: np.ndarray, place: np.ndarray) -> np.ndarray:
    """How wide each outermost column's glyphs are beside the body's. Other columns, and notes, count as 1."""
    widths = geometry.sides(glyphs.boxes)[:, 0]
    is_body = (glyphs.scores > SURE) & (place == Role.BODY) & (glyphs.roles[:, Role.BODY] > 0.5)
    shares = np.ones(column[-1] + 1)
    if not is_body.any():
        return shares
    numbers = np.arange(len(shares))
    for number in numbers[(numbers <= column[is_body][0]) | (numbers >= column[is_body][-1])]:
        is_own = column == number
        body, right, left = np.bincount(place[is_own], minlength=3)
        is_note = right and left and body < right + left
        if (is_body & ~is_own).any() and not is_note:
            # Beside a heading may stand the faint scraps of a title that the fold has halved.
            own = np.quantile(widths[is_own], 0.5, weights=glyphs.scores[is_own] ** 2, method="inverted_cdf")
            shares[number] = own / np.median(widths[is_body & ~is_own])
    return shares


def _are_roomy(glyphs: Detections, column: np.ndarray) -> np.ndarray:
    """Which columns have whole glyphs and the usual room. A title is squeezed against the frame, or halved by the fold.

    So such a column is text though it be narrow, as a note is that ends before its left half.
    """
    steps = -np.diff(np.bincount(column, geometry.centres(glyphs.boxes)[:, 0]) / np.bincount(column))
    if len(steps) < 2:
        return np.zeros(len(steps) + 1, bool)
    room = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps)) / np.median(steps)
    return (room > _USUAL_ROOM[0]) & (room < _USUAL_ROOM[1]) & (groups.quantiles(glyphs.scores, column, 0.5) > _WHOLE)
