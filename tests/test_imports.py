"""The layers themselves are checked by import-linter, in `make lint`."""

import subprocess
import sys


def test_the_command_line_loads_nothing_heavy_until_it_runs():
    code = "import sys, wenyuan.cli.main; print({'prefect', 'numpy', 'pyarrow', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
