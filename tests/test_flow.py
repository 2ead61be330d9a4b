"""The real flow against a real server."""

import json
import shutil

from conftest import SAMPLE_BOOK, wenyuan

from wenyuan.archive.reader import Archive


def test_digitize_status_and_export(tmp_path, served, prefect, sample_archive):
    book, archive = tmp_path / "shelf" / "鈔書", tmp_path / "archive"
    shutil.copytree(SAMPLE_BOOK, book)
    (book / "torn.png").write_bytes((book / "page-1.png").read_bytes()[:3000])
    result = wenyuan("digitize", book.parent, "--archive", archive, "--workers", 2, env=served, code=3)
    assert f"Dashboard: http://127.0.0.1:{served['WENYUAN_PORT']}" in result.stderr
    assert "Read 4 pages" in result.stdout

    status = json.loads(wenyuan("status", archive, "--json").stdout)
    assert (status["pages_done"], status["pages_failed"]) == (4, 1)
    assert "truncated" in status["failures"][0]["error"]
    wenyuan("export", archive, "--format", "txt", "--out", tmp_path / "text")
    for each in Archive(sample_archive).readings():
        assert (tmp_path / "text" / "鈔書" / f"{each.name}.txt").read_text("utf-8") == each.page.text

    (run,) = prefect("/flow_runs/filter", flow_runs={"name": {"any_": ["digitize shelf"]}})
    own = {"flow_runs": {"id": {"any_": [run["id"]]}}}
    tasks = prefect("/task_runs/filter", **own)
    stages = {"ingest", "segment", "normalize", "features", "classify", "decode"}
    assert stages | {"鈔書 page-1 to page-3"} <= {task["name"] for task in tasks}
    assert {run["state_type"]} | {task["state_type"] for task in tasks} == {"COMPLETED"}
    artifacts = {each["key"]: each["data"] for each in prefect("/artifacts/filter", **own)}
    assert artifacts["progress"] == 100
    assert "torn.png" in artifacts["failed-pages"]
    assert "data:image/jpeg" in artifacts["worst-pages"]

    assert "4 up to date, 1 failed" in wenyuan("digitize", book.parent, "--archive", archive, env=served, code=3).stdout
