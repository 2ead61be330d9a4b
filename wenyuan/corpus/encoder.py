"""A pretrained encoder's view of texts. It needs the `encoder` extra."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from wenyuan.io import progress
from wenyuan.records.errors import ModelError

_MOST_TOKENS, _BATCH_TOKENS = 192, 2048
# The last layers of a masked language model serve its own task, so earlier ones count too.
_LAYERS = (-1, -4)


def encode(name: str, texts: Sequence[str]) -> np.ndarray:
    """[N, D]: the mean state of the tokens with which each text opens. `name` is a model of the hub, or a folder."""
    tokenizer, network = _load(name)
    import torch

    tokens = tokenizer([text[: 4 * _MOST_TOKENS] for text in texts], truncation=True, max_length=_MOST_TOKENS)[
        "input_ids"
    ]
    waiting = sorted(range(len(texts)), key=lambda row: -len(tokens[row]))
    states = np.empty((len(texts), len(_LAYERS) * network.config.hidden_size), np.float32)
    while waiting:
        count = _BATCH_TOKENS // max(1, len(tokens[waiting[0]]))
        rows, waiting = waiting[:count], waiting[count:]
        batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
        with torch.inference_mode():
            hidden = network(**batch, output_hidden_states=True).hidden_states
        shares = batch["attention_mask"] / batch["attention_mask"].sum(1, keepdim=True).clamp(min=1)
        layers = torch.cat([hidden[max(layer, -len(hidden))] for layer in _LAYERS], 2).float()
        states[rows] = torch.einsum("nt,ntd->nd", shares, layers).numpy()
        progress.report("texts encoded", len(texts) - len(waiting), len(texts))
    return states


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any]:
    try:
        import torch
        import transformers
    except ImportError:
        raise ModelError("an encoder needs more packages: pip install 'wenyuan[encoder]'") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer, network = (
            transformers.AutoTokenizer.from_pretrained(name),
            transformers.AutoModel.from_pretrained(name),
        )
    except (OSError, ValueError) as error:
        raise ModelError(f"the encoder {name} cannot be loaded: {str(error).splitlines()[0]}") from None
    return tokenizer, network.to(torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32).eval()
