"""A pretrained encoder's view of texts. It needs the `encoder` extra."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np

from wenyuan.io import progress
from wenyuan.records.errors import ModelError

_MOST_TOKENS = 192
_BATCH_TOKENS = 512
# The last layers of a masked language model serve its own task, so earlier ones count too.
_LAYERS = (-1, -4)


@dataclass(frozen=True)
class Encoder:
    name: str  # of a model of the hub, or a folder
    passes: int = 0  # over the training texts, in which it is tuned
    adapters: Mapping[str, np.ndarray] = field(default_factory=dict)  # what tuning learned; see `adapted`

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """[N, D]: the mean state of the tokens with which each text opens."""
        network = Network.load(self.name)
        import torch

        adapters = {name: torch.tensor(matrix).float() for name, matrix in self.adapters.items()}
        states = np.empty((len(texts), network.width), np.float32)
        done = 0
        with torch.inference_mode(), network.adapted(adapters):
            for rows, batch in network.states(texts):
                states[rows] = batch.numpy()
                done += len(rows)
                progress.report("texts encoded", done, len(texts))
        return states


@dataclass
class Network:
    """An encoder as its makers published it. Its weights never change."""

    tokenizer: Any
    module: Any

    @staticmethod
    @lru_cache(maxsize=1)
    def load(name: str) -> "Network":
        try:
            import torch
            import transformers
        except ImportError:
            raise ModelError("an encoder needs more packages: pip install 'wenyuan[encoder]'") from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            # On a CPU, the gradient of the fused attention is several times as slow for short texts.
            module = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")
        except (OSError, ValueError) as error:
            raise ModelError(f"the encoder {name} cannot be loaded: {str(error).splitlines()[0]}") from None
        precision = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        return Network(tokenizer, module.to(precision).eval().requires_grad_(False))

    @property
    def width(self) -> int:
        return len(_LAYERS) * self.module.config.hidden_size

    def linear_layers(self) -> dict[str, Any]:
        import torch

        return {name: layer for name, layer in self.module.named_modules() if isinstance(layer, torch.nn.Linear)}

    @contextmanager
    def adapted(self, adapters: Mapping[str, Any]) -> Iterator[None]:
        """Meanwhile, a linear layer NAME adds its input times the tensors `NAME.down` and `NAME.up` to its output."""
        with ExitStack() as hooks:
            for name, layer in self.linear_layers().items():
                if f"{name}.down" in adapters:
                    hook = partial(_add_adapter, adapters[f"{name}.down"], adapters[f"{name}.up"])
                    hooks.enter_context(layer.register_forward_hook(hook))
            yield

    def states(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Any]]:
        """Batches of texts of like length: their numbers, and a tensor [rows, width] of their tokens' mean states."""
        import torch

        openings = [text[: 4 * _MOST_TOKENS] for text in texts]
        tokens = self.tokenizer(openings, truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        waiting = sorted(range(len(texts)), key=lambda row: -len(tokens[row]))
        while waiting:
            count = _BATCH_TOKENS // max(1, len(tokens[waiting[0]]))
            rows = waiting[:count]
            waiting = waiting[count:]
            batch = self.tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
            hidden = self.module(**batch, output_hidden_states=True).hidden_states
            shares = batch["attention_mask"] / batch["attention_mask"].sum(1, keepdim=True).clamp(min=1)
            layers = torch.cat([hidden[max(layer, -len(hidden))] for layer in _LAYERS], 2).float()
            yield rows, torch.einsum("nt,ntd->nd", shares, layers)


def _add_adapter(down: Any, up: Any, _layer: Any, inputs: tuple[Any, ...], output: Any) -> Any:
    return output + inputs[0] @ down.to(output.dtype) @ up.to(output.dtype)
