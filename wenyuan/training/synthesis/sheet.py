"""A page's darkness, with where each glyph stands on it and what it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from wenyuan.layout.outputs import Role

Item = TypeVar("Item")
Point = tuple[float, float]


class LabelledPage(NamedTuple):
    darkness: np.ndarray  # [H, W]
    boxes: np.ndarray  # [N, 4]: left, top, right, bottom
    roles: np.ndarray  # [N, len(Role)] bool: those that each glyph may have
    horizontal: np.ndarray  # [N] bool
    # A drawn page knows its rules and reading marks. A real one does not, and knows its glyphs only in parts.
    rules: np.ndarray | None = None  # [H, W]
    known: np.ndarray | None = None  # [H, W]


@dataclass
class Sheet:
    """A page that is being drawn."""

    width: int
    height: int
    boxes: list[tuple[int, int, int, int]] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)
    horizontal: list[bool] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ink, self.lines, self.rules = np.zeros((3, self.height, self.width), np.uint8)

    def stamp(self, ink: np.ndarray, centre: Point, size: Point, role: Role | None, horizontal: bool = False) -> None:
        """Print ink at this size. With no role it is clutter; a glyph that the sheet's edge cuts keeps what is left."""
        width, height = max(1, round(size[0])), max(1, round(size[1]))
        x, y = round(centre[0] - width / 2), round(centre[1] - height / 2)
        left = max(0, x)
        top = max(0, y)
        right = min(self.width, x + width)
        bottom = min(self.height, y + height)
        if right <= left or bottom <= top:
            return
        ink = cv2.resize(
            ink, (width, height), interpolation=cv2.INTER_AREA if width < ink.shape[1] else cv2.INTER_LINEAR
        )
        window = self.ink[top:bottom, left:right]
        np.maximum(window, ink[top - y : bottom - y, left - x : right - x], out=window)
        if role is not None and window.size > 0.3 * ink.size:
            self.boxes.append((left, top, right, bottom))
            self.roles.append(role)
            self.horizontal.append(horizontal)

    def line(self, start: Point, end: Point, thickness: float, crossing: bool = False) -> None:
        """Draw a rule. One that is `crossing` parts the columns that it meets."""
        ends = [(round(x), round(y)) for x, y in (start, end)]
        cv2.line(self.lines, *ends, int(255 * min(1, thickness)), max(1, round(thickness)))
        if crossing:
            cv2.line(self.rules, *ends, 255, 5)

    def labelled(self, darkness: np.ndarray) -> LabelledPage:
        boxes = np.array(self.boxes, np.float32).reshape(-1, 4)
        roles = np.eye(len(Role), dtype=bool)[np.array(self.roles, int)]
        return LabelledPage(darkness, boxes, roles, np.array(self.horizontal, bool), self.rules)


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.random() * len(items))]


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(low * (high / low) ** rng.random())


def smooth_noise(shape: tuple[int, ...], wavelength: float, rng: np.random.Generator) -> np.ndarray:
    """Noise [H, W] of about unit spread."""
    knots = rng.standard_normal((int(shape[0] / wavelength) + 2, int(shape[1] / wavelength) + 2), np.float32)
    return cv2.resize(1.4 * knots, (shape[1], shape[0]))
