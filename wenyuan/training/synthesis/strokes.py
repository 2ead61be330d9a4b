"""Regular script, written stroke by stroke along the medians of Make Me a Hanzi (the hanzi-writer-data package)."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wenyuan.runtime.compiled import compiled_allocating
from wenyuan.training.synthesis.shapes import EM, FIELD_SIDE, LEVELS_PER_PIXEL, OUTLINE, find_file

_STEP = 0.035


def load_strokes(characters: Sequence[str], folder: Path) -> dict[str, np.ndarray]:
    """For each character that has them, its points as [N, 3]: x and y in ems from the centre, and stroke number."""
    package = find_file("永.json", folder).parent
    strokes = {}
    for character in characters:
        path = package / f"{character}.json"
        if character.isalpha() and path.exists():
            medians = json.loads(path.read_bytes())["medians"]
            points = [(x / 1024 - 0.5, 0.38 - y / 1024, n) for n, stroke in enumerate(medians) for x, y in stroke]
            strokes[character] = np.array(points, np.float32)
    return strokes


@compiled_allocating
def write(points: np.ndarray, hurry: float, brush: float, seed: int) -> np.ndarray:
    """Write a character once, as a field. `hurry` in [0, 1] joins and rounds strokes; `brush` varies pressure."""
    np.random.seed(seed)
    path = _trajectory(_misplaced(points, hurry), hurry, brush)
    return _draw(_smoothed(path, 0.3 + hurry * np.random.uniform(0.3, 2.6)))


@compiled_allocating
def _misplaced(points: np.ndarray, hurry: float) -> np.ndarray:
    """Move, turn and stretch each stroke. Strokes written in a row drift together, as the parts of a character do."""
    moved = points.copy()
    count = int(points[-1, 2]) + 1
    spread = (0.6 + 0.7 * hurry) * min(1.3, (8 / count) ** 0.4)
    drift_x = np.random.normal(0, 0.018 * spread)
    drift_y = np.random.normal(0, 0.022 * spread)
    for stroke in range(count):
        rows = np.flatnonzero(points[:, 2] == stroke)
        centre_x, centre_y = points[rows, 0].mean(), points[rows, 1].mean()
        drift_x = 0.8 * drift_x + np.random.normal(0, 0.014 * spread)
        drift_y = 0.8 * drift_y + np.random.normal(0, 0.015 * spread)
        turn = np.random.normal(0, 0.07 * spread)
        bend = np.random.normal(0, 0.15 * spread)
        wide = np.exp(np.random.normal(-0.12 * hurry, 0.13 * spread))
        tall = np.exp(np.random.normal(0, 0.12 * spread))
        if stroke == count - 1:
            flourish = 1 + hurry * np.random.random() ** 2 * 0.6
            wide, tall = wide * flourish, tall * flourish
        if np.ptp(points[rows, 0]) > 0.45:
            # A scribe draws out the main stroke.
            wide *= 1 + 0.3 * np.random.random() ** 2
        for row in rows:
            x = (points[row, 0] - centre_x) * wide
            y = (points[row, 1] - centre_y) * tall
            moved[row, 0] = centre_x + drift_x + x - turn * y + bend * y * y
            moved[row, 1] = centre_y + drift_y + y + turn * x + bend * x * x
    return moved


@compiled_allocating
def _trajectory(points: np.ndarray, hurry: float, brush: float) -> np.ndarray:
    """Evenly timed samples [N, 4] of x, y, radius (0 in the air) and the number of the unbroken movement."""
    path = np.zeros((4096, 4), np.float32)
    size = 0
    movement = 0
    count = int(points[-1, 2]) + 1
    for stroke in range(count):
        line = points[points[:, 2] == stroke]
        along = np.zeros(len(line))
        along[1:] = np.cumsum(np.hypot(line[1:, 0] - line[:-1, 0], line[1:, 1] - line[:-1, 1]))
        if count > 8 and along[-1] < 0.25 and 0 < stroke < count - 1 and np.random.random() < 0.12 * hurry:
            continue
        if size > 0:
            last_x, last_y = path[size - 1, 0], path[size - 1, 1]
            jump = np.hypot(line[0, 0] - last_x, line[0, 1] - last_y)
            if np.random.random() < min(0.92, hurry * (1.3 - 1.5 * jump)):
                steps = int(jump / _STEP / 1.5) + 1
                lifted = np.random.uniform(0.2, 0.9) if np.random.random() < 0.25 else 1.0
                for step in range(1, steps):
                    share = step / steps
                    path[size, 0] = last_x + share * (line[0, 0] - last_x)
                    path[size, 1] = last_y + share * (line[0, 1] - last_y)
                    path[size, 2] = (1.2 - 0.5 * brush) * (share <= lifted)
                    path[size, 3] = movement
                    size += 1
            else:
                movement += 1
        places = np.linspace(0, along[-1], int(along[-1] / _STEP) + 2)
        xs = np.interp(places, along, line[:, 0])
        ys = np.interp(places, along, line[:, 1])
        run = line[-1, 0] - line[0, 0]
        fall = line[-1, 1] - line[0, 1]
        # A brush lifts along a 撇 and presses along a 捺.
        swell = -0.7 if run < -0.08 else 0.7 if min(run, fall) > 0.4 * max(run, fall) else 0.0
        pressure = np.random.normal(0.3, 0.25)
        for step in range(len(places)):
            share = step / (len(places) - 1)
            path[size, 0] = xs[step]
            path[size, 1] = ys[step]
            path[size, 2] = max(0.6, 1.3 + brush * (pressure + swell * (2 * share - 1) + (share - 0.5) ** 2))
            path[size, 3] = movement
            size += 1
    return path[:size]


@compiled_allocating
def _smoothed(path: np.ndarray, inertia: float) -> np.ndarray:
    """A moving hand cuts corners: blur each movement in time, keeping its ends."""
    smooth = path.copy()
    for i in range(len(path)):
        x = path[i, 0]
        y = path[i, 1]
        total = 1.0
        for reach in range(1, int(2.5 * inertia) + 1):
            if i < reach or i + reach >= len(path) or path[i - reach, 3] != path[i + reach, 3]:
                break
            weight = np.exp(-0.5 * (reach / inertia) ** 2)
            x += weight * (path[i - reach, 0] + path[i + reach, 0])
            y += weight * (path[i - reach, 1] + path[i + reach, 1])
            total += 2 * weight
        smooth[i, 0] = x / total
        smooth[i, 1] = y / total
    return smooth


@compiled_allocating
def _draw(path: np.ndarray) -> np.ndarray:
    inward = np.full((FIELD_SIDE, FIELD_SIDE), -5.0, np.float32)
    scale = min(EM, (FIELD_SIDE / 2 - 4) / max(np.abs(path[:, :2]).max(), 0.1))
    xs = path[:, 0] * scale + FIELD_SIDE / 2
    ys = path[:, 1] * scale + FIELD_SIDE / 2
    for i in range(len(path) - 1):
        if path[i, 3] != path[i + 1, 3] or min(path[i, 2], path[i + 1, 2]) == 0:
            continue
        dx, dy = xs[i + 1] - xs[i], ys[i + 1] - ys[i]
        for y in range(max(0, int(ys[i] + dy / 2) - 5), min(FIELD_SIDE, int(ys[i] + dy / 2) + 7)):
            for x in range(max(0, int(xs[i] + dx / 2) - 5), min(FIELD_SIDE, int(xs[i] + dx / 2) + 7)):
                share = min(1.0, max(0.0, ((x - xs[i]) * dx + (y - ys[i]) * dy) / (dx * dx + dy * dy + 1e-6)))
                distance = np.sqrt((x - xs[i] - share * dx) ** 2 + (y - ys[i] - share * dy) ** 2)
                inward[y, x] = max(inward[y, x], path[i, 2] - distance)
    return (OUTLINE + inward * LEVELS_PER_PIXEL).astype(np.uint8)
