"""The last release, installed beside the checkout so that the two can be measured in one run."""

import io
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "5e38d77"
_CHECKOUT = Path(__file__).resolve().parents[1]


@cache
def released_python() -> tuple[str, ...]:
    """The start of a command whose Python imports that release. It shares this one's dependencies."""
    target = _CHECKOUT / "build" / f"released-{COMMIT}"
    if not (target / "wenyuan").exists():
        tree = subprocess.run(["git", "archive", COMMIT], cwd=_CHECKOUT, capture_output=True, check=True).stdout
        with TemporaryDirectory() as source, tarfile.open(fileobj=io.BytesIO(tree)) as archive:
            archive.extractall(source, filter="data")
            install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(target), source]
            subprocess.run(install, check=True)
    return "env", f"PYTHONPATH={target}", sys.executable, "-P"
