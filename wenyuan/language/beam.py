"""Choosing cuts and characters together: a beam search over a lattice, under the trigram model."""

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.language.ngrams import UNKNOWN, Tables, cost

SKIP = -1
_BEAM = 8
# Readings that shape alone puts this many nats behind the best are not tried.
_PRUNE = 7.0


@compiled
def best_path(
    nodes: np.ndarray, tokens: np.ndarray, costs: np.ndarray, tables: Tables, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """The arcs of the cheapest path from the first node to the last, and which reading it takes on each.

    Arc a runs from `nodes[a, 0]` to `nodes[a, 1]`; arcs are in order of their first node. It may be read as
    `tokens[a, k]` at `costs[a, k]`, plus `weight` times the language model's cost unless the token is SKIP.
    """
    last = nodes[:, 1].max()
    totals = np.full((last + 1, _BEAM), np.inf)
    history = np.full((last + 1, _BEAM, 2), UNKNOWN, np.int64)
    trail = np.zeros((last + 1, _BEAM, 3), np.int64)
    totals[0, 0] = 0
    for arc in range(len(nodes)):
        start, end = nodes[arc]
        cheapest, leading = costs[arc].min(), totals[start].min()
        for slot in range(_BEAM):
            if totals[start, slot] > leading + _PRUNE or totals[start, slot] == np.inf:
                continue
            for reading in range(tokens.shape[1]):
                if costs[arc, reading] > cheapest + _PRUNE:
                    continue
                first, second = history[start, slot]
                total, token = totals[start, slot] + costs[arc, reading], tokens[arc, reading]
                if token != SKIP:
                    total += weight * cost(tables, first, second, token)
                    first, second = second, token
                rival = totals[end].argmax()
                for other in range(_BEAM):
                    if (
                        totals[end, other] < np.inf
                        and history[end, other, 0] == first
                        and history[end, other, 1] == second
                    ):
                        rival = other
                if total < totals[end, rival]:
                    totals[end, rival] = total
                    history[end, rival, 0], history[end, rival, 1] = first, second
                    trail[end, rival, 0], trail[end, rival, 1], trail[end, rival, 2] = arc, reading, slot
    arcs, readings = np.empty(last, np.int64), np.empty(last, np.int64)
    count, node, slot = 0, last, totals[last].argmin()
    while node > 0:
        arcs[count], readings[count], slot = trail[node, slot]
        node = nodes[arcs[count], 0]
        count += 1
    return arcs[:count][::-1], readings[:count][::-1]
