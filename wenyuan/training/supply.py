"""Drawing an example costs more than learning from it, so examples are kept and shown again."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch.utils.data import DataLoader

from wenyuan.runtime.threads import cores, use_one_thread
from wenyuan.training.accelerator import DEVICE, HAS_GPU

# Gives some new examples, as arrays that have a row for each. It gives as many every time.
Draw = Callable[[np.random.Generator], Sequence[np.ndarray]]
# How often an example is shown, on average. A GPU learns much faster than the cores can draw.
SHOWINGS = 8 if HAS_GPU else 2


class Supply:
    """Each batch comes after one new draw, and is picked from the latest `kept` examples."""

    def __init__(self, draw: Draw, kept: int, seed: int) -> None:
        # A draw in this process compiles the inner loops before the others inherit them.
        first = _tensors(draw, seed)
        self._draw_size = len(first[0])
        self._batch_size = SHOWINGS * self._draw_size
        self._capacity = kept - kept % self._draw_size
        self._columns = [each.new_empty((self._capacity, *each.shape[1:]), device=DEVICE) for each in first]
        self._drawn = 0
        self._draws = _draws(draw, seed + 1)
        self._keep(first)
        while self._drawn < self._batch_size:
            self._keep(next(self._draws))

    def batch(self) -> list[torch.Tensor]:
        self._keep(next(self._draws))
        rows = torch.randint(min(self._drawn, self._capacity), (self._batch_size,), device=DEVICE)
        return [column[rows] for column in self._columns]

    def _keep(self, examples: Sequence[torch.Tensor]) -> None:
        start = self._drawn % self._capacity
        for column, new in zip(self._columns, examples, strict=True):
            column[start : start + self._draw_size] = new
        self._drawn += self._draw_size


def _tensors(draw: Draw, seed: int) -> list[torch.Tensor]:
    return [torch.from_numpy(each) for each in draw(np.random.default_rng(seed))]


def _draws(draw: Draw, first_seed: int) -> Iterator[Sequence[torch.Tensor]]:
    """Without a GPU the cores are busy learning, and only Linux can fork a process that holds the fonts."""
    workers = cores() - 1 if HAS_GPU and sys.platform == "linux" else 0
    seeds = range(first_seed, sys.maxsize)
    return iter(
        DataLoader(
            seeds,
            batch_size=None,
            collate_fn=partial(_tensors, draw),
            num_workers=workers,
            worker_init_fn=lambda _: use_one_thread(),
            multiprocessing_context="fork" if workers else None,
        )
    )
