"""What every decoder shares: the limit on a page's size, and errors that name their cause."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, UnidentifiedImageError

from wenyuan.io.failures import may_pass
from wenyuan.records.errors import InputError, PassingError

# A double leaf of 60 x 45 cm at 600 dpi has 151 million pixels.
MAX_PIXELS = 175_000_000


def check_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{width:.0f} x {height:.0f} pixels is past the limit of {MAX_PIXELS:,}: scale the scan down")


@contextmanager
def naming_the_cause() -> Iterator[None]:
    """Turn whatever a decoder raises for a bad file into an InputError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise InputError(f"the image is past the limit of {MAX_PIXELS:,} pixels: scale the scan down") from None
    except UnidentifiedImageError:
        raise InputError("the file is not an image in a known format, or is truncated") from None
    except Exception as error:
        if may_pass(error):
            raise PassingError(getattr(error, "strerror", None) or repr(error)) from error
        raise InputError(f"the file is damaged or truncated ({error})") from error
