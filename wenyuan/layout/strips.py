"""Where a centre strip can be. A narrow column elsewhere is text, such as a line of parentage in a genealogy."""

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout import groups
from wenyuan.layout.detector import Detected
from wenyuan.layout.lines import Lines
from wenyuan.records.page import REGIONS

# A strip is at the sheet's edge if no more than this share of the body lies beyond it.
_BEYOND = 0.06
# The lines of one strip lie within so many glyph sizes of each other.
_STRIP_WIDTH = 0.9
_SHORTEST_TITLE = 4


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
    if not kept:
        kept.append(strips[np.abs(strips - (across.min() + across.max()) / 2).argmin()])
    is_text = is_strip & (np.abs(places[:, None] - kept).min(1) > _STRIP_WIDTH * size)
    return lines._replace(region=lines.region * ~is_text, kind=lines.kind * ~is_text)
