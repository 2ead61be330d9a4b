"""Choosing cuts and characters together: a beam search over a lattice, under the trigram model."""

from typing import NamedTuple

import numpy as np

from wenyuan.language.ngrams import UNKNOWN, Tables, cost
from wenyuan.runtime.compiled import compiled, compiled_step

SKIP = -1
_BEAM = 8
# Readings that shape alone puts this many nats behind the best are not tried.
_PRUNE = 7.0


class _Beams(NamedTuple):
    """The cheapest paths [nodes, _BEAM] to each node."""

    totals: np.ndarray
    first: np.ndarray  # the last two tokens
    second: np.ndarray
    arcs: np.ndarray  # the last arc, and the slot in which the path stood before it
    slots: np.ndarray


def best_path(nodes: np.ndarray, tokens: np.ndarray, costs: np.ndarray, tables: Tables, weight: float) -> np.ndarray:
    """The arcs of the cheapest path from the first node to the last.

    Arc a runs from `nodes[a, 0]` to `nodes[a, 1]`; arcs are in order of their first node. It may be read as
    `tokens[a, k]` at `costs[a, k]`, plus `weight` times the language model's cost unless the token is SKIP.
    """
    shape = nodes.max() + 1, _BEAM
    beams = _Beams(np.full(shape, np.inf), *np.full((4, *shape), UNKNOWN))
    beams.totals[0, 0] = 0
    _search(nodes, tokens, costs, costs.min(1) + _PRUNE, tables, weight, beams)
    path = np.empty(shape[0], int)
    length = _trace_back(nodes, beams, beams.totals[-1].argmin(), path)
    return path[:length][::-1]


@compiled
def _search(
    nodes: np.ndarray,
    tokens: np.ndarray,
    costs: np.ndarray,
    dearest: np.ndarray,
    tables: Tables,
    weight: float,
    beams: _Beams,
) -> None:
    for arc in range(len(nodes)):
        start, end = nodes[arc, 0], nodes[arc, 1]
        leading = np.inf
        for slot in range(_BEAM):
            leading = min(leading, beams.totals[start, slot])
        for slot in range(_BEAM):
            if beams.totals[start, slot] >= leading + _PRUNE:
                continue
            for reading in range(tokens.shape[1]):
                if costs[arc, reading] > dearest[arc]:
                    continue
                first = beams.first[start, slot]
                second = beams.second[start, slot]
                token = tokens[arc, reading]
                total = beams.totals[start, slot] + costs[arc, reading]
                if token != SKIP:
                    total += weight * cost(tables, first, second, token)
                    first, second = second, token
                rival = _rival(beams, end, first, second)
                if total < beams.totals[end, rival]:
                    beams.totals[end, rival] = total
                    beams.first[end, rival] = first
                    beams.second[end, rival] = second
                    beams.arcs[end, rival] = arc
                    beams.slots[end, rival] = slot


@compiled_step
def _rival(beams: _Beams, node: int, first: int, second: int) -> int:
    """The slot that a new path must win: that of one which ends in the same tokens, or else the dearest."""
    dearest = 0
    for slot in range(_BEAM):
        total = beams.totals[node, slot]
        if total < np.inf and beams.first[node, slot] == first and beams.second[node, slot] == second:
            return slot
        if total > beams.totals[node, dearest]:
            dearest = slot
    return dearest


@compiled
def _trace_back(nodes: np.ndarray, beams: _Beams, slot: int, path: np.ndarray) -> int:
    node = len(beams.totals) - 1
    length = 0
    while node > 0:
        path[length] = beams.arcs[node, slot]
        slot = beams.slots[node, slot]
        node = nodes[path[length], 0]
        length += 1
    return length
