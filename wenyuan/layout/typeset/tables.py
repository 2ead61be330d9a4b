"""Tables: those that are ruled into cells, and those whose cells only stand in line. Boxes are in the lines' frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.records.page import Cell

# All lengths are in ems. Rules this near meet, or are the two lines of one.
_NEAR = 0.6
# A rule parts two cells if it runs along this share of their border.
_RULED = 0.6
_FEWEST_CELLS = 4
# Boxed articles have more lines in a box than this. Squared paper has cells no longer than this.
_MOST_LINES = 7
_SQUARE = 1.9
# Without rules, a table has so many rows and columns.
_FEWEST_ROWS = 3
_FEWEST_COLUMNS = 3


class Grid(NamedTuple):
    """The borders of a ruled table, and the cell to which each place between them belongs."""

    columns: np.ndarray  # [C + 1]
    rows: np.ndarray  # [R + 1]
    owners: np.ndarray  # [R, C], into `cells`
    cells: list[Cell]

    @property
    def box(self) -> np.ndarray:
        return np.array([self.columns[0], self.rows[0], self.columns[-1], self.rows[-1]])

    def cells_of(self, boxes: np.ndarray) -> np.ndarray:
        """The cell [N] that holds the middle of each box, or -1."""
        along, across = geometry.centres(boxes).T
        return np.pad(self.owners, 1, constant_values=-1)[
            self.rows.searchsorted(across), self.columns.searchsorted(along)
        ]


def find_grids(along: np.ndarray, across: np.ndarray, phrases: np.ndarray, em: float) -> list[Grid]:
    """The tables that rules `along` [N, 4] and `across` [M, 4] the lines make around some phrases [P, 4]."""
    if len(along) < 2 or not len(across):
        return []
    reach = _NEAR * em / 2 * np.array([-1, -1, 1, 1])
    meets = geometry.shared_area((along + reach)[:, None], across + reach) > 0
    grids = []
    for own_along, own_across in _connected(meets):
        grid = _grid(along[own_along], across[own_across], em)
        if _is_table(grid, phrases, em):
            grids.append(grid)
    return grids


def _connected(meets: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows and the columns of each connected group of a table of which rules meet."""
    groups = []
    is_open = meets.any(1)
    while is_open.any():
        rows = np.arange(len(meets)) == is_open.argmax()
        count = 0
        while rows.sum() > count:
            count = rows.sum()
            rows = meets[:, meets[rows].any(0)].any(1)
        groups.append((rows, meets[rows].any(0)))
        is_open &= ~rows
    return groups


def _grid(along: np.ndarray, across: np.ndarray, em: float) -> Grid:
    from skimage import measure

    every = np.vstack([along, across])
    # Many tables are open at their sides.
    columns = _borders(np.r_[geometry.centres(across)[:, 0], every[:, 0].min(), every[:, 2].max()], em)
    rows = _borders(np.r_[geometry.centres(along)[:, 1], every[:, 1].min(), every[:, 3].max()], em)
    # On this map each place between borders is a pixel, with another between it and each neighbour.
    is_open = np.zeros((max(0, 2 * len(rows) - 3), max(0, 2 * len(columns) - 3)), bool)
    is_open[::2, ::2] = True
    is_open[1::2, ::2] = ~_are_ruled(along, rows[1:-1], columns, em)
    is_open[::2, 1::2] = ~_are_ruled(across[:, [1, 0, 3, 2]], columns[1:-1], rows, em).T
    if not is_open.size:
        return Grid(columns, rows, is_open.astype(int), [])
    owners = measure.label(is_open, connectivity=1)[::2, ::2]
    # Where a rule is broken, a cell would have a corner missing. Each of its places is then a cell.
    for region in measure.regionprops(owners):
        if region.area < region.area_bbox:
            owners[owners == region.label] = owners.max() + 1 + np.arange(region.area)
    owners = measure.label(owners, connectivity=1)
    spans = (region.bbox for region in measure.regionprops(owners))
    cells = [Cell(top, left, bottom - top, right - left) for top, left, bottom, right in spans]
    return Grid(columns, rows, owners - 1, cells)


def _borders(places: np.ndarray, em: float) -> np.ndarray:
    places = np.sort(places)
    return np.array([group.mean() for group in np.split(places, 1 + np.flatnonzero(np.diff(places) > _NEAR * em))])


def _are_ruled(rules: np.ndarray, borders: np.ndarray, stops: np.ndarray, em: float) -> np.ndarray:
    """Whether level rules [N, 4] run along each of the borders [B] between each two of the stops [S], as [B, S - 1]."""
    is_on_border = np.abs(geometry.centres(rules)[:, 1] - borders[:, None]) < _NEAR * em
    covered = (np.minimum(rules[:, 2:3], stops[1:]) - np.maximum(rules[:, :1], stops[:-1])).clip(0)
    return is_on_border @ covered > _RULED * np.diff(stops)


def _is_table(grid: Grid, phrases: np.ndarray, em: float) -> bool:
    if min(grid.owners.shape) < 2 or np.median(np.diff(grid.columns)) < _SQUARE * em > np.median(np.diff(grid.rows)):
        return False
    cells = grid.cells_of(phrases)
    counts = np.bincount(cells[cells >= 0], minlength=1)
    lengths = np.bincount(cells[cells >= 0], geometry.sides(phrases[cells >= 0]).max(1), len(counts))
    is_prose = lengths[counts > _MOST_LINES].sum() > lengths.sum() / 2
    return int(np.count_nonzero(counts)) >= _FEWEST_CELLS and not is_prose


def aligned_table(rows: Sequence[np.ndarray]) -> list[np.ndarray]:
    """As many of the first rows as make a table, each as the column of each of its phrases [N, 4]. Else none."""
    found = list[np.ndarray]()
    for count in range(1, len(rows) + 1):
        spans = np.vstack(rows[:count])[:, ::2]
        spans = spans[np.argsort(spans[:, 0])]
        starts = spans[np.r_[True, spans[1:, 0] > np.maximum.accumulate(spans[:-1, 1])], 0]
        columns = [starts.searchsorted(row[:, 0], "right") - 1 for row in rows[:count]]
        if len(starts) < _FEWEST_COLUMNS or min(len(set(each)) for each in columns) < 2:
            break
        found = columns
    return found if len(found) >= _FEWEST_ROWS else []
