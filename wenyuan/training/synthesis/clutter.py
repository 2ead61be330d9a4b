"""What lies on a page and is not its text. Each function draws on darkness [H, W] in place."""

from string import ascii_uppercase

import cv2
import numpy as np

from wenyuan.layout.outputs import Role
from wenyuan.training.synthesis.sheet import Sheet, log_uniform, pick, smooth_noise
from wenyuan.training.synthesis.typecase import Script


def picture(ink: np.ndarray, rng: np.random.Generator) -> None:
    """A woodcut, a halftone, a mottled cover or nothing."""
    drawn = np.zeros(ink.shape, np.uint8)
    pick((_woodcut, _woodcut, _woodcut, _contours, _halftone, _mottle, ruler), rng)(drawn, rng)
    np.maximum(ink, drawn, out=ink)


def _woodcut(ink: np.ndarray, rng: np.random.Generator) -> None:
    """Wandering lines, some repeated side by side as folds and hatching are."""
    step = log_uniform(1, 9, rng)
    bend = log_uniform(0.1, 0.9, rng)
    thickness = pick((1, 1, 2, 3), rng)
    for _ in range(int(ink.size / step * log_uniform(0.001, 0.012, rng))):
        angles = rng.uniform(0, 7) + rng.normal(rng.normal(0, bend / 2), bend, rng.integers(3, 16)).cumsum()
        points = rng.random(2) * ink.shape[::-1] + step * np.c_[np.cos(angles), np.sin(angles)].cumsum(0)
        shift = rng.normal(0, 3, 2)
        copies = [(points + copy * shift).astype(np.int32) for copy in range(pick((1, 1, 1, 2, 5), rng))]
        cv2.polylines(ink, copies, False, 255, thickness, cv2.LINE_AA)


def _contours(ink: np.ndarray, rng: np.random.Generator) -> None:
    """Closed curves, as of clouds and ornament."""
    relief = cv2.blur(smooth_noise(ink.shape, log_uniform(6, 40, rng), rng), (5, 5))
    ink[np.abs(np.sin(relief * rng.uniform(2, 6))) < rng.uniform(0.2, 0.6)] = 255


def _halftone(ink: np.ndarray, rng: np.random.Generator) -> None:
    rows, columns = np.indices(ink.shape, np.float32) * (2 * np.pi / log_uniform(3, 24, rng))
    screen = np.sin(rows + columns) * np.sin(rows - columns) if rng.random() < 0.5 else np.sin(rows) * np.sin(columns)
    ink[screen > 0.5 * smooth_noise(ink.shape, log_uniform(15, 120, rng), rng)] = 255


def _mottle(ink: np.ndarray, rng: np.random.Generator) -> None:
    grain = smooth_noise(ink.shape, log_uniform(1, 8, rng), rng) + smooth_noise(ink.shape, 70, rng)
    ink[:] = np.clip((grain - rng.uniform(-0.5, 1.5)) * rng.uniform(60, 500), 0, 255)


def ruler(ink: np.ndarray, rng: np.random.Generator) -> None:
    """A scale with its numbers, and the patches of a colour chart."""
    x = int(rng.integers(ink.shape[1]))
    tick = int(rng.integers(3, 12))
    length = int(rng.integers(5, 16))
    for number, y in enumerate(range(0, len(ink), tick)):
        cv2.line(ink, (x, y), (x + length * (1 + (number % 5 == 0)), y), 255)
        if number % 10 == 0:
            cv2.putText(ink, str(number // 10), (x + 2 * length, y), cv2.FONT_HERSHEY_SIMPLEX, length / 25, 255)
    side = int(rng.integers(10, 40))
    for y in range(0, len(ink), side + int(rng.integers(2, 12))):
        cv2.rectangle(ink, (x - 10 - side, y), (x - 10, y + side), int(rng.integers(256)), pick((-1, -1, 2), rng))


def specks(ink: np.ndarray, rng: np.random.Generator) -> None:
    """Foxing, wormholes and scratches."""
    largest = log_uniform(1, 6, rng)
    for x, y, long, short, angle, shade in rng.random((int(log_uniform(3, 250 / largest, rng)), 6)):
        centre = (int(x * ink.shape[1]), int(y * len(ink)))
        axes = (int(long**2 * 1.6 * largest), int(short**2 * largest))
        cv2.ellipse(ink, centre, axes, 180 * angle, 0, 360, int(110 + 145 * shade), -1)


def smudge(ink: np.ndarray, rng: np.random.Generator) -> None:
    """Patches of streaks, where the bottom of the block has printed."""
    streaks = cv2.resize(smooth_noise((len(ink) // pick((1, 3, 8), rng), ink.shape[1]), 1.5, rng), ink.shape[::-1])
    patches = np.clip(smooth_noise(ink.shape, 60, rng) - 0.9, 0, 1)
    np.maximum(ink, np.clip(patches * (streaks + 0.3) * 300, 0, 230).astype(np.uint8), out=ink)


def watermark(ink: np.ndarray, rng: np.random.Generator) -> None:
    """A library's name or emblem, across the text."""
    drawn = np.zeros(ink.shape, np.uint8)
    scale = log_uniform(0.9, 4, rng)
    thickness = max(2, int(scale * rng.uniform(2, 5)))
    for y in range(int(rng.integers(120)), len(ink), int(scale * rng.uniform(50, 120))):
        words = "".join(rng.choice(list(ascii_uppercase + "   "), 16))
        cv2.putText(drawn, words, (-20, y), pick((0, 2, 3), rng), scale, 255, thickness, cv2.LINE_AA)
    if rng.random() < 0.3:
        cv2.circle(drawn, rng.integers(0, len(ink), 2).tolist(), int(rng.integers(40, 120)), 255, thickness)
    turn = cv2.getRotationMatrix2D((ink.shape[1] / 2, len(ink) / 2), rng.uniform(-50, 50), 1)
    overprint(ink, cv2.warpAffine(drawn, turn, ink.shape[::-1]), rng.uniform(0.15, 0.72))


def overprint(ink: np.ndarray, other: np.ndarray, strength: float) -> None:
    """Darken by translucent ink."""
    ink += cv2.multiply(255 - ink, other, scale=strength / 255)


def seal(sheet: Sheet, script: Script, size: float, rng: np.random.Generator) -> None:
    """Squared glyphs in a border, or white on a block. One that is stamped over the text has no boxes."""
    count = int(rng.integers(1, 4))
    cell = int(size * log_uniform(0.8, 2.5, rng))
    side = count * cell + 8
    if side >= min(sheet.width, sheet.height):
        return
    face = np.zeros((side, side), np.uint8)
    corners = [(4 + column * cell, 4 + row * cell) for column in range(count) for row in range(count)]
    for x, y in corners:
        coarse = cv2.resize(pick(script.glyphs, rng), (11, 11), interpolation=cv2.INTER_AREA) > 100
        face[y : y + cell, x : x + cell] = cv2.resize(coarse * np.uint8(255), (cell, cell), interpolation=0)
    face = 255 - face if rng.random() < 0.4 else cv2.rectangle(face, (1, 1), (side - 2, side - 2), 255, 3)
    face[smooth_noise(face.shape, rng.uniform(1, 3), rng) > rng.uniform(-0.3, 2)] = 0
    left = int(rng.integers(sheet.width - side))
    top = int(rng.integers(sheet.height - side))
    window = sheet.ink[top : top + side, left : left + side]
    if window.mean() < 4:
        sheet.boxes += [(left + x, top + y, left + x + cell, top + y + cell) for x, y in corners]
        sheet.roles += [Role.SEAL] * len(corners)
        sheet.horizontal += [False] * len(corners)
    overprint(window, face, rng.uniform(0.3, 0.85))
