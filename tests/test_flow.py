"""The real flow against a real server."""

import json
import shutil
import subprocess
import sys
from collections import Counter

import cv2
import pytest
from conftest import SAMPLE_BOOK, free_port, sample, wenyuan

from wenyuan.archive.reader import Archive


def test_digitize_status_and_export(tmp_path, served, prefect, sample_archive):
    book, archive = tmp_path / "shelf" / "鈔書", tmp_path / "archive"
    shutil.copytree(SAMPLE_BOOK, book)
    (book / "torn.png").write_bytes((book / "page-1.png").read_bytes()[:3000])
    worn = cv2.resize(sample(2)[0], None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(book.parent / "worn.png"), worn)
    result = wenyuan("digitize", book.parent, "--archive", archive, "--workers", 2, env=served, code=3)
    assert f"Dashboard: http://127.0.0.1:{served['WENYUAN_PORT']}" in result.stderr
    assert "Read 5 pages" in result.stdout
    assert "shelf worn: expected accuracy" in result.stderr

    status = json.loads(wenyuan("status", archive, "--json").stdout)
    assert (status["pages_done"], status["pages_failed"]) == (5, 1)
    assert "truncated" in status["failures"][0]["error"]
    wenyuan("export", archive, "--format", "txt", "--out", tmp_path / "text", code=3)
    for each in Archive(sample_archive).readings():
        assert (tmp_path / "text" / "鈔書" / f"{each.name}.txt").read_text("utf-8") == each.page.text

    (run,) = prefect("/flow_runs/filter", flow_runs={"name": {"any_": ["digitize shelf"]}})
    own = {"flow_runs": {"id": {"any_": [run["id"]]}}}
    tasks = prefect("/task_runs/filter", **own)
    names = Counter(task["name"] for task in tasks)
    shards = [name for name in names if name.startswith(("shelf ", "鈔書 "))]
    assert sorted(shards) == ["shelf worn", "鈔書 page-1 to page-3", "鈔書 page-4 to torn"]
    assert {names[stage] for stage in ("segment", "normalize", "features", "classify", "decode")} == {len(shards)}
    assert {run["state_type"]} | {task["state_type"] for task in tasks} == {"COMPLETED"}
    assert run["state_name"] == "CompletedWithFailures"
    artifacts = {each["key"]: each["data"] for each in prefect("/artifacts/filter", **own)}
    assert artifacts["progress"] == 100
    assert "torn.png" in artifacts["failed-pages"]
    assert "data:image/jpeg" in artifacts["worst-pages"]
    assert f"/v2/runs/flow-run/{run['id']}" in result.stderr
    logged = "\n".join(each["message"] for each in prefect("/logs/filter", logs={"flow_run_id": {"any_": [run["id"]]}}))
    for told in ("Model: auto", "6 of 6 pages", "torn.png", "5 from scans", "classical (5)"):
        assert told in logged

    assert "5 up to date, 1 failed" in wenyuan("digitize", book.parent, "--archive", archive, env=served, code=3).stdout
    (book / "new.png").write_bytes(b"junk")
    wenyuan("digitize", book, "--archive", archive, env=served, code=3)
    (run,) = prefect("/flow_runs/filter", flow_runs={"name": {"any_": ["digitize 鈔書"]}})
    assert run["state_type"] == "FAILED"


def test_a_large_task_reaches_its_worker_without_a_warning(served):
    program = """
import prefect
from wenyuan.tasks.workers import workers

@prefect.task
def size(content):
    return len(content)

@prefect.flow
def send():
    with workers(1) as cluster:
        return cluster.result(cluster.submit(size, "size", bytes(20_000_000)))

print(send())
"""
    server = {"PREFECT_API_URL": f"http://127.0.0.1:{served['WENYUAN_PORT']}/api"}
    result = subprocess.run([sys.executable, "-c", program], env=served | server, capture_output=True, text=True)
    assert result.stdout == "20000000\n", result.stderr
    assert "UserWarning" not in result.stderr


def test_a_run_that_reads_nothing_fails_and_shows_no_key(tmp_path, served, prefect, website):
    feed = f"{website.url}/keyed-feed?key=sesame"
    wenyuan("corpus", "ingest", feed, "--archive", tmp_path / "archive", env=served, code=3)
    assert website.requests == ["/keyed-feed?key=sesame"]
    (run,) = prefect("/flow_runs/filter", flow_runs={"name": {"any_": ["ingest keyed-feed"]}})
    assert run["state_type"] == "FAILED" and "404" in run["state"]["message"]
    logs = prefect("/logs/filter", logs={"flow_run_id": {"any_": [run["id"]]}})
    artifacts = prefect("/artifacts/filter", flow_runs={"id": {"any_": [run["id"]]}})
    assert logs and artifacts and "sesame" not in str([run, logs, artifacts])


def test_the_form_refuses_what_the_command_line_does():
    from prefect.exceptions import ParameterTypeError

    from wenyuan.flows.digitize import digitize, reprocess

    for flow, wrong in ((digitize, {"sources": [], "page_timeout": 0}), (reprocess, {"workers": 0})):
        with pytest.raises(ParameterTypeError):
            flow.validate_parameters({"archive": "a"} | wrong)
        assert "classical-mqdf" in str(flow.parameters.properties["model"]["anyOf"][0]["enum"])
        tabs = [each["title"] for each in flow.parameters.properties["model"]["anyOf"]]
        assert tabs == ["Shipped model", "Model file", "As before"]


def test_more_runs_than_the_server_gives_at_once_are_all_found():
    from wenyuan.tasks.runs import all_of

    assert all_of(lambda offset: list(range(450))[offset : offset + 200]) == list(range(450))


def test_a_server_in_a_profile_is_used_and_its_password_is_named(tmp_path, home, website):
    website.routes["/api/flows/count"] = lambda _: (401, {}, b"{}")
    (tmp_path / "profiles.toml").write_text(f'active = "own"\n[profiles.own]\nPREFECT_API_URL = "{website.url}/api"')
    env = home | {"PREFECT_HOME": str(tmp_path), "WENYUAN_PORT": str(free_port())}
    errors = wenyuan("digitize", SAMPLE_BOOK, "--archive", tmp_path / "archive", env=env, code=6).stderr
    assert website.url in errors and "PREFECT_API_AUTH_STRING" in errors
