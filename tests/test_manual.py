import re
import shutil

import pytest
from conftest import ROOT, SAMPLE_BOOK

from wenyuan.archive.schemas import SCHEMAS

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_prints_what_it_says(code, sample_archive, tmp_path, monkeypatch, capsys):
    shutil.copytree(SAMPLE_BOOK, tmp_path / "data" / "sample-book")
    shutil.copytree(sample_archive, tmp_path / "out")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    promised = re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_column_is_described():
    manual = (ROOT / "docs" / "archive.md").read_text("utf-8")
    assert [name for schema in SCHEMAS.values() for name in schema.names if f"`{name}`" not in manual] == []
