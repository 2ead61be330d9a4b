from itertools import islice

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from wenyuan.training import supply  # noqa: E402
from wenyuan.training.accelerator import DEVICE  # noqa: E402
from wenyuan.training.optimizer import Descent  # noqa: E402


def numbered(rng):
    numbers = rng.integers(10**9, size=4)
    return numbers, -numbers


def shown(steps_done, count):
    return [numbers.tolist() for numbers, _ in islice(supply.batches(numbered, steps_done), count)]


def test_a_batch_keeps_its_columns_together():
    batches = islice(supply.batches(numbered, 0), 300)
    assert all(torch.equal(numbers, -negated) for numbers, negated in batches)


def test_no_example_is_shown_twice_though_the_training_was_stopped():
    resumed = shown(0, 100) + shown(100, 200)
    assert resumed == shown(0, 300)
    assert len(set().union(*resumed)) == 4 * 300


def test_examples_drawn_by_other_processes_are_the_same(monkeypatch):
    alone = shown(5, 20)
    monkeypatch.setattr(supply, "HAS_GPU", True)
    monkeypatch.setattr(supply, "cores", lambda: 3)
    assert shown(5, 20) == alone


def test_descent_learns_and_goes_on_from_its_checkpoint_as_if_never_stopped(tmp_path):
    inputs = torch.tensor(np.random.default_rng(0).standard_normal((64, 6)), dtype=torch.float32)

    def trained(checkpoint, until):
        torch.manual_seed(0)
        network = torch.nn.Sequential(torch.nn.Linear(6, 12), torch.nn.Linear(12, 6))
        descent = Descent(network, [layer.weight for layer in network], (0.03, 0.01), tmp_path / checkpoint)
        own = inputs.to(DEVICE)
        descent.run(lambda _: [(network(own) - own).square().mean()], until, 200)
        return network(inputs).detach()

    whole = trained("whole", 200)
    assert (whole - inputs).abs().max() < 0.1
    assert not torch.equal(trained("stopped", 20), whole)
    assert torch.equal(trained("stopped", 200), whole)
