"""The examples that a network learns from, drawn anew for each step.

None is kept to be shown again: a network remembers it, and learns far less than from a new one.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch.utils.data import DataLoader

from wenyuan.runtime.threads import cores, use_one_thread
from wenyuan.training.accelerator import DEVICE, HAS_GPU

# Gives a batch of new examples, as arrays that have a row for each.
Draw = Callable[[np.random.Generator], Sequence[np.ndarray]]


def batches(draw: Draw, steps_done: int) -> Iterator[list[torch.Tensor]]:
    """One for each further step, whose number is its seed. So a training that was stopped goes on with new ones."""
    # Without a GPU the cores are busy learning, and only Linux can fork a process that holds the fonts.
    workers = cores() - 1 if HAS_GPU and sys.platform == "linux" else 0
    if workers:
        # A draw in this process compiles the inner loops before the others inherit them.
        _tensors(draw, 0)
    loader = DataLoader(
        range(steps_done + 1, sys.maxsize),
        batch_size=None,
        collate_fn=partial(_tensors, draw),
        num_workers=workers,
        worker_init_fn=lambda _: use_one_thread(),
        multiprocessing_context="fork" if workers else None,
    )
    for batch in loader:
        yield [column.to(DEVICE) for column in batch]


def _tensors(draw: Draw, seed: int) -> list[torch.Tensor]:
    return [torch.from_numpy(each) for each in draw(np.random.default_rng(seed))]
