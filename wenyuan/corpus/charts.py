"""Pictures of a corpus, as SVG."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import compress
from typing import Any

import numpy as np

_COLOURS = (
    "#15508c",
    "#d9822b",
    "#3f8f5b",
    "#b23b3b",
    "#7d5ba6",
    "#8c6239",
    "#d06ba8",
    "#6b6b6b",
    "#a3a51f",
    "#2aa6b8",
)
_WIDTH = 720
_MOST_PERIODS = 60
# A date is far off beyond so many times the span of the middle four fifths.
_FARTHEST = 3
_PRECISE_SHARE = 0.95


def colour(number: int) -> str:
    return _COLOURS[number] if number < len(_COLOURS) else f"hsl({number * 137 % 360} 45% 62%)"


def comparison(rows: Sequence[Mapping[str, Any]]) -> str:
    """Each weighting's accuracy, with a line over the range of its folds."""
    every = [value for row in rows for value in (row["accuracy"], *row["folds"])]
    low, high = min(every) - 0.01, max(every) + 0.01

    def x(accuracy: float) -> float:
        return round(110 + (_WIDTH - 200) * (accuracy - low) / (high - low), 1)

    parts = [_text(110, 16, "accuracy, and its range over five folds", 'fill="#666"')]
    for number, row in enumerate(rows):
        y = 44 + 28 * number
        folds = row["folds"]
        parts.append(
            f'<line x1="{x(min(folds))}" x2="{x(max(folds))}" y1="{y}" y2="{y}" stroke="#9db7d1" stroke-width="3"/>'
        )
        parts.append(f'<circle cx="{x(row["accuracy"])}" cy="{y}" r="5" fill="{colour(0)}"/>')
        parts += [_text(4, y + 4, row["weighting"]), _text(_WIDTH - 70, y + 4, f"{row['accuracy']:.3f}")]
    return _svg(parts, 40 + 28 * len(rows))


def timeline(dated: Sequence[tuple[str, str]]) -> tuple[str, int]:
    """Stacked bars of (date, label) pairs, and how many of them are left out as far off or too vague.

    They are by day, month or year: whichever is the finest that fits, and that nearly all the dates give.
    """
    days = np.array([date for date, _ in dated], "datetime64[D]").astype(int)
    early, late = np.percentile(days, [10, 90], method="nearest")
    is_near = np.abs(days - np.median(days)) <= _FARTHEST * max(late - early, _MOST_PERIODS / _FARTHEST)
    for unit, length in (("D", 10), ("M", 7), ("Y", 4)):  # noqa: B007
        is_shown = is_near & np.array([len(date) >= length for date, _ in dated])
        periods = days[is_shown].astype("datetime64[D]").astype(f"datetime64[{unit}]")
        if is_shown.sum() >= _PRECISE_SHARE * is_near.sum() and np.ptp(periods).astype(int) < _MOST_PERIODS:
            break
    dated = list(compress(dated, is_shown))
    places = (periods - periods.min()).astype(int).tolist()
    labels = [label for label, _ in Counter(label for _, label in dated).most_common()]
    counts = Counter(zip(places, (label for _, label in dated), strict=True))
    tallest = max(Counter(places).values())
    step = (_WIDTH - 200) / (max(places) + 1)
    parts = []
    for place in set(places):
        top = 230.0
        for number, label in ((number, label) for number, label in enumerate(labels) if counts[place, label]):
            height = 210 * counts[place, label] / tallest
            top -= height
            box = f'x="{50 + step * place:.1f}" y="{top:.1f}" width="{0.9 * step:.2f}" height="{height:.1f}"'
            told = escape(f"{periods.min() + place} {label}: {counts[place, label]:,}")
            parts.append(f'<rect {box} fill="{colour(number)}"><title>{told}</title></rect>')
    parts += [_text(4, 26, f"{tallest:,}"), _text(50, 248, str(periods.min()))]
    parts.append(_text(_WIDTH - 150, 248, str(periods.max()), 'text-anchor="end"'))
    parts += (
        _text(_WIDTH - 135, 26 + 18 * n, f"■ {label}", f'fill="{colour(n)}"') for n, label in enumerate(labels[:13])
    )
    return _svg(parts, 256), len(days) - len(dated)


def cluster_map(points: np.ndarray, clusters: np.ndarray, excerpts: Sequence[str], names: Sequence[str]) -> str:
    """Documents at `points` [N, 2]. Pointing at one shows its excerpt."""
    placed = 30 + (points - points.min(0)) / np.maximum(np.ptp(points, axis=0), 1e-9) * (_WIDTH - 60, 460)
    parts = [
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" fill="{colour(number)}" opacity="0.6">'
        f"<title>{escape(text)}</title></circle>"
        for (x, y), number, text in zip(placed.tolist(), clusters.tolist(), excerpts, strict=True)
    ]
    style = 'text-anchor="middle" font-weight="bold" stroke="white" stroke-width="3" paint-order="stroke"'
    for number in np.unique(clusters):
        x, y = np.median(placed[clusters == number], 0)
        parts.append(_text(x, y, names[number], style))
    return _svg(parts, 520)


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{escape(text)}</text>'


def _svg(parts: Iterable[str], height: int) -> str:
    size = f'width="{_WIDTH}" height="{height}"'
    style = f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>"])


def stacked(upper: str, lower: str) -> str:
    """Two pictures, one over the other."""
    (width, height), (other_width, other_height) = (map(int, each.split('"')[3:6:2]) for each in (upper, lower))
    size = f'width="{max(width, other_width)}" height="{height + other_height}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{upper}<g transform="translate(0 {height})">{lower}</g></svg>'
    )
