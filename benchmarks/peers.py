"""The peer, on one thread. Usage: python -m benchmarks.peers OUT IMAGE..."""

import sys
from pathlib import Path
from typing import Any

import numpy as np


def rapidocr() -> Any:
    import cv2
    from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    return RapidOCR(params=threads | {"Global.log_level": "error"})


def rapidocr_text(engine: Any, image: Path) -> str:
    """RapidOCR has no order for vertical text, so tall lines are sorted right to left."""
    result = engine(str(image))
    if result.boxes is None:
        return ""
    width, height = np.ptp(result.boxes, axis=1).sum(0)
    order = np.argsort(-result.boxes[:, :, 0].mean(1)) if height > width else np.arange(len(result.txts))
    return "\n".join(result.txts[index] for index in order)


def main(out: str, *images: str) -> None:
    Path(out).mkdir(parents=True, exist_ok=True)
    engine = rapidocr()
    for image in map(Path, images):
        (Path(out) / f"{image.stem}.txt").write_text(rapidocr_text(engine, image), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
