import numpy as np
import pytest

torch = pytest.importorskip("torch")

from wenyuan.training import supply  # noqa: E402
from wenyuan.training.accelerator import DEVICE  # noqa: E402
from wenyuan.training.optimizer import Descent  # noqa: E402


def numbered(rng):
    numbers = rng.integers(10**9, size=4)
    return numbers, -numbers


def test_a_supply_shows_recent_examples_again_and_keeps_their_columns_together():
    source = supply.Supply(numbered, kept=42, seed=0)
    batches = [source.batch() for _ in range(300)]
    assert all(torch.equal(numbers, -negated) for numbers, negated in batches)
    shown = [set(numbers.tolist()) for numbers, _ in batches]
    assert all(earlier.isdisjoint(later) for earlier, later in zip(shown, shown[10:], strict=False))
    assert {len(numbers) for numbers, _ in batches} == {4 * supply.SHOWINGS}
    assert len(set().union(*shown)) > 0.8 * 4 * 300


def test_examples_drawn_by_other_processes_are_the_same(monkeypatch):
    def batches():
        torch.manual_seed(0)
        source = supply.Supply(numbered, kept=40, seed=5)
        return [source.batch()[0].tolist() for _ in range(20)]

    alone = batches()
    monkeypatch.setattr(supply, "HAS_GPU", True)
    monkeypatch.setattr(supply, "cores", lambda: 3)
    assert batches() == alone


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
