"""The peers, each on one thread. Usage: python -m benchmarks.peers rapidocr|tesseract OUT IMAGE..."""

import os
import subprocess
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


def tesseract_text(image: Path) -> str:
    command = ["tesseract", str(image), "-", "-l", "chi_tra_vert", "--psm", "5"]
    return subprocess.run(
        command, env=os.environ | {"OMP_THREAD_LIMIT": "1"}, capture_output=True, check=True
    ).stdout.decode()


def main(peer: str, out: str, *images: str) -> None:
    Path(out).mkdir(parents=True, exist_ok=True)
    engine = rapidocr() if peer == "rapidocr" else None
    for image in map(Path, images):
        text = rapidocr_text(engine, image) if engine else tesseract_text(image)
        (Path(out) / f"{image.stem}.txt").write_text(text, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
