import ast
import subprocess
import sys

from conftest import ROOT

LAYERS = {"cli": 3, "flows": 2, "tasks": 1}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}" for name in node.names)


def test_imports_run_one_way_and_the_library_knows_no_prefect():
    paths = [path for folder in ("wenyuan", "flows", "tasks") for path in (ROOT / folder).rglob("*.py")]
    assert len(paths) > 50
    for path in paths:
        own = 3 if path.name == "__main__.py" else LAYERS.get(path.parent.name, 0)
        for package, part, *_ in (f"{name}.".split(".") for name in imports(path)):
            layer = (
                LAYERS.get(part, 0) if package == "wenyuan" else package in ("prefect", "prefect_dask", "distributed")
            )
            assert layer <= own, f"{path} imports {package}.{part}"


def test_the_command_line_loads_nothing_heavy_until_it_runs():
    code = "import sys, wenyuan.cli.main; print({'prefect', 'numpy', 'pyarrow', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
