"""Where networks learn: on a CUDA GPU if there is one."""

import numpy as np
import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
HAS_GPU = DEVICE.type == "cuda"
_HAS_BFLOAT16 = torch.cuda.is_bf16_supported() if HAS_GPU else torch.cpu._is_avx512_bf16_supported()


def on_device(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).to(DEVICE)


def half_precision() -> torch.autocast:
    """A context that computes in bfloat16, on a processor that has the instructions. It is nearly twice as fast."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HAS_BFLOAT16)
