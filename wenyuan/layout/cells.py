"""From a block's columns to its lines: each column is parted by the rules that cross it, and its notes unfolded."""

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout import groups
from wenyuan.layout.blocks import ruled_rows
from wenyuan.layout.columns import Columns
from wenyuan.layout.detector import SURE, Detected, Detections
from wenyuan.layout.lines import Lines
from wenyuan.layout.outputs import STRIDE, Role
from wenyuan.layout.strips import body_favours
from wenyuan.records.page import BLOCK_KINDS, KIND_OF_REGION, NO_CELL, REGIONS

# The roles that vote for the body, the strip and the margin, as in REGIONS. Last comes a seal, which is in no region.
_VOTERS = (Role.BODY, Role.RIGHT, Role.LEFT, Role.PUNCTUATION), (Role.STRIP,), (Role.MARGIN,), (Role.SEAL,)
_BALLOT = np.array([[role in voters for voters in _VOTERS] for role in Role], float)
_NO_REGION = len(_VOTERS) - 1
_KINDS = np.array([BLOCK_KINDS.index(KIND_OF_REGION[region]) for region in REGIONS])
# A table has so many bands, in each of which so many columns have text. A band is at least so many glyphs long.
_FEWEST_BANDS = 3
_FEWEST_ROWS = 3
_THINNEST_BAND = 0.9
# The rule between two bands crosses this share of the columns.
_CROSSED_SHARE = 0.4


def block_lines(block: Detected, columns: Columns, head: float) -> Lines:
    """The lines of a block whose text begins at the height `head`."""
    heights = geometry.centres(block.glyphs.boxes)[:, 1]
    ranked = np.lexsort((heights, columns.column))
    ranked = ranked[columns.column[ranked] >= 0]
    ranked = ranked[~_are_specks_in_notes(block.glyphs.take(ranked), columns.column[ranked], columns.place[ranked])]
    if not len(ranked):
        return Lines.joined([])
    glyphs = block.glyphs.take(ranked)
    place = columns.place[ranked]
    column = groups.numbered(columns.column[ranked])
    left, right = (groups.quantiles(glyphs.boxes[:, side], column, 0.5) for side in (0, 2))
    has_fishtail = np.any((block.fishtails[:, :1] < left) & (right < block.fishtails[:, 2:3]), axis=0)
    favour = body_favours(glyphs, column, place, has_fishtail)

    rule_above = _rules_above(glyphs, column, left, right, block.rules)
    cell = groups.numbered(column, rule_above)
    region = _regions(glyphs, cell, favour[column])

    # A stretch is body text, or both halves of a note. It starts where the one before it ends.
    stretch = groups.numbered(cell, place != Role.BODY)
    firsts = groups.starts(stretch)
    start = np.roll(np.maximum.reduceat(glyphs.boxes[:, 3], firsts), 1)
    opens_cell = np.diff(cell[firsts], prepend=-1) > 0
    start[opens_cell] = np.maximum(head, rule_above[firsts[opens_cell]])

    run = len(Role) * stretch + place
    in_body = region == 0
    table = _table_cells(glyphs, column, rule_above, in_body)
    kind = np.where(table[:, 0] >= 0, BLOCK_KINDS.index("table"), _KINDS[region])
    lines = Lines(ranked, cell, run, place, start[stretch], region, np.zeros(len(ranked), bool), 0 * run, kind, table)
    order = np.argsort(run, kind="stable")
    return lines.take(order[region[order] != _NO_REGION])


def _are_specks_in_notes(glyphs: Detections, column: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Which doubtful glyphs stand on the axis where a note leaves no room for one. Each would break its note in two."""
    sure = np.flatnonzero(glyphs.scores > SURE)
    if len(sure) < 2:
        return np.zeros(len(column), bool)
    following = np.searchsorted(sure, np.arange(len(column))).clip(1, len(sure) - 1)
    above, below = sure[following - 1], sure[following]
    is_in_note = (place[above] != Role.BODY) & (place[below] != Role.BODY)
    is_in_note &= (column[above] == column) & (column[below] == column)
    is_cramped = glyphs.boxes[below, 1] - glyphs.boxes[above, 3] < geometry.usual_size(glyphs.boxes[sure])
    return (glyphs.scores <= SURE) & (place == Role.BODY) & is_in_note & is_cramped


def _rules_above(
    glyphs: Detections, column: np.ndarray, left: np.ndarray, right: np.ndarray, rules: np.ndarray
) -> np.ndarray:
    """For each glyph, the height of the last rule above it that parts its column; else minus infinity."""
    heights = geometry.centres(glyphs.boxes)[:, 1]
    above = np.full(len(heights), -np.inf)
    if not rules[max(0, int(heights.min() / STRIDE)) : int(heights.max() / STRIDE) + 1].any():
        return above
    reaches = (0.4 * geometry.sides(glyphs.boxes)[:, 1] + 1) * (glyphs.scores > SURE)
    for number, rows in enumerate(np.split(np.arange(len(column)), groups.starts(column)[1:])):
        ruled = ruled_rows(rules, np.array([left[number], heights[rows[0]], right[number], heights[rows[-1]]]))
        # A rule that runs through a glyph is one of its strokes.
        borders = ruled[~(np.abs(ruled[:, None] - heights[rows]) < reaches[rows]).any(1)]
        above[rows] = np.append(-np.inf, borders)[np.searchsorted(borders, heights[rows])]
    return above


def _table_cells(glyphs: Detections, column: np.ndarray, rule_above: np.ndarray, in_body: np.ndarray) -> np.ndarray:
    """Each glyph's cell [N, 4], if rules part the body's columns into bands. Each column is then a row of the table."""
    cells = np.tile(NO_CELL, (len(column), 1))
    is_below_rule = in_body & np.isfinite(rule_above)
    if not is_below_rule.any():
        return cells
    rules = np.unique(np.column_stack([rule_above, column])[is_below_rule], axis=0)[:, 0]
    border = np.cumsum(np.diff(rules, prepend=-np.inf) > _THINNEST_BAND * geometry.usual_size(glyphs.boxes)) - 1
    is_long = np.bincount(border) >= _CROSSED_SHARE * len(np.unique(column[in_body]))
    borders = rules[groups.starts(border)][is_long]
    band = np.searchsorted(borders, geometry.centres(glyphs.boxes)[in_body, 1])
    row = groups.numbered(column[in_body])
    filled = np.unique(np.column_stack([row, band]), axis=0)
    if (np.bincount(filled[:, 1]) >= _FEWEST_ROWS).sum() >= _FEWEST_BANDS:
        cells[in_body] = np.column_stack([row, band - band.min(), np.ones((len(row), 2), int)])
    return cells


def _regions(glyphs: Detections, cell: np.ndarray, body_favour: np.ndarray) -> np.ndarray:
    """The region [N] of each glyph, by the vote of its cell."""
    firsts = groups.starts(cell)
    votes = np.add.reduceat(glyphs.scores[:, None] ** 2 * glyphs.roles @ _BALLOT, firsts)
    is_body = body_favour[firsts] * votes[:, 0] > votes[:, 1:].sum(1)
    return np.where(is_body, 0, 1 + votes[:, 1:].argmax(1))[cell]
