"""Training the detector on drawn and real pages, and storing it as an 8-bit ONNX graph."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from wenyuan.training.detector_graph import streamlined
from wenyuan.training.detector_network import DetectorNetwork
from wenyuan.training.detector_targets import targets_of
from wenyuan.training.graph import exported, quantized
from wenyuan.training.optimizer import Descent
from wenyuan.training.supply import batches
from wenyuan.training.synthesis.leaves import draw_page
from wenyuan.training.synthesis.sheet import LabelledPage, log_uniform, pick
from wenyuan.training.synthesis.typecase import Typecase
from wenyuan.training.synthesis.views import turned, view, worn

_SIDE = 256
_BATCH_VIEWS = 8
_RATES = 0.014, 0.005
# Drawing a page costs more than viewing it, so each is kept for a while and viewed several times.
_NEW_PAGES = 3
_KEPT_PAGES = 150
# Of a batch's views, so many are of real pages, once there are any.
_REAL_VIEWS = 2
# A turned page must still show its glyphs and their size, from which its turn is then found.
_TURNED_SHARE = 0.05


class DetectorTraining:
    def __init__(self, case: Typecase, checkpoint: Path) -> None:
        torch.manual_seed(0)
        self.network = DetectorNetwork().to(memory_format=torch.channels_last)
        ends = self.network.stem[0].weight, self.network.head[-1].weight
        matrices = [each for each in self.network.parameters() if each.ndim > 1 and all(each is not e for e in ends)]
        self.descent = Descent(self.network, matrices, _RATES, checkpoint)
        self._case = case
        self._pages: deque[LabelledPage] = deque(maxlen=_KEPT_PAGES)

    def run(self, books: Sequence[Sequence[LabelledPage]], until: int, steps: int) -> None:
        """Train on drawn pages and on those of these real books, each of which is viewed as often as any other."""
        supply = batches(partial(self._draw, books), self.descent.done)
        self.descent.run(lambda _: self.network.losses(next(supply)), until, steps)

    def graph(self) -> bytes:
        """The network as it stands, from `darkness` [1, 1, H, W] to `maps`."""
        views = np.concatenate([self._draw((), np.random.default_rng(seed))[0] for seed in range(6)])
        pixels = views[:, None, None].astype(np.float32) / 255
        graph = exported(self.network, pixels[0], ("darkness", "maps"), {2: "height", 3: "width"})
        # Logits and sizes share the last layer, and no one step of 8 bits suits both.
        batches = ({"darkness": each} for each in pixels)
        return streamlined(quantized(graph, batches, in_floats=[graph.graph.node[-1].name]))

    def _draw(self, books: Sequence[Sequence[LabelledPage]], rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """New views, followed by the fields of their `Targets`."""
        self._pages.extend(draw_page(self._case, rng) for _ in range(_NEW_PAGES))
        views = []
        targets = []
        for number in range(_BATCH_VIEWS):
            is_real = bool(books) and number < _REAL_VIEWS
            if is_real:
                seen = view(pick(pick(books, rng), rng), _SIDE, log_uniform(0.65, 1.25, rng), rng)
            else:
                seen = view(pick(self._pages, rng), _SIDE, rng.uniform(0.9, 1.1), rng)
            upright = rng.random() > _TURNED_SHARE
            for _ in range(0 if upright else rng.integers(1, 4)):
                seen = turned(seen)
            verso = view(pick(self._pages, rng), _SIDE, 1, rng).darkness
            views.append(worn(seen.darkness, verso, 0.5 if is_real else 1, rng))
            targets.append(targets_of(seen, upright))
        return np.stack(views), *map(np.stack, zip(*targets, strict=True))
