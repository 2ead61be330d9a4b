"""The line reader: a small network that finds the Han glyphs of a strip, and reads all that stands between them."""

from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from wenyuan.layout.typeset import outputs
from wenyuan.layout.typeset.outputs import EM, FRAME, HEIGHT
from wenyuan.runtime.compiled import compiled
from wenyuan.runtime.modelfile import read_arrays, write_arrays
from wenyuan.runtime.networks import session

# A frame with less claim than this to be a middle is passed over.
_FAINTEST = 0.1
# Two claims are rivals if they share this much of the shorter one, and are the same if this much of the longer.
_RIVAL = 0.5
_SAME = 0.6
# Real pages have more Han glyphs than those that the network learned from, and far fewer of these signs.
_RARE = outputs.ACCENTED + outputs.GREEK + outputs.CIRCLED[9:] + "&@#$<>'\"÷±≤≥←√□■△▲●◆★※‰§￥£" + outputs.FOREIGN
_LOG_PRIORS = np.array([1.5 if each == outputs.HAN else -1.5 * (each in _RARE) for each in outputs.CLASSES])


class Found(NamedTuple):
    """What stands on a strip, from left to right."""

    boxes: np.ndarray  # [N, 4], in the strip's pixels
    scores: np.ndarray  # [N]: about the probability that each is there
    probabilities: np.ndarray  # [N, len(CLASSES)]


class LineReader:
    def __init__(self, graph: bytes) -> None:
        self.graph = graph
        self._session = session(graph)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(read_arrays(path, "lines")[1]["graph"].tobytes())

    def save(self, path: Path) -> None:
        write_arrays(path, "lines", {}, {"graph": np.frombuffer(self.graph, np.uint8)})

    def __call__(self, darkness: np.ndarray, horizontal: bool) -> Found:
        """Read a strip [HEIGHT, W], whose length is a multiple of FRAME."""
        planes = np.empty((1, 2, *darkness.shape), np.float32)
        planes[0, 0] = darkness / np.float32(255)
        planes[0, 1] = not horizontal
        frames = self._session.run(None, {"strips": planes})[0][0, :, 0].T
        claims = 1 / (1 + np.exp(-frames[:, outputs.MIDDLE]))
        places = np.flatnonzero(claims > _FAINTEST)
        claims = claims[places].astype(float)
        frames = frames[places]
        middles = np.column_stack([FRAME * (places + 0.5), np.full(len(places), HEIGHT / 2)])
        boxes = np.tile(middles, 2) + EM * frames[:, outputs.BOX]
        boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + 1)
        owners = np.full(len(places), -1)
        _find_owners(boxes, np.argsort(-claims, kind="stable"), owners)
        winners = np.flatnonzero(owners == np.arange(len(owners)))
        winners = winners[np.argsort(boxes[winners, 0] + boxes[winners, 2], kind="stable")]
        # Each winner is the mean of the frames that agree with it.
        weights = (owners == winners[:, None]) * claims**2
        weights /= weights.sum(1, keepdims=True)
        logits = weights @ frames[:, outputs.LOGITS] + _LOG_PRIORS
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return Found(weights @ boxes, claims[winners], odds / odds.sum(1, keepdims=True))


@cache
def shipped_line_reader() -> LineReader:
    return LineReader.load(Path(str(resources.files("wenyuan.data"))) / "models" / "line-reader.npz")


@compiled
def _find_owners(boxes: np.ndarray, ranked: np.ndarray, owners: np.ndarray) -> None:
    """A claim owns itself unless it has a stronger rival. The rival owns it if they are the same; else none does."""
    for claim in ranked:
        owner = claim
        for other in range(max(0, claim - 12), min(len(boxes), claim + 13)):
            if owners[other] == other:
                shared = min(boxes[claim, 2], boxes[other, 2]) - max(boxes[claim, 0], boxes[other, 0])
                own_length = boxes[claim, 2] - boxes[claim, 0]
                other_length = boxes[other, 2] - boxes[other, 0]
                if shared > _SAME * max(own_length, other_length):
                    owner = other
                elif shared > _RIVAL * min(own_length, other_length) and owner == claim:
                    owner = -1
        owners[claim] = owner
