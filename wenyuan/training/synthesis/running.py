"""A pen in a running hand: parts out of proportion, strokes tied together, and corners cut by the hand's inertia.

The pen's path is a sum of movements from corner to corner, each of which begins before the last has ended
(as in Plamondon's kinematic theory).
"""

import numpy as np

from wenyuan.runtime.compiled import compiled_allocating
from wenyuan.training.synthesis.shorthand import ALONG, FREE, TIED


@compiled_allocating
def run(corners: np.ndarray, hurry: float, em: int, seed: int) -> np.ndarray:
    """Write corners [N, 4] once, as ink from 0 to 1, about `em` pixels wide. `hurry` lies in [0, 1]."""
    np.random.seed(seed)
    corners = corners.copy()
    _shift_parts(corners, 0.5 + 0.8 * hurry)
    _shift_strokes(corners, hurry)
    path = _moved(_flicked(corners, hurry), hurry)
    _lean(path, hurry)
    return _inked(path, em)


@compiled_allocating
def _division(corners: np.ndarray) -> tuple[int, int]:
    """The corner at which strokes best divide into two parts (0 if nowhere), and the axis along which those lie."""
    best = (0, 0)
    clearest = -0.3
    for at in range(1, len(corners)):
        if corners[at, 2] == FREE:
            for axis in range(2):
                before, after = corners[:at, axis], corners[at:, axis]
                gap = (after.min() - before.max()) / (min(np.ptp(before), np.ptp(after)) + 0.15)
                gap = min(gap, 0.0) + 0.2 * min(at, len(corners) - at) / len(corners)
                if gap > clearest:
                    best = (at, axis)
                    clearest = gap
    return best


@compiled_allocating
def _shift_parts(corners: np.ndarray, spread: float) -> None:
    """Type squeezes parts into a square. A pen gives each more of its natural shape, and the room that it needs."""
    bounds = [(0, len(corners))]
    looseness = np.random.random()
    for start, end in bounds:
        at, axis = _division(corners[start:end])
        if at:
            halves = (start, start + at), (start + at, end)
            bounds.extend([(first, last) for first, last in halves if last - first > 5])
    for start, end in bounds[::-1]:
        at, axis = _division(corners[start:end])
        if at == 0:
            continue
        first, second = corners[start : start + at], corners[start + at : end]
        gap = second[:, axis].min() - first[:, axis].max()
        for part in (first, second):
            size = np.random.normal(0, 0.1 * spread)
            stretch = np.random.normal(0.1 * looseness, 0.09 * spread)
            for each, scale in ((axis, size + 0.6 * stretch), (1 - axis, size - stretch)):
                centre = part[:, each].mean()
                part[:, each] = centre + (part[:, each] - centre) * np.exp(scale)
        gap += np.random.normal(0.04 * looseness, 0.03 * spread) - second[:, axis].min() + first[:, axis].max()
        first[:, axis] -= gap / 2
        second[:, axis] += gap / 2
        second[:, 1 - axis] += np.random.normal(0.02, 0.06) * spread * np.ptp(corners[start:end, 1 - axis])


@compiled_allocating
def _shift_strokes(corners: np.ndarray, hurry: float) -> None:
    count = corners[:, 3].max() + 1
    spread = (0.7 + 0.3 * hurry) * min(1.3, (7 / count) ** 0.4)
    clipped = 0.7 * hurry * np.random.random()
    drawn_out = 0.55 * hurry * np.random.random()
    starts = np.append(np.flatnonzero(corners[:, 2] != ALONG), len(corners))
    for index in range(len(starts) - 1):
        xs = corners[starts[index] : starts[index + 1], 0]
        ys = corners[starts[index] : starts[index + 1], 1]
        if len(xs) > 2 and np.hypot(xs[-1] - xs[-2], ys[-1] - ys[-2]) < 0.17:
            hook = np.exp(np.random.normal(0, 0.6 * hurry))
            xs[-1] = xs[-2] + hook * (xs[-1] - xs[-2])
            ys[-1] = ys[-2] + hook * (ys[-1] - ys[-2])
        across, down = xs - xs.mean(), ys - ys.mean()
        wide = np.exp(np.random.normal(0, 0.12 * spread))
        tall = np.exp(np.random.normal(0, 0.12 * spread))
        # Haste clips horizontals and draws out uprights.
        if np.ptp(xs) > 3 * np.ptp(ys):
            wide *= 1 - clipped * np.random.random()
        elif np.ptp(ys) > 2 * np.ptp(xs):
            tall *= 1 + drawn_out * np.random.random()
        elif len(xs) < 4 and max(np.ptp(xs), np.ptp(ys)) < 0.2:
            # A dot is of any length, and stands free.
            wide, tall = np.exp(np.random.normal(0, 0.4, 2))
            ys -= abs(np.random.normal(0, 0.05)) * (index == 0)
        if index == len(starts) - 2:
            flourish = 1 + 0.7 * hurry * np.random.random() ** 2
            wide, tall = wide * flourish, tall * flourish
            xs += across[0] * (1 - flourish)
            ys += down[0] * (1 - flourish)
        turn = np.random.normal(0, 0.08 * spread)
        xs += across * (wide - 1) - turn * down + np.random.normal(0, 0.018 * spread, len(xs))
        ys += down * (tall - 1) + turn * across + np.random.normal(0, 0.018 * spread, len(xs))
        xs += np.random.normal(0, 0.015 * spread)
        ys += np.random.normal(0, 0.015 * spread)


@compiled_allocating
def _flicked(corners: np.ndarray, hurry: float) -> np.ndarray:
    """A hurried pen may leave the last stroke for the next character before it lifts, or come to rest in a dot."""
    if np.random.random() > 0.55 * hurry:
        return corners
    corners = np.concatenate((corners, corners[-1:], corners[-1:]))
    corners[-2:, 2] = ALONG
    if np.random.random() < 0.12:
        corners[-2, 2] = FREE
        corners[-2:, 0] = corners[:, 0].max() + np.random.normal(0.05, 0.08)
        corners[-1, :2] += np.random.normal(0.05, 0.04, 2)
        return corners
    angle = np.random.normal(-0.9, 0.45) if np.random.random() < 0.8 else np.random.normal(2.2, 0.6)
    dx = corners[-3, 0] - corners[-4, 0]
    dy = corners[-3, 1] - corners[-4, 1]
    onward = np.random.uniform(0.02, 0.32) / (np.hypot(dx, dy) + 1e-6)
    away = np.random.uniform(0.08, 0.5)
    corners[-2:, 0] += onward * dx
    corners[-2:, 1] += onward * dy
    corners[-1, 0] += away * np.cos(angle)
    corners[-1, 1] += away * np.sin(angle)
    return corners


@compiled_allocating
def _moved(corners: np.ndarray, hurry: float) -> np.ndarray:
    """The pen's path [T, 3], evenly timed: x, y and pressure, which is 0 in the air."""
    moves = corners[1:, :2] - corners[:-1, :2]
    lengths = np.hypot(moves[:, 0], moves[:, 1])
    ends = np.cumsum((2.5 + 8 * np.sqrt(lengths)).astype(np.int64)) + 2
    path = np.zeros((ends[-1] + 3, 3), np.float32)
    path[:, 0] = corners[0, 0]
    path[:, 1] = corners[0, 1]
    path[:, 2] = 1
    inertia = hurry * np.random.uniform(0.0, 1.0)
    curl = np.random.normal(0, 0.06 * hurry)
    ties = hurry * np.random.uniform(0.5, 1.9)
    thinning = np.random.random() ** 2
    for move in range(len(moves)):
        start, end = ends[move - 1] if move else 2, ends[move]
        arrival = corners[move + 1, 2]
        dx, dy = moves[move]
        span = (end - start) * (1.1 + inertia * np.random.uniform(0.2, 1.3))
        bulge = np.random.normal(0, 0.02 + 0.04 * hurry) + (curl if arrival != ALONG else 0.3 * curl)
        for step in range(max(0, int((start + end - span) / 2)), len(path)):
            share = min(1.0, max(0.0, (step - (start + end) / 2) / span + 0.5))
            share = share * share * (3 - 2 * share)
            path[step, 0] += dx * share - dy * bulge * 4 * share * (1 - share)
            path[step, 1] += dy * share + dx * bulge * 4 * share * (1 - share)
        chance = 0.6 + 0.5 * hurry if arrival == TIED else min(0.93, ties * (1.05 - 1.1 * lengths[move]))
        if arrival == ALONG:
            path[start + 1 : end + 1, 2] = np.random.normal(1, 0.1)
        elif np.random.random() < chance:
            path[start + 1 : end, 2] = 1 - 0.55 * thinning
        else:
            # The pen lifts a little late and lands a little early, which leaves hooks.
            late, early = (end - start) * 0.55 * hurry * np.random.random(2) ** 2
            path[start + 1 + int(late) : max(end - int(early), start + 2 + int(late)), 2] = 0
    return path


@compiled_allocating
def _lean(path: np.ndarray, hurry: float) -> None:
    xs, ys = path[:, 0], path[:, 1]
    for _ in range(2):
        phase_x, phase_y = np.random.uniform(0, 6.3, 2)
        xs += np.random.normal(0, 0.015) * np.sin(np.random.normal(0, 5) * xs + np.random.normal(0, 5) * ys + phase_x)
        ys += np.random.normal(0, 0.015) * np.sin(np.random.normal(0, 5) * xs + np.random.normal(0, 5) * ys + phase_y)
    xs *= np.exp(np.random.normal(-0.1, 0.13))
    ys -= xs * np.random.normal(0.04 + 0.16 * hurry, 0.07 + 0.08 * hurry)
    xs -= ys * np.random.normal(0.04, 0.1)


@compiled_allocating
def _inked(path: np.ndarray, em: int) -> np.ndarray:
    scale = em / max(0.9, np.ptp(path[:, 0]), np.ptp(path[:, 1]))
    xs = (path[:, 0] - path[:, 0].min()) * scale + 6
    ys = (path[:, 1] - path[:, 1].min()) * scale + 6
    ink = np.zeros((int(ys.max()) + 7, int(xs.max()) + 7), np.float32)
    nib = em * np.random.uniform(0.012, 0.028)
    for i in range(len(path) - 1):
        if min(path[i, 2], path[i + 1, 2]) <= 0:
            continue
        radius = max(0.6, nib * (path[i, 2] + path[i + 1, 2]) / 2)
        dx = xs[i + 1] - xs[i]
        dy = ys[i + 1] - ys[i]
        reach = min(5.0, radius + 0.5)
        for y in range(int(ys[i] + min(dy, 0) - reach), int(ys[i] + max(dy, 0) + reach) + 1):
            for x in range(int(xs[i] + min(dx, 0) - reach), int(xs[i] + max(dx, 0) + reach) + 1):
                share = min(1.0, max(0.0, ((x - xs[i]) * dx + (y - ys[i]) * dy) / (dx * dx + dy * dy + 1e-6)))
                distance = np.sqrt((x - xs[i] - share * dx) ** 2 + (y - ys[i] - share * dy) ** 2)
                ink[y, x] = max(ink[y, x], min(1.0, radius + 0.5 - distance))
    return ink
