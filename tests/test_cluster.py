"""A run on the services that a library would use. Without SeaweedFS's and PostgreSQL's programs, it is skipped."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import fsspec
import httpx
import pytest
import yaml
from conftest import ROOT, SAMPLE_BOOK, free_port, wenyuan

from wenyuan.archive.reader import Archive

pytestmark = pytest.mark.skipif(
    not (shutil.which("weed") and shutil.which("initdb")), reason="weed or initdb is not on PATH"
)
PREFECT, DASK = [sys.executable, "-m", "prefect"], [sys.executable, "-m", "dask"]


def eventually(check):
    deadline = time.monotonic() + 150
    while time.monotonic() < deadline:
        with suppress(OSError, httpx.HTTPError):
            if result := check():
                return result
        time.sleep(0.5)
    pytest.fail("it did not happen in time")


@pytest.fixture(scope="module")
def start():
    with ExitStack() as stack:

        def started(*command, **options):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(list(map(str, command)), **quiet, **options))
            stack.callback(process.terminate if command[0] != "weed" else process.kill)

        yield started


@pytest.fixture(scope="module")
def store(start, tmp_path_factory):
    """The environment of an object store whose bucket `library` holds the sample book."""
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true"}
    options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-s3"]
    options += [f"-{name}={port}" for name, port in ports.items()]
    start("weed", "server", f"-dir={tmp_path_factory.mktemp('store')}", *options, env=os.environ | keys)
    address = f"http://127.0.0.1:{ports['s3.port']}"
    eventually(lambda: httpx.get(address, trust_env=False))
    files = fsspec.filesystem("s3", key="test", secret="test", endpoint_url=address)
    eventually(lambda: files.makedirs("library", exist_ok=True) or True)
    for scan in SAMPLE_BOOK.glob("*.png"):
        files.put_file(str(scan), f"library/鈔書/{scan.name}")
    return files, keys | {"FSSPEC_S3_ENDPOINT_URL": address}


@pytest.fixture(scope="module")
def env(start, store, home):
    """That environment, with a Prefect server on PostgreSQL, which refuses to run as root."""
    user, port, api = {"user": "nobody"} if os.geteuid() == 0 else {}, free_port(), free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o777)
        subprocess.run(
            ["initdb", "-U", "prefect", "-A", "trust", "data"], cwd=folder, check=True, capture_output=True, **user
        )
        start("postgres", "-D", "data", "-p", port, "-h", "127.0.0.1", "-k", folder, cwd=folder, **user)
        eventually(lambda: subprocess.run(["pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode == 0)
        settings = {
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"postgresql+asyncpg://prefect@127.0.0.1:{port}/postgres",
            "PREFECT_API_URL": f"http://127.0.0.1:{api}/api",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "DO_NOT_TRACK": "1",
        }
        start(*PREFECT, "server", "start", "--no-ui", "--host", "127.0.0.1", "--port", api, env=home | settings)
        eventually(lambda: httpx.get(f"{settings['PREFECT_API_URL']}/health", trust_env=False).is_success)
        yield home | store[1] | settings


def texts(archive):
    return [reading.page.text for reading in Archive(archive).readings()]


def test_from_an_object_store_through_a_cluster_and_back(start, store, env, tmp_path, sample_archive):
    scheduler = f"tcp://127.0.0.1:{free_port()}"
    start(*DASK, "scheduler", "--host", scheduler, "--dashboard-address", "127.0.0.1:0", env=env)
    start(
        *DASK,
        "worker",
        scheduler,
        "--nthreads",
        1,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--local-directory",
        tmp_path,
        env=env,
    )
    wenyuan("digitize", "s3://library/鈔書", "--archive", tmp_path / "archive", "--cluster", scheduler, env=env)
    assert texts(tmp_path / "archive") == texts(sample_archive)
    assert "4 up to date" in wenyuan("digitize", "s3://library/鈔書", "--archive", tmp_path / "archive", env=env).stdout
    wenyuan("export", tmp_path / "archive", "--format", "pdf", "--out", "s3://library/out", env=env)
    assert store[0].cat_file("library/out/鈔書.pdf").startswith(b"%PDF")


def test_the_shipped_deployments_run_on_a_work_pool(start, env, tmp_path, sample_archive):
    from prefect.workers.process import ProcessWorker

    shipped = yaml.safe_load((ROOT / "deployments/prefect.yaml").read_text().replace("/srv/wenyuan", str(tmp_path)))
    for deployment in shipped["deployments"]:
        deployment.pop("schedules", None)
    (tmp_path / "prefect.yaml").write_text(yaml.safe_dump(shipped))
    shutil.copytree(SAMPLE_BOOK, tmp_path / "scans")
    # The command that creates a pool would fetch its template from the web.
    pool = {"name": "wenyuan", "type": "process", "base_job_template": ProcessWorker.get_default_base_job_template()}
    httpx.post(f"{env['PREFECT_API_URL']}/work_pools/", json=pool, trust_env=False).raise_for_status()
    subprocess.run([*PREFECT, "--no-prompt", "deploy", "--all"], cwd=tmp_path, env=env, check=True, capture_output=True)
    start(*PREFECT, "worker", "start", "--pool", "wenyuan", "--type", "process", env=env, cwd=tmp_path)
    run = [*PREFECT, "deployment", "run", "digitize/library", "--watch", "--watch-interval", "1"]
    subprocess.run(run, env=env, check=True, capture_output=True, timeout=300)
    assert texts(tmp_path / "archive") == texts(sample_archive)
