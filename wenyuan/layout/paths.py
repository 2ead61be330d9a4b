"""The cheapest way through a cell: which stretches are notes, and which candidates lie on or near the best path."""

from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.layout.lattice import BODY, Cell, Track

# Opening a note costs this, so that a lone 明 is not read as a note of 月 and 日.
_NOTE_COST = 1.6
# A note fills its first half before its second.
_EMPTY_FIRST_HALF_COST = 3.0


class Run(NamedTuple):
    """A stretch of one track, from node to node."""

    track: Track
    start: int
    end: int


def find_runs(cell: Cell, costs: np.ndarray, short: float = 0) -> list[Run]:
    """The cell's runs in reading order, given the cost of every candidate on the page.

    A note that is shorter than `short` pixels is given as a run of the body too: it may be one character in two.
    """
    body = cell.tracks[BODY]
    if len(cell.tracks) == 1:
        return [Run(body, 0, len(body.pieces))]
    first, second = (_all_pairs(half.nodes, _own(half, costs), half.skip_costs) for half in cell.tracks[1:])
    steps = _structure(body.nodes, _own(body, costs), body.skip_costs, first, second, cell.junctions, cell.breaks)
    runs: list[Run] = []
    for start, end, is_note in steps.tolist():
        if is_note:
            if body.pieces[end - 1, 2] - body.pieces[start, 0] < short:
                runs.append(Run(body, start, end))
            runs += [Run(half, at[start], at[end]) for half, at in zip(cell.tracks[1:], cell.junctions, strict=True)]
        elif runs and runs[-1].track is body:
            runs[-1] = Run(body, runs[-1].start, end)
        else:
            runs.append(Run(body, start, end))
    return [run for run in runs if run.end > run.start]


def near_best(run: Run, costs: np.ndarray, margin: float) -> np.ndarray:
    """The track's candidates that lie on some path through the run within `margin` of the cheapest."""
    track = run.track
    return np.flatnonzero(
        _detours(track.nodes, _own(track, costs), track.skip_costs, run.start, run.end) <= margin + 1e-6
    )


def _own(track: Track, costs: np.ndarray) -> np.ndarray:
    return costs[track.first : track.first + len(track.nodes)]


@compiled
def _from_node(nodes: np.ndarray, costs: np.ndarray, skips: np.ndarray, start: int) -> np.ndarray:
    best = np.full(len(skips) + 1, np.inf)
    best[start] = 0
    candidate = np.searchsorted(nodes[:, 0], start)
    for node in range(start, len(skips)):
        best[node + 1] = min(best[node + 1], best[node] + skips[node])
        while candidate < len(nodes) and nodes[candidate, 0] == node:
            end = nodes[candidate, 1]
            best[end] = min(best[end], best[node] + costs[candidate])
            candidate += 1
    return best


@compiled
def _all_pairs(nodes: np.ndarray, costs: np.ndarray, skips: np.ndarray) -> np.ndarray:
    best = np.empty((len(skips) + 1, len(skips) + 1))
    for start in range(len(best)):
        best[start] = _from_node(nodes, costs, skips, start)
    return best


@compiled
def _detours(nodes: np.ndarray, costs: np.ndarray, skips: np.ndarray, start: int, end: int) -> np.ndarray:
    """How much more than the cheapest path the cheapest one through each candidate costs."""
    before = _from_node(nodes, costs, skips, start)
    after = np.full(len(skips) + 1, np.inf)
    after[end] = 0
    candidate = np.searchsorted(nodes[:, 0], end) - 1
    for node in range(end - 1, start - 1, -1):
        after[node] = after[node + 1] + skips[node]
        while candidate >= 0 and nodes[candidate, 0] == node:
            after[node] = min(after[node], after[nodes[candidate, 1]] + costs[candidate])
            candidate -= 1
    return before[nodes[:, 0]] + costs + after[nodes[:, 1]] - before[end]


@compiled
def _structure(
    nodes: np.ndarray,
    costs: np.ndarray,
    skips: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    junctions: np.ndarray,
    breaks: np.ndarray,
) -> np.ndarray:
    """The steps [start, end, is a note] of the cheapest path over the body's nodes."""
    count = len(skips)
    best, source, noted = np.full(count + 1, np.inf), np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    best[0] = 0
    candidate = 0
    for node in range(count):
        offers = [(node + 1, skips[node], 0)]
        while candidate < len(nodes) and nodes[candidate, 0] == node:
            offers.append((nodes[candidate, 1], costs[candidate], 0))
            candidate += 1
        for end in range(node + 1, count + 1):
            a, b, c, d = junctions[0, node], junctions[0, end], junctions[1, node], junctions[1, end]
            if min(a, b, c, d) >= 0:
                offers.append((end, _NOTE_COST + first[a, b] + second[c, d] + _EMPTY_FIRST_HALF_COST * (a == b), 1))
            if breaks[end]:
                break
        for end, cost, is_note in offers:
            if best[node] + cost < best[end]:
                best[end], source[end], noted[end] = best[node] + cost, node, is_note
    steps = np.empty((count, 3), np.int64)
    found, end = 0, count
    while end > 0:
        steps[found, 0], steps[found, 1], steps[found, 2] = source[end], end, noted[end]
        found, end = found + 1, source[end]
    return steps[:found][::-1]
