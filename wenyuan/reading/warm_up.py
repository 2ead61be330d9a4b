"""The first reading on a machine compiles code, which must not count as a page's time."""

from contextlib import suppress

import cv2
import numpy as np

from wenyuan.models.reading import Model
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.stages import draft_page
from wenyuan.runtime.compiled import compiler_lock
from wenyuan.scans.images import Decoded

_WARM: set[str] = set()


def warm_up(model: Model) -> None:
    """Read a column of 田, unless this process has done so with the model."""
    if model.embedding_id() in _WARM:
        return
    _WARM.add(model.embedding_id())
    with suppress(OSError), compiler_lock():
        pass  # If another process was compiling, its code is now there.
    page = np.full((400, 200), 255, np.uint8)
    for top in range(40, 340, 50):
        for shift in (0, 17):
            cv2.rectangle(page, (80 + shift, top), (97 + shift, top + 36), 0, 2)
            cv2.line(page, (80, top + 18), (114, top + 18), 0, 2)
    draft_page(PageRequest(lambda _: Decoded.whole(page), model, is_stored=True))
