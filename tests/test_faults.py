"""Faults in real processes. After each, the text equals an undisturbed run's and nothing is left running."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from conftest import COMMAND, SAMPLE_BOOK, digitize_here, free_port, until, wenyuan
from PIL import Image

from wenyuan.archive.reader import Archive

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the faults are POSIX signals")


class Trial:
    def __init__(self, folder, env):
        self.folder, self.book, self.archive = folder, folder / folder.name, folder / "archive"
        self.env = env | {"WENYUAN_TEST_FAULTS": str(folder), "PYTHONPATH": str(Path(__file__).parent / "faults")}
        self.arguments = ["digitize", str(self.book), "--archive", str(self.archive), "--workers", "1"]
        shutil.copytree(SAMPLE_BOOK, self.book)

    def start_and_hold(self, *extra):
        """Start a run, and return it and its worker's id once that is in the middle of the book."""
        (self.folder / "hold").touch()
        run = subprocess.Popen([*COMMAND, *self.arguments, *extra], env=self.env, start_new_session=True)
        marker = until(lambda: next(self.folder.glob("holding-*"), None))
        marker.unlink()
        return run, int(marker.name.removeprefix("holding-"))

    def release(self):
        (self.folder / "hold").unlink()

    def run(self, *extra, code=0):
        return wenyuan(*self.arguments, *extra, env=self.env, code=code)

    def processes(self):
        """Those that this trial started, directly or not."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] * (process.environ().get("WENYUAN_TEST_FAULTS") == str(self.folder))
        return found

    def assert_whole(self, expected):
        assert [(each.name, each.page.text) for each in Archive(self.archive).readings()] == expected
        assert not pd.read_parquet(self.archive / "glyphs").duplicated(["book", "page", "order"]).any()
        until(lambda: not self.processes(), 30)


@pytest.fixture
def expected(sample_archive):
    return [(each.name, each.page.text) for each in Archive(sample_archive).readings()]


@pytest.fixture
def trial(tmp_path, served, prefect):
    trial = Trial(tmp_path, served)
    yield trial
    for process in trial.processes():
        process.kill()
    running = {"state": {"type": {"any_": ["RUNNING", "PENDING"]}}}
    own = {"name": {"any_": [f"digitize {trial.book.name}"]}}
    assert prefect("/flow_runs/count", flow_runs=own) > 0
    assert prefect("/flow_runs/count", flow_runs=own | running) == 0
    assert prefect("/task_runs/count", flow_runs=own, task_runs=running) == 0


def test_ctrl_c_then_sigkill_then_a_killed_worker(trial, expected, prefect):
    run, _ = trial.start_and_hold()
    assert "another run" in trial.run(code=5).stderr
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(60) == 130
    until(lambda: not trial.processes(), 30)
    (stopped,) = prefect("/flow_runs/filter", flow_runs={"name": {"any_": [f"digitize {trial.book.name}"]}})
    assert stopped["state_type"] == "CANCELLED"

    run, _ = trial.start_and_hold()
    run.kill()
    run.wait()
    until(lambda: not trial.processes(), 30)

    run, worker = trial.start_and_hold()
    os.kill(worker, signal.SIGKILL)
    trial.release()
    assert run.wait(120) == 0
    trial.assert_whole(expected)


def test_pages_that_crash_or_hang_their_worker_are_set_aside(trial, expected):
    for name in ("crash.png", "hang.png"):
        shutil.copy(trial.book / "page-1.png", trial.book / name)
    errors = trial.run("--page-timeout", 8, code=3).stderr
    assert "crash.png: crashed its worker" in errors
    assert "hang.png: crashed its worker, or took more than 8 s" in errors
    trial.assert_whole(expected)


def test_a_full_disk_then_a_cluster_that_sees_neither_scans_nor_archive(trial, expected):
    (trial.folder / "full").touch()
    assert "No space left on device" in trial.run(code=1).stderr
    assert Archive(trial.archive).status()["pages_done"] == 0
    (trial.folder / "full").unlink()
    (trial.book / "page-2.png").touch()

    port, dask = free_port(), [sys.executable, "-m", "dask"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", str(port)], *[["worker", f"127.0.0.1:{port}", "--nthreads", "1"]]]
    blind = trial.env | {"DO_NOT_TRACK": "1", "WENYUAN_TEST_UNSEEN": f"{trial.book}{os.pathsep}{trial.archive}"}
    cluster = [subprocess.Popen([*dask, *command, *quiet], env=blind) for command in commands]
    trial.run("--cluster", f"tcp://127.0.0.1:{port}")
    # A page that kills its worker does so once in its shard, and twice alone.
    (trial.folder / "deadly").mkdir()
    Image.new("1", (64, 64), 1).save(trial.folder / "deadly" / "crash.png")
    arguments = trial.folder / "deadly", "--archive", trial.folder / "other", "--cluster", f"tcp://127.0.0.1:{port}"
    assert "crashed its worker" in wenyuan("digitize", *arguments, env=trial.env, code=3).stderr
    assert len(list(trial.folder.glob("crashed-*"))) == 3
    for process in reversed(cluster):
        process.terminate()
        process.wait(30)
    trial.assert_whole(expected)


def test_a_stopped_run_goes_on_from_its_drafts_whatever_ran_since(trial, expected):
    for number in range(13):
        Image.new("1", (64, 64), 1).save(trial.book / f"blank-{number}.png")
    run, _ = trial.start_and_hold()
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(60) == 130
    trial.release()
    drafts = set((trial.archive / "work/scans/drafts").iterdir())
    assert len(drafts) == 13
    (trial.folder / "inbox").mkdir()
    Image.new("1", (64, 64), 1).save(trial.folder / "inbox/new.png")
    digitize_here(trial.archive, trial.folder / "inbox")
    assert set((trial.archive / "work/scans/drafts").iterdir()) == drafts
    (trial.folder / "blanks-crash").touch()
    (trial.folder / "reading-crashes").touch()
    assert "its section could not be read" in trial.run("--model", "auto", code=3).stderr
    (trial.folder / "reading-crashes").unlink()
    assert digitize_here(trial.archive, trial.book, model="auto").pages_read == 17
    assert not any((trial.archive / "work/scans/drafts").iterdir())


def test_a_run_stops_early_when_most_pages_fail(trial):
    for number in range(300):
        (trial.book / f"bad-{number}.png").write_bytes(b"junk")
    assert "stopped early" in trial.run(code=3).stderr
    assert 100 <= Archive(trial.archive).status()["pages_failed"] < 300


def test_the_server_is_started_restarted_when_lost_and_stopped(tmp_path, home, expected):
    trial = Trial(tmp_path, home | {"PREFECT_HOME": str(tmp_path / "prefect"), "WENYUAN_PORT": str(free_port())})
    run, _ = trial.start_and_hold()
    (server,) = [each for each in trial.processes() if each.cmdline()[-6:-4] == ["server", "start"]]
    assert {
        each.laddr.ip for process in trial.processes() for each in process.net_connections() if each.status == "LISTEN"
    } == {"127.0.0.1"}
    server.kill()
    trial.release()
    assert run.wait(200) == 0
    trial.assert_whole(expected)
