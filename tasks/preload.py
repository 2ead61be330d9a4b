"""What Dask runs in each of our own workers as it starts."""

import sys
from importlib.abc import MetaPathFinder
from typing import Any


class _WithoutPandas(MetaPathFinder):
    """Arrow imports pandas wherever it can, which takes 40 MB. No task needs it."""

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("workers do without pandas", name=fullname)


def dask_setup(worker: Any) -> None:
    sys.meta_path.insert(0, _WithoutPandas())
