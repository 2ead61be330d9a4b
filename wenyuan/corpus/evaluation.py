"""How well predictions match labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Self

import numpy as np

from wenyuan.corpus.documents import Document, in_shards
from wenyuan.corpus.matrix import Roster
from wenyuan.corpus.model import TextModel
from wenyuan.records.errors import InputError

FOLDS = 5
_CELL = 44
_LETTER = 14


@dataclass
class Confusion:
    labels: list[str]
    counts: np.ndarray  # [true, predicted]
    folds: Sequence[float] = ()  # the accuracy on each fifth of the documents, dealt out in turn

    @classmethod
    def of(cls, truths: Sequence[Any], predictions: Sequence[str]) -> Self:
        labels, codes = np.unique(np.array([*truths, *predictions], object), return_inverse=True)
        counts = np.zeros((len(labels), len(labels)), int)
        np.add.at(counts, (codes[: len(truths)], codes[len(truths) :]), 1)
        right = codes[: len(truths)] == codes[len(truths) :]
        return cls(
            labels.tolist(),
            counts,
            [round(float(right[fold::FOLDS].mean()), 4) for fold in range(min(FOLDS, len(right)))],
        )

    def totals(self) -> dict[str, Any]:
        scores = [row["f1"] for row in self.classes() if row["documents"]]
        accuracy = float(self.counts.trace() / self.counts.sum())
        return {
            "documents": int(self.counts.sum()),
            "accuracy": round(accuracy, 4),
            "macro_f1": round(float(np.mean(scores)), 4),
        }

    def classes(self) -> list[dict[str, Any]]:
        columns = self.labels, self.counts.diagonal().tolist(), self.counts.sum(1).tolist(), self.counts.sum(0).tolist()
        return [
            {
                "class": label,
                "documents": true,
                "precision": round(right / max(1, predicted), 4),
                "recall": round(right / max(1, true), 4),
                "f1": round(2 * right / (true + predicted), 4),
            }
            for label, right, true, predicted in zip(*columns, strict=True)
        ]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"true \\ predicted": label, **dict(zip(self.labels, row, strict=True))}
            for label, row in zip(self.labels, self.counts.tolist(), strict=True)
        ]

    def svg(self) -> str:
        """The matrix as a picture, with each cell shaded by its share of its row."""
        margin = _LETTER * max(8, *map(len, self.labels)) + 20
        side = margin + _CELL * len(self.labels) + 10
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}" viewBox="0 0 {side} {side}" '
            'font-family="sans-serif" font-size="13">',
            f'<rect width="{side}" height="{side}" fill="white"/>',
            '<text x="4" y="16" fill="#666">rows: true</text><text x="4" y="32" fill="#666">columns: predicted</text>',
        ]
        for row, label in enumerate(self.labels):
            middle = margin + _CELL * row + _CELL // 2 + 4
            parts.append(f'<text x="{margin - 6}" y="{middle}" text-anchor="end">{escape(label)}</text>')
            parts.append(f'<text transform="translate({middle} {margin - 6}) rotate(-90)">{escape(label)}</text>')
            for column, count in enumerate(self.counts[row].tolist()):
                x = margin + _CELL * column
                shade = (count / max(1, self.counts[row].sum())) ** 0.5
                box = f'x="{x}" y="{margin + _CELL * row}" width="{_CELL}" height="{_CELL}"'
                parts.append(f'<rect {box} fill="#15508c" fill-opacity="{shade:.2f}" stroke="#ddd"/>')
                colour = "white" if shade > 0.55 else "black"
                parts.append(
                    f'<text x="{x + _CELL // 2}" y="{middle}" text-anchor="middle" fill="{colour}">{count or ""}</text>'
                )
        return "\n".join([*parts, "</svg>"])


def evaluate(model: TextModel, documents: Iterable[Document], roster: Roster) -> Confusion:
    """Apply a model to labelled documents."""
    truths = []
    predictions = []
    for shard in in_shards(roster.readable(documents, need_labels=True)):
        truths += [document.label for document in shard]
        predictions += [each.label for each in model.predict([document.text for document in shard])]
    if not truths:
        raise InputError("no labelled document was found" + "".join(f". {a}: {b}" for a, b in roster.failures[:1]))
    return Confusion.of(truths, predictions)
